// SPDX-License-Identifier: GPL-2.0
/* Test the IBS rules from a table, and against the driver. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <asm/perf_regs.h>
#include <linux/bits.h>
#include <linux/capability.h>
#include <linux/kernel.h>

#include "../util/amd-ibs-rules.h"
#include "arch-tests.h"
#include "perf-sys.h"
#include "tests/tests.h"
#include "util/cap.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/pmu.h"
#include "util/pmus.h"

#define COMMON \
	.present = true, .cnt_ctl = true, .long_count = true, .paranoid = 2, .max_freq = 100000

static const struct ibs_caps old_kernel = { COMMON, .per_task = IBS_ANSWER__NO };
static const struct ibs_caps newest = {
	COMMON, .per_task = IBS_ANSWER__YES, .swfilt = true, .hw_filter = true, .min_period = true,
	.l3missonly = true, .ldlat = true, .fetchlat = true, .strmst = true, .core_branches = true,
};

static const struct ibs_caps firmware_off = {}, guest = { .in_vm = true };

#define SAMPLING	.freq = 1, .sample_freq = 4000
#define ROOT		.privileged = true
#define PRECISE(level, ...) \
	.attr = { SAMPLING, .precise_ip = level, __VA_ARGS__ }, .unit = IBS_UNIT__PRECISE

/* Mostly what a given machine cannot show. */
static const struct {
	const struct ibs_caps *caps;
	struct ibs_request request;
	const char *expected[4];	/* none: it is accepted */
} cases[] = {
	{ &newest, { .attr = { SAMPLING, .exclude_kernel = 1 } }, { NULL } },
	{ &newest,
	  { .attr = { SAMPLING, .config1 = 2000 }, .unit = IBS_UNIT__FETCH, ROOT },
	  { "from 128 to 1920", "Try: perf record -e ibs_fetch/fetchlat=1920/" } },
	{ &newest,
	  { PRECISE(2, .sample_type = PERF_SAMPLE_BRANCH_STACK), ROOT },
	  { "means IBS", "the core PMU has" } },
	{ &newest,
	  { .attr = { SAMPLING, .sample_type = PERF_SAMPLE_PHYS_ADDR }, .cpu_wide = true },
	  { "whole CPUs", "Sampling the kernel", "Physical", "Try: sudo perf record -a" } },
	{ &old_kernel,
	  { PRECISE(3, .exclude_kernel = 1) },
	  { "levels 1 and 2", "Linux 6.14", "Linux 6.2",
	    "Try: sudo perf record -a -e cycles:pp" } },
	{ &old_kernel, { .attr = { .sample_period = 16 }, .cpu_wide = true, ROOT }, { NULL } },
	{ &firmware_off, { PRECISE(1) }, { "firmware" } },
	{ &guest, { PRECISE(1) }, { "virtual machine" } },
};

static int test__table(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ibs_request request = cases[i].request;
		char *text = ibs_rules__explain(&request, cases[i].caps, "event");
		bool ok = !text == !cases[i].expected[0];

		for (size_t j = 0; ok && j < ARRAY_SIZE(cases[i].expected) && cases[i].expected[j];
		     j++)
			ok = strstr(text, cases[i].expected[j]);
		pr_debug("case %zu: %s\n", i, text ?: "accepted");
		free(text);
		TEST_ASSERT_VAL("wrong explanation", ok);
	}
	return TEST_OK;
}

#define SEED	20270102
#define ROUNDS	4000

/* Each oddity is rare, so that many requests have none and many have just one. */
static bool rarely(unsigned int *seed)
{
	return rand_r(seed) % 14 == 0;
}

#define ONE_OF(seed, ...) ({ \
	const u64 choices[] = { __VA_ARGS__ }; \
	choices[rand_r(seed) % ARRAY_SIZE(choices)]; \
})

static void choose_event(struct ibs_request *r, unsigned int *seed)
{
	struct perf_event_attr *attr = &r->attr;

	if (r->unit != IBS_UNIT__PRECISE) {
		attr->type =
			perf_pmus__find(r->unit == IBS_UNIT__OP ? "ibs_op" : "ibs_fetch")->type;
		attr->precise_ip = rand_r(seed) % 4;
		if (rarely(seed))
			attr->config = BIT_ULL(rand_r(seed) % 64);
		if (rarely(seed))
			attr->config |= ONE_OF(seed, 1, 8, 9, 0x1000, BIT(16), BIT(19), BIT(20),
					       BIT_ULL(57), BIT_ULL(59));
		return;
	}

	attr->precise_ip = rarely(seed) ? 3 : 1 + rand_r(seed) % 2;
	attr->type = ONE_OF(seed, PERF_TYPE_HARDWARE, PERF_TYPE_RAW);
	if (attr->type == PERF_TYPE_RAW)
		attr->config = rarely(seed) ? 0xc0 : ONE_OF(seed, 0x76, 0xc1);
	else
		attr->config = rarely(seed);
}

static struct ibs_request random_request(unsigned int *seed, const struct ibs_caps *caps)
{
	struct ibs_request r = {
		.attr = { .size = sizeof(r.attr), .disabled = 1, .sample_period = 0x10000 },
		.unit = rand_r(seed) % 3,
		.privileged = perf_cap__capable(CAP_PERFMON) || perf_cap__capable(CAP_SYS_ADMIN),
	};
	struct perf_event_attr *attr = &r.attr;

	choose_event(&r, seed);
	r.cpu_wide = r.privileged ? rand_r(seed) % 2 : rarely(seed);
	r.bad_group = rarely(seed);

	if (rand_r(seed) % 4 == 0) {
		attr->sample_period = ONE_OF(seed, 0, 0, 1, 15, 16, 143, 144, 159, 1 << 30);
	} else if (rand_r(seed) % 3 == 0) {
		attr->freq = 1;
		attr->sample_freq = rarely(seed) ? caps->max_freq + 1 :
						   ONE_OF(seed, 1, caps->max_freq);
	}
	if (rand_r(seed) % 5 == 0)
		attr->config1 = ONE_OF(seed, 1, 127, 128, 1920, 1921, 2048, 2049, 4095, 4096);

	attr->config2 = !rarely(seed);
	attr->exclude_kernel = r.privileged ? rarely(seed) : !rarely(seed);
	attr->exclude_user = rarely(seed);
	attr->exclude_hv = rarely(seed);
	attr->exclude_idle = rarely(seed) && rarely(seed);
	attr->exclude_host = rarely(seed) && rarely(seed);
	attr->exclude_guest = rarely(seed);
	attr->exclude_callchain_kernel = rand_r(seed) % 2;
	attr->aux_output = rarely(seed) && rarely(seed);

	attr->sample_type = (rarely(seed) ? PERF_SAMPLE_CALLCHAIN : 0) |
			    (rarely(seed) ? PERF_SAMPLE_PHYS_ADDR : 0);
	if (rarely(seed)) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	}
	if (rarely(seed)) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = ONE_OF(seed, 1, 3ULL << PERF_REG_X86_XMM0);
	}
	return r;
}

static bool kernel_accepts(struct ibs_request r)
{
	struct perf_event_attr cycles = { .disabled = 1, .exclude_kernel = 1 };
	const int pid = r.cpu_wide ? -1 : 0, cpu = r.cpu_wide ? 0 : -1;
	const int leader = r.bad_group ? sys_perf_event_open(&cycles, pid, cpu, -1, 0) : -1;
	const int fd = sys_perf_event_open(&r.attr, pid, cpu, leader, 0);

	if (fd >= 0)
		close(fd);
	if (leader >= 0)
		close(leader);
	return fd >= 0;
}

static int test__driver(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct ibs_caps *caps = x86__is_amd_cpu() ? ibs_caps__get() : &firmware_off;
	unsigned int seed = SEED;
	int accepted = 0;

	/* Kernels that cannot follow a task also take branch stacks, and leave them empty. */
	if (!caps->present || caps->all_forbidden || caps->per_task != IBS_ANSWER__YES)
		return TEST_SKIP;

	for (int round = 0; round < ROUNDS; round++) {
		const struct ibs_request request = random_request(&seed, caps);
		struct ibs_request fixed = request;
		char *text = ibs_rules__explain(&fixed, caps, "event");
		const bool accepts = kernel_accepts(request);
		/* A fix that needs root cannot be tried without. */
		const bool ok = accepts != ibs_rules__kernel_refuses(&request, caps) &&
				!ibs_rules__kernel_refuses(&fixed, caps) &&
				(fixed.privileged != request.privileged || kernel_accepts(fixed));

		if (!ok)
			pr_debug("round %d: the kernel %s it; the rules say: %s\n", round,
				 accepts ? "accepts" : "refuses", text ?: "nothing");
		free(text);
		TEST_ASSERT_VAL("the rules and the kernel disagree", ok);
		accepted += accepts;
	}
	pr_debug("%d of %d requests were accepted\n", accepted, ROUNDS);
	return TEST_OK;
}

static struct test_case tests__amd_ibs_rules[] = {
	TEST_CASE("Causes and fixes", table),
	TEST_CASE_REASON("Random requests, with the driver as the oracle", driver,
			 "no per-task IBS"),
	{ .name = NULL }
};

struct test_suite suite__amd_ibs_rules = {
	.desc = "AMD IBS rules",
	.test_cases = tests__amd_ibs_rules,
};
