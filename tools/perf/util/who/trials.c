// SPDX-License-Identifier: GPL-2.0
/*
 * Ask the kernel why it refuses a request, by opening ones like it.
 *
 * Harmless software events show what it denies to this user. Then the request is
 * stripped to its least, until the kernel accepts it, and each part is put back in
 * turn. Those that cannot be are the causes. No trial event is ever enabled.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/bitops.h>
#include <linux/compiler.h>
#include <linux/hw_breakpoint.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "debug.h"
#include "evsel.h"
#include "evsel_config.h"
#include "pmu.h"
#include "pmus.h"
#include "request.h"
#include "usage.h"

#define OUT_OF_TRIALS	(-1)

const struct who_quirks * __weak arch_who__quirks(const struct perf_pmu *pmu __maybe_unused)
{
	return NULL;
}

/* Returns an errno, or 0 if the kernel accepts @request and would honour it. */
int who_request__try(const struct who_request *request)
{
	const struct who_quirks *quirks = arch_who__quirks(request->pmu);
	struct who_request tried = *request;
	int fd, err;

	if (quirks)
		quirks->complete(&tried);
	err = quirks && quirks->ignores(&tried) ? EINVAL : 0;
	if (err)
		return err;

	tried.attr.size = sizeof(tried.attr);
	tried.attr.disabled = 1;
	tried.attr.enable_on_exec = 0;
	fd = sys_perf_event_open(&tried.attr, tried.pid, tried.cpu, tried.group_fd,
				 PERF_FLAG_FD_CLOEXEC |
					 (tried.in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
	err = fd < 0 ? errno : 0;
	if (fd >= 0)
		close(fd);
	return err;
}

struct search {
	/* Without what is denied before any driver sees it. */
	struct who_request request;
	struct who_verdict *verdict;
	const struct who_quirks *quirks;
	int last_errno;
};

static int count_trial(struct search *search, const struct who_request *request, const char *what)
{
	struct who_verdict *verdict = search->verdict;

	search->last_errno = verdict->trials < WHO_MAX_TRIALS ? who_request__try(request) :
								OUT_OF_TRIALS;
	if (search->last_errno == OUT_OF_TRIALS)
		return OUT_OF_TRIALS;
	pr_debug("who: trial %d, %s: %s\n", ++verdict->trials, what,
		 search->last_errno ? strerror(search->last_errno) : "accepted");
	return search->last_errno;
}

static bool is_denial(int err)
{
	return err == EACCES || err == EPERM;
}

static struct who_request harmless(void)
{
	return (struct who_request) {
		.attr = {
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_DUMMY,
			.exclude_kernel = 1,
		},
		.cpu = -1, .group_fd = -1,
	};
}

/* Returns whether that is denied. */
static bool find_need(struct search *search, const struct who_request *request, enum who_need need,
		      const char *what)
{
	if (!is_denial(count_trial(search, request, what)))
		return false;
	search->verdict->needs |= need;
	search->verdict->denial = search->last_errno;
	return true;
}

static void find_early_needs(struct search *search)
{
	struct perf_event_attr *attr = &search->request.attr;
	struct who_request probe = harmless();

	probe.attr.exclude_kernel = 0;
	if ((!attr->exclude_kernel || attr->text_poke ||
	     (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel)) &&
	    find_need(search, &probe, WHO_NEED__KERNEL, "the kernel")) {
		/* perf would have left it out by itself, unless nothing else is wanted. */
		if (!attr->exclude_user && !attr->text_poke)
			search->verdict->needs &= ~WHO_NEED__KERNEL;
		attr->exclude_user = 0;
		attr->exclude_kernel = 1;
		attr->exclude_callchain_kernel = 1;
		attr->text_poke = 0;
		search->request.kernel_dropped = true;
	}

	probe = harmless();
	probe.attr.sample_type = attr->sample_type & PERF_SAMPLE_PHYS_ADDR;
	if (probe.attr.sample_type &&
	    find_need(search, &probe, WHO_NEED__PHYS_ADDR, "physical addresses"))
		attr->sample_type &= ~PERF_SAMPLE_PHYS_ADDR;

	probe = harmless();
	probe.attr.namespaces = attr->namespaces;
	if (attr->namespaces && find_need(search, &probe, WHO_NEED__NAMESPACES, "namespaces"))
		attr->namespaces = 0;

	probe = harmless();
	probe.attr.sample_type = attr->sample_type & PERF_SAMPLE_REGS_INTR;
	probe.attr.sample_regs_intr = attr->sample_regs_intr & -attr->sample_regs_intr;
	search->verdict->locked_down =
		probe.attr.sample_type && count_trial(search, &probe, "registers") == EPERM;
}

/* Returns whether there is a point in going on. */
static bool examine_target(struct search *search)
{
	const struct who_request *request = &search->request;
	const bool on_task = request->pid != -1 && !request->in_cgroup;
	struct who_verdict *verdict = search->verdict;
	struct who_request probe = harmless();
	int err;

	probe.pid = request->pid;
	probe.cpu = request->cpu;
	probe.in_cgroup = request->in_cgroup;
	err = count_trial(search, &probe, "its target");
	if (err == ESRCH || (err == ENODEV && request->cpu >= 0)) {
		verdict->outcome = err == ESRCH ? WHO_OUTCOME__NO_TASK : WHO_OUTCOME__NO_CPU;
		return false;
	}

	probe = harmless();
	if (err && count_trial(search, &probe, "any event")) {
		verdict->needs = WHO_NEED__ANY_EVENT;
		verdict->denial = search->last_errno;
		verdict->outcome = WHO_OUTCOME__FORBIDDEN;
		return false;
	}
	if (is_denial(err)) {
		verdict->needs |= on_task ? WHO_NEED__PROCESS : WHO_NEED__CPU;
		verdict->denial = err;
	}
	return true;
}

static struct who_change *find_change(struct who_verdict *verdict, enum who_change_kind kind)
{
	struct who_change *change;

	who_verdict__for_each(verdict, change) {
		if (change->kind == kind)
			return change;
	}
	return NULL;
}

/*
 * The kernel checks the right to a CPU or task only after the driver has taken the
 * event, so such a denial says as much as success. So does a lack of room.
 */
static bool passes(struct search *search, const char *what)
{
	const struct who_request changed = who_request__changed(&search->request, search->verdict);
	const int err = count_trial(search, &changed, what);

	return !err || err == EBUSY ||
	       (err == ENOSPC && changed.attr.type == PERF_TYPE_BREAKPOINT) || err == EACCES ||
	       (err == EPERM && !(search->verdict->locked_down &&
				  changed.attr.sample_type & PERF_SAMPLE_REGS_INTR));
}

static bool is_term(const struct who_change *change)
{
	return change->kind == WHO_CHANGE__TERM || change->kind == WHO_CHANGE__RAW_BITS;
}

/* A driver may need a term. Bit 0 of a set of risks stands for all the terms. */
#define NR_RISKS	(2 + WHO_CHANGE__MODE - WHO_CHANGE__PERIOD)

static unsigned int risk_of(const struct who_change *change)
{
	if (change->kind >= WHO_CHANGE__PERIOD)
		return 2 << (change->kind - WHO_CHANGE__PERIOD);
	return is_term(change);
}

/* Make every change that only asks for less, with as few of the others as will do. */
static bool find_footing(struct search *search)
{
	const unsigned int exclusive = risk_of(&(struct who_change){ .kind = WHO_CHANGE__PERIOD }) |
				       risk_of(&(struct who_change){ .kind = WHO_CHANGE__MODE });
	unsigned int possible = 0;
	struct who_change *change;

	who_verdict__for_each(search->verdict, change)
		possible |= risk_of(change);

	for (unsigned int size = 0; size <= NR_RISKS; size++) {
		for (unsigned int risks = 0; risks <= possible; risks++) {
			if (risks & ~possible || hweight32(risks) != size ||
			    (risks & exclusive) == exclusive)
				continue;
			who_verdict__for_each(search->verdict, change)
				change->applied = !risk_of(change) || risks & risk_of(change);
			if (passes(search, risks ? "stripped, and changed" : "stripped"))
				return true;
		}
	}
	who_verdict__for_each(search->verdict, change)
		change->applied = !risk_of(change);
	return false;
}

static bool try_value(struct search *search, struct who_change *change, u64 value)
{
	const u64 old = change->value;

	change->value = value;
	if (passes(search, "another value"))
		return true;
	change->value = old;
	return false;
}

static bool try_without(struct search *search, struct who_change *change)
{
	change->applied = false;
	change->applied = !passes(search, "one change less");
	return !change->applied;
}

static bool try_precise_levels(struct search *search, struct who_change *change)
{
	if (try_without(search, change))
		return true;
	for (int level = search->request.attr.precise_ip - 1; level > 0; level--) {
		if (try_value(search, change, level))
			return true;
	}
	return false;
}

/* A precise event may go to other hardware, which has demands of its own. */
static void restore_precision(struct search *search, struct who_change *change)
{
	if (try_precise_levels(search, change))
		return;
	for (enum who_change_kind kind = WHO_CHANGE__PERIOD; kind < WHO_CHANGE__MODE; kind++) {
		struct who_change *other = find_change(search->verdict, kind);

		if (!other || other->applied)
			continue;
		other->applied = true;
		if (try_precise_levels(search, change))
			return;
		other->applied = false;
	}
}

static bool try_candidate(struct search *search, struct who_change *change)
{
	const u64 value = search->quirks ? search->quirks->candidate(&search->request, change) : 0;

	return value && try_value(search, change, value);
}

/* The change is needed. Look for a smaller one. */
static void soften(struct search *search, struct who_change *change)
{
	const struct perf_event_attr *attr = &search->request.attr;
	const u64 levels = attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL;

	if (change->kind == WHO_CHANGE__TERM) {
		try_candidate(search, change);
	} else if (change->kind == WHO_CHANGE__BRANCHES) {
		if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			try_value(search, change, levels | PERF_SAMPLE_BRANCH_ANY);
	} else if (change->kind == WHO_CHANGE__BP_LENGTH && attr->bp_type != HW_BREAKPOINT_X) {
		for (u64 length = HW_BREAKPOINT_LEN_8; length > change->value; length /= 2) {
			if (length < attr->bp_len)
				try_value(search, change, length);
		}
	} else if (change->kind == WHO_CHANGE__PERIOD && !attr->freq &&
		   !try_candidate(search, change)) {
		for (u64 period = 32; period < change->value; period *= 8) {
			if (period > attr->sample_period)
				try_value(search, change, period);
		}
	}
}

static void put_back(struct search *search)
{
	struct who_change *change;

	who_verdict__for_each(search->verdict, change) {
		if (!change->applied)
			continue;
		if (change->kind == WHO_CHANGE__PRECISE)
			restore_precision(search, change);
		else if (change->kind >= WHO_CHANGE__PERIOD || !try_without(search, change))
			soften(search, change);
	}
}

/* Nothing of its kind opens. Does the plainest event of its PMU? */
static enum who_outcome examine_pmu(struct search *search)
{
	struct perf_event_attr *attr = &search->request.attr;
	const struct perf_pmu *pmu = search->request.pmu;
	const bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	const bool on_core = generic || attr->type == PERF_TYPE_RAW || (pmu && pmu->is_core);
	struct who_change *levels = find_change(search->verdict, WHO_CHANGE__LEVELS);

	if (attr->type == PERF_TYPE_BREAKPOINT)
		return WHO_OUTCOME__UNKNOWN;
	if (on_core) {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = pmu && perf_pmus__supports_extended_type() ?
			       (u64)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
	} else {
		attr->config = 0;
	}
	attr->config1 = 0;
	attr->config2 = 0;
	attr->freq = 0;
	attr->sample_period = 0;
	if (levels)
		levels->applied = true;
	if (passes(search, "the plainest event"))
		return WHO_OUTCOME__NO_EVENT;
	if (on_core && search->last_errno == ENOENT && !(pmu && perf_pmu__file_exists(pmu, "type")))
		return WHO_OUTCOME__NO_PMU;
	return WHO_OUTCOME__UNKNOWN;
}

/* Without privilege, the kernel gives the driver no event that includes it. */
static bool may_need_kernel(const struct search *search)
{
	const u32 type = search->request.attr.type;

	return search->request.kernel_dropped && type != PERF_TYPE_TRACEPOINT;
}

/* Whether the driver denies the request as changed, and not just the core its target. */
static void find_late_needs(struct search *search)
{
	struct who_verdict *verdict = search->verdict;
	const struct who_request changed = who_request__changed(&search->request, verdict);
	const int err = count_trial(search, &changed, "the result");
	struct who_request probe = harmless();

	if (err == OUT_OF_TRIALS)
		verdict->outcome = WHO_OUTCOME__UNKNOWN;
	if (!is_denial(err) ||
	    (err == EACCES && verdict->needs & (WHO_NEED__CPU | WHO_NEED__PROCESS)))
		return;

	probe.pid = -1;
	probe.cpu = changed.cpu;
	if (changed.pid != -1 || err == EPERM ||
	    !find_need(search, &probe, WHO_NEED__CPU, "a CPU")) {
		verdict->needs |= WHO_NEED__DRIVER;
		verdict->denial = err;
	}
}

/* This opens at most WHO_MAX_TRIALS events. */
void who_request__judge(const struct who_request *request, struct who_verdict *verdict)
{
	struct search search = {
		.request = *request, .verdict = verdict, .quirks = arch_who__quirks(request->pmu),
	};

	*verdict = (struct who_verdict) {};
	if (!examine_target(&search))
		return;
	find_early_needs(&search);
	if (search.request.kernel_dropped && search.quirks &&
	    search.quirks->needs_kernel(request)) {
		verdict->needs |= WHO_NEED__KERNEL;
		verdict->outcome = WHO_OUTCOME__FORBIDDEN;
		return;
	}

	who_request__list_changes(&search.request, verdict);
	if (passes(&search, "as it is")) {
		verdict->outcome = WHO_OUTCOME__ACCEPTED;
	} else if (find_footing(&search)) {
		put_back(&search);
		verdict->outcome = WHO_OUTCOME__ACCEPTED;
	} else if (!search.quirks || !search.quirks->wording(request, /*change=*/NULL)) {
		verdict->outcome = examine_pmu(&search);
		if (!verdict->outcome && may_need_kernel(&search)) {
			verdict->needs |= WHO_NEED__KERNEL;
			verdict->outcome = WHO_OUTCOME__FORBIDDEN;
		}
	}

	if (verdict->outcome == WHO_OUTCOME__ACCEPTED)
		find_late_needs(&search);
	if (verdict->outcome != WHO_OUTCOME__ACCEPTED)
		verdict->nr_changes = 0;
}

/* Whether @verdict, which is on another event that failed alike, holds for @request too. */
bool who_request__confirm(const struct who_request *request, struct who_verdict *verdict)
{
	struct search search = { .request = *request, .verdict = verdict };
	const struct who_change *change;

	verdict->trials = 0;
	if (verdict->outcome != WHO_OUTCOME__ACCEPTED)
		return verdict->outcome != WHO_OUTCOME__UNKNOWN &&
		       verdict->outcome != WHO_OUTCOME__NO_EVENT;
	who_verdict__for_each(verdict, change) {
		if (change->applied && change->kind <= WHO_CHANGE__BP_LENGTH)
			return false;
	}
	return passes(&search, "the same changes");
}

static int leader_fd(struct evsel *evsel)
{
	struct evsel *leader = evsel__leader(evsel);
	const int idx = perf_cpu_map__idx(leader->core.cpus, (struct perf_cpu){ evsel->open_cpu });
	const int thread = evsel->opened_on_task ?
		perf_thread_map__idx(leader->core.threads, evsel->open_pid) : 0;

	return leader == evsel || thread < 0 ? -1 : who_evsel__fd(leader, max(idx, 0), thread);
}

/* The last attempt to open @evsel, without what perf added on the chance that it would help. */
struct who_request who_request__of(struct evsel *evsel)
{
	static const enum evsel_term_type typed[WHO_INFO_CONFIGS] = {
		EVSEL__CONFIG_TERM_USR_CHG_CONFIG, EVSEL__CONFIG_TERM_USR_CHG_CONFIG1,
		EVSEL__CONFIG_TERM_USR_CHG_CONFIG2, EVSEL__CONFIG_TERM_USR_CHG_CONFIG3,
		EVSEL__CONFIG_TERM_USR_CHG_CONFIG4,
	};
	struct who_request request = {
		.attr = evsel->core.attr,
		.pmu = evsel__find_pmu(evsel),
		.pid = evsel->open_pid,
		.cpu = evsel->open_cpu,
		.group_fd = leader_fd(evsel),
		.in_cgroup = evsel->cgrp,
		.typed_context = evsel->exclude_GH || evsel->core.attr.exclude_idle,
		.kernel_dropped = evsel->fallenback_eacces,
	};

	for (int word = 0; word < WHO_INFO_CONFIGS; word++) {
		const struct evsel_config_term *term = __evsel__get_config_term(evsel, typed[word]);

		request.typed_bits[word] = term ? term->val.cfg_chg : 0;
	}
	if (evsel->fallenback_eopnotsupp)
		request.attr.exclude_guest = 0;
	if (evsel->precise_max)
		request.attr.precise_ip = 0;
	return request;
}
