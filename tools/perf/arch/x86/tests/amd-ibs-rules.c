// SPDX-License-Identifier: GPL-2.0
/* Test the words for IBS on machines that are not at hand. Trial opens have tests of their own. */
#include <string.h>
#include <linux/kernel.h>

#include "../util/amd-ibs-rules.h"
#include "arch-tests.h"
#include "tests/tests.h"
#include "util/debug.h"

static const struct ibs_caps milan = { .present = true, .fetch_sampling = true, .brs = true };
static const struct ibs_caps rembrandt = { .present = true };
static const struct ibs_caps genoa = {
	.present = true, .fetch_sampling = true, .swfilt = true, .core_branches = true,
};

static const struct ibs_caps firmware_off = {}, guest = { .in_vm = true };

static const struct {
	const struct ibs_caps *caps;
	enum ibs_unit unit;
	enum who_change_kind kind;
	/* NULL for the general words. */
	const char *expected;
} cases[] = {
	{ &milan, IBS_UNIT__NONE, WHO_CHANGE__BRANCHES, "branch-brs/ has a branch stack" },
	{ &rembrandt, IBS_UNIT__OP, WHO_CHANGE__BRANCHES, "only Milan" },
	{ &genoa, IBS_UNIT__OP, WHO_CHANGE__BRANCHES, "the core PMU has" },
	{ &genoa, IBS_UNIT__NONE, WHO_CHANGE__BRANCHES, NULL },
	{ &genoa, IBS_UNIT__NONE, WHO_CHANGE__GROUP, NULL },
	{ &rembrandt, IBS_UNIT__FETCH, WHO_CHANGE__NONE, "no IBS fetch sampling" },
	{ &milan, IBS_UNIT__FETCH, WHO_CHANGE__NONE, NULL },
	{ &milan, IBS_UNIT__OP, WHO_CHANGE__LEVELS, "Linux 6.14" },
	{ &firmware_off, IBS_UNIT__PRECISE, WHO_CHANGE__PRECISE, "firmware" },
	{ &guest, IBS_UNIT__PRECISE, WHO_CHANGE__PRECISE, "virtual machine" },
};

static int test__wording(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct who_request request = { .attr.sample_period = 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct who_change change = { .kind = cases[i].kind };
		const struct who_change *needed = change.kind ? &change : NULL;
		const char *text = ibs_rules__wording(&request, cases[i].unit, cases[i].caps,
						      needed);

		pr_debug("case %zu: %s\n", i, text ?: "none");
		TEST_ASSERT_VAL("words, or none", !text == !cases[i].expected);
		TEST_ASSERT_VAL("wrong words", !text || strstr(text, cases[i].expected));
	}
	return TEST_OK;
}

static int test__candidates(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct who_change term = { .kind = WHO_CHANGE__TERM,
					 .term = "fetchlat",
					 .bits = 0x7ff };
	struct who_request request = { .attr.config1 = 2000 };

	TEST_ASSERT_VAL("too high", ibs_rules__candidate(&request, IBS_UNIT__FETCH, &term) == 1920);
	request.attr.config1 = 30;
	TEST_ASSERT_VAL("too low", ibs_rules__candidate(&request, IBS_UNIT__FETCH, &term) == 128);
	return TEST_OK;
}

static struct test_case tests__amd_ibs_rules[] = {
	TEST_CASE("IBS wording", wording),
	TEST_CASE("IBS candidates", candidates),
	{ .name = NULL }
};

struct test_suite suite__amd_ibs_rules = {
	.desc = "AMD IBS rules",
	.test_cases = tests__amd_ibs_rules,
};
