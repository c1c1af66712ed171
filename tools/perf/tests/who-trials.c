// SPDX-License-Identifier: GPL-2.0
/* Throw random requests at every PMU, and check the verdict on each that the kernel refuses. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "debug.h"
#include "pmu.h"
#include "pmus.h"
#include "strbuf.h"
#include "tests.h"
#include "who/request.h"
#include "who/spelling.h"

#define SEED		20270104
#define ROUNDS_PER_PMU	150
#define MIN_PERCENT	99

/* Each oddity is rare, so that many requests have none and many have just one. */
static bool rarely(unsigned int *seed)
{
	return rand_r(seed) % 10 == 0;
}

#define ONE_OF(seed, ...) ({ \
	const u64 choices[] = { __VA_ARGS__ }; \
	choices[rand_r(seed) % ARRAY_SIZE(choices)]; \
})

static void choose_event(struct who_request *request, unsigned int *seed)
{
	static u64 watched[2];
	struct perf_event_attr *attr = &request->attr;

	attr->type = request->pmu->type;
	if (attr->type == PERF_TYPE_BREAKPOINT) {
		attr->bp_addr = (uintptr_t)watched + ONE_OF(seed, 0, 0, 1, 2, 4);
		attr->bp_len = ONE_OF(seed, 1, 2, 3, 4, 8);
		attr->bp_type = ONE_OF(seed, HW_BREAKPOINT_R, HW_BREAKPOINT_W, HW_BREAKPOINT_RW,
				       HW_BREAKPOINT_X);
		return;
	}
	if (request->pmu->is_core && rand_r(seed) % 2) {
		attr->type =
			ONE_OF(seed, PERF_TYPE_HARDWARE, PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE);
		attr->config = rand_r(seed) % 8;
		if (perf_pmus__supports_extended_type())
			attr->config |= (u64)request->pmu->type << PERF_PMU_TYPE_SHIFT;
		return;
	}
	if (request->pmu->perf_event_attr_init_default)
		request->pmu->perf_event_attr_init_default(request->pmu, attr);
	for (int word = 0; word < 3; word++) {
		if (!rarely(seed))
			continue;
		request->typed_bits[word] = ONE_OF(seed, 1, 30, 0xc0, BIT_ULL(rand_r(seed) % 64));
		*who_attr__config(attr, word) |= request->typed_bits[word];
	}
}

static void choose_samples(struct perf_event_attr *attr, unsigned int *seed)
{
	attr->freq = rand_r(seed) % 2;
	attr->sample_period = attr->freq ? ONE_OF(seed, 1, 99, 99, 1 << 30) :
					   ONE_OF(seed, 1, 16, 100, 1 << 20, 1 << 20);
	attr->sample_type = PERF_SAMPLE_IP;
	for (int i = 0; i < 3; i++) {
		if (rarely(seed))
			attr->sample_type |= ONE_OF(seed, PERF_SAMPLE_ADDR, PERF_SAMPLE_PHYS_ADDR,
						    PERF_SAMPLE_WEIGHT, PERF_SAMPLE_RAW,
						    PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_READ,
						    PERF_SAMPLE_REGS_INTR,
						    PERF_SAMPLE_BRANCH_STACK);
	}
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		attr->sample_regs_intr = BIT_ULL(rand_r(seed) % 64);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		attr->branch_sample_type =
			BIT_ULL(PERF_SAMPLE_BRANCH_ANY_SHIFT + rand_r(seed) % 10);
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->aux_output = rarely(seed) && rarely(seed);
}

static struct who_request random_request(struct perf_pmu *pmu, unsigned int *seed)
{
	struct who_request request = { .pmu = pmu, .cpu = -1, .group_fd = -1 };
	struct perf_event_attr *attr = &request.attr;

	choose_event(&request, seed);
	if (rarely(seed) || (pmu->is_uncore && !rarely(seed))) {
		request.pid = -1;
		request.cpu = max_t(int, perf_cpu_map__min(pmu->cpus).cpu, 0);
	}
	request.kernel_dropped = geteuid() && !rarely(seed);
	attr->exclude_kernel = request.kernel_dropped || rarely(seed);
	attr->exclude_user = !attr->exclude_kernel && rarely(seed);
	attr->exclude_guest = rarely(seed);
	attr->exclude_host = rarely(seed) && rarely(seed);
	attr->exclude_idle = rarely(seed) && rarely(seed);
	request.typed_context = true;
	attr->precise_ip = rarely(seed) || rarely(seed) ? 1 + rand_r(seed) % 3 : 0;
	attr->pinned = rarely(seed);
	attr->inherit = request.pid != -1 && rarely(seed);
	if (rand_r(seed) % 3)
		choose_samples(attr, seed);
	return request;
}

static int open_leader(const struct who_request *request)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.disabled = 1,
		.exclude_kernel = 1,
	};

	return sys_perf_event_open(&attr, request->pid, request->cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* With all its changes the request opens, and without any one of them it does not. */
static bool is_smallest(const struct who_request *request, struct who_verdict *verdict)
{
	struct who_request changed = who_request__changed(request, verdict);
	struct who_change *change;

	/* perf has a fallback for this. */
	if (verdict->needs || (geteuid() && !request->attr.exclude_kernel))
		return true;
	if (who_request__try(&changed))
		return false;
	who_verdict__for_each(verdict, change) {
		if (!change->applied)
			continue;
		change->applied = false;
		changed = who_request__changed(request, verdict);
		change->applied = true;
		if (!who_request__try(&changed))
			return false;
	}
	return true;
}

struct tally {
	int refused;
	int explained;
	int most_trials;
};

static bool check_refusal(const struct who_request *request, int err, struct tally *tally)
{
	struct strbuf sb = STRBUF_INIT;
	struct who_verdict verdict;
	const int old_verbose = verbose;
	bool ok;

	verbose--;
	who_request__judge(request, &verdict);
	verbose = old_verbose;
	who_verdict__describe(&verdict, request, err, &sb);

	ok = verdict.trials <= WHO_MAX_TRIALS && (sb.len || geteuid()) &&
	     (geteuid() || !verdict.needs) &&
	     (verdict.outcome != WHO_OUTCOME__ACCEPTED || is_smallest(request, &verdict));
	if (!ok || verdict.outcome == WHO_OUTCOME__UNKNOWN) {
		pr_debug("%s on %s, %s:\n%s\n", ok ? "Unexplained" : "Wrong", request->pmu->name,
			 strerror(err), sb.len ? sb.buf : "");
		if (!ok && verbose > 0)
			who_request__judge(request, &verdict);
	}
	tally->refused++;
	tally->explained += verdict.outcome != WHO_OUTCOME__UNKNOWN;
	tally->most_trials = max(tally->most_trials, verdict.trials);
	strbuf_release(&sb);
	return ok;
}

/* Their events name something that cannot be made up, such as a function. */
static bool takes_random_events(const struct perf_pmu *pmu)
{
	return perf_pmu__kind(pmu) == PERF_PMU_KIND_PE && pmu->type != PERF_TYPE_TRACEPOINT &&
	       !strstr(pmu->name, "probe");
}

static int test__random(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_pmu *pmu = NULL;
	struct tally tally = {};

	while ((pmu = perf_pmus__scan(pmu))) {
		unsigned int seed = SEED + pmu->type;

		for (int round = 0; round < ROUNDS_PER_PMU && takes_random_events(pmu); round++) {
			struct who_request request = random_request(pmu, &seed);
			bool ok;
			int err;

			request.group_fd = rarely(&seed) ? open_leader(&request) : -1;
			err = who_request__try(&request);
			/* Other tests are about those. */
			ok = !err || err == EBUSY || err == ENOSPC ||
			     check_refusal(&request, err, &tally);
			if (request.group_fd >= 0)
				close(request.group_fd);
			TEST_ASSERT_VAL("wrong verdict", ok);
		}
	}
	pr_debug("%d of %d refusals explained, with at most %d trials\n", tally.explained,
		 tally.refused, tally.most_trials);
	TEST_ASSERT_VAL("too few explained", tally.explained * 100 >= tally.refused * MIN_PERCENT);
	return TEST_OK;
}

static int test__spelling(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char *const cases[][2] = {
		{ "cycles", "cycles:D" },
		{ "cycles:u,faults", "cycles:uD,faults" },
		{ "cpu/event=1,umask=2/k,r1:p", "cpu/event=1,umask=2/kD,r1:p" },
		{ "sched:sched_switch", "sched:sched_switch:D" },
		{ "mem:0x10/8:w,mem:0x20/4", "mem:0x10/8:w:D,mem:0x20/4" },
		{ "mem:0x10/8:w/name=x/u", "mem:0x10/8:w/name=x/uD" },
		{ "g{a:u,b/x=1/}:kS,{c,d}", "g{a:uD,b/x=1/}:kS,{c,d}" },
		{ "cpu/name='a/b'/", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct strbuf sb = STRBUF_INIT;
		struct who_spelling spelling;
		bool ok = who_spelling__parse(&spelling, cases[i][0]);

		if (ok) {
			who_modifiers__add(spelling.events->modifiers, "D");
			who_spelling__print(&spelling, &sb);
			pr_debug("%s\n", sb.buf);
		}
		ok = ok == !!cases[i][1] && (!ok || !strcmp(sb.buf, cases[i][1]));
		who_spelling__exit(&spelling);
		strbuf_release(&sb);
		TEST_ASSERT_VAL("wrong edit", ok);
	}
	return TEST_OK;
}

static struct test_case tests__who_trials[] = {
	TEST_CASE("Edit a list of events", spelling),
	TEST_CASE_EXCLUSIVE("Random refusals, on every PMU", random),
	{ .name = NULL }
};

struct test_suite suite__who_trials = {
	.desc = "Refused events",
	.test_cases = tests__who_trials,
};
