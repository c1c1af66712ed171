// SPDX-License-Identifier: GPL-2.0
/*
 * Decide which events are in the way of another. The rules are the kernel's:
 * see "Conflicts" in Documentation/userspace-api/perf_fdinfo.rst. Nothing here
 * looks at the system.
 */
#include "event-conflict.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "event-set.h"
#include "intlist.h"

typedef enum verdict (*judge_fn)(const struct live_event *event,
				 const struct conflict_request *request);

static bool covers_cpu(const struct event_info *info, int cpu)
{
	return info->cpu < 0 || info->cpu == cpu;
}

static bool shares_cpu(const struct event_info *info, const struct conflict_request *request)
{
	return info->cpu < 0 || (info->cpu <= INT16_MAX &&
				 perf_cpu_map__has(request->cpus, (struct perf_cpu){ info->cpu }));
}

static bool is_requested_task(pid_t tid, const struct conflict_request *request)
{
	return tid > 0 && request->tids && intlist__has_entry(request->tids, tid);
}

/* Whether the event is in the context of a requested thread. */
static enum verdict on_requested_task(const struct live_event *event,
				      const struct conflict_request *request)
{
	const struct event_info *info = &event->info;

	if (info->target == EVENT_PID__UNKNOWN)
		return VERDICT__POSSIBLE;
	if (info->state > EVENT_STATE__EXIT && is_requested_task(event_info__task(info), request))
		return VERDICT__YES;
	/* It has traded places with a copy of itself, which is on the target now. */
	if (info->state > EVENT_STATE__EXIT && !info->parent &&
	    is_requested_task(info->target, request))
		return VERDICT__YES;
	return VERDICT__NO;
}

static bool is_alive(const struct live_event *event)
{
	return event->info.detail == EVENT_DETAIL__FULL && event->info.state > EVENT_STATE__REVOKED;
}

static bool is_on_pmu(const struct live_event *event, const struct conflict_request *request)
{
	return is_alive(event) && event->info.pmu_type == request->pmu_type;
}

static bool is_on_exclusive_pmu(const struct live_event *event,
				const struct conflict_request *request)
{
	return is_on_pmu(event, request) && event->info.pmu_exclusive;
}

static enum verdict judge_scope(const struct live_event *event,
				const struct conflict_request *request)
{
	return is_on_exclusive_pmu(event, request) &&
	       event_info__has_target(&event->info) != !!request->tids ? VERDICT__YES : VERDICT__NO;
}

static enum verdict judge_same_cpu(const struct live_event *event,
				   const struct conflict_request *request)
{
	return is_on_exclusive_pmu(event, request) && !request->tids &&
	       shares_cpu(&event->info, request) ? VERDICT__YES : VERDICT__NO;
}

static enum verdict judge_same_task(const struct live_event *event,
				    const struct conflict_request *request)
{
	if (!is_on_exclusive_pmu(event, request) || !shares_cpu(&event->info, request))
		return VERDICT__NO;
	return on_requested_task(event, request);
}

static bool has_word(const char *words, const char *word)
{
	while (*words) {
		const size_t len = strcspn(words, " ");

		if (len == strlen(word) && !strncmp(words, word, len))
			return true;
		words += len + !!words[len];
	}
	return false;
}

static enum verdict judge_class(const struct live_event *event,
				const struct conflict_request *request)
{
	return is_alive(event) && request->exclusive_class && event->info.conflicts_with &&
	       has_word(event->info.conflicts_with, request->exclusive_class) ?
		VERDICT__YES : VERDICT__NO;
}

static bool uses_requested_slots(const struct live_event *event,
				 const struct conflict_request *request)
{
	const bool watches_data = event->info.bp_type & HW_BREAKPOINT_RW;
	const bool wants_data = request->bp_type & HW_BREAKPOINT_RW;

	return is_on_pmu(event, request) && (request->bp_slots_mixed || watches_data == wants_data);
}

/* Without the listing, the copy of an inherited event that is in the way cannot be seen. */
static enum verdict judge_unseen_copy(const struct live_event *event,
				      const struct conflict_request *request)
{
	const bool competes = request->failure == FAILURE__NO_SLOT ?
		uses_requested_slots(event, request) : is_on_exclusive_pmu(event, request);

	return competes && request->tids && event->info.inherit &&
	       event_info__has_target(&event->info) && shares_cpu(&event->info, request) ?
		VERDICT__POSSIBLE : VERDICT__NO;
}

/* The kernel fills a PMU in this order. */
static int priority(bool pinned, bool per_task)
{
	return 2 * !pinned + per_task;
}

static enum verdict judge_counter(const struct live_event *event,
				  const struct conflict_request *request)
{
	const struct event_info *info = &event->info, *leader = &event->leader->info;
	const bool per_task = event_info__has_target(info);
	const int order = priority(leader->pinned, per_task) -
			  priority(request->pinned, request->tids && !request->through_bpf);
	const bool own = event->root->kinship != KINSHIP__STRANGER;

	if (!is_on_pmu(event, request) || !shares_cpu(info, request) ||
	    event->root->kinship == KINSHIP__SAME_GROUP)
		return VERDICT__NO;

	/* Equals take turns, unless they are pinned or want the PMU to themselves. */
	if (order > 0 || (!order && !leader->pinned && !leader->exclusive))
		return VERDICT__NO;

	/* By now the workload has exited, and our own events on it with it. */
	if (own && per_task && info->state == EVENT_STATE__EXIT)
		return request->tids && info->total_time_running ? VERDICT__YES : VERDICT__NO;
	if (min(info->state, leader->state) < EVENT_STATE__INACTIVE)
		return VERDICT__NO;

	if (per_task && request->tids) {
		if (info->inherit && request->forked_by &&
		    event_info__task(info) == request->forked_by)
			return VERDICT__YES;
		return on_requested_task(event, request);
	}
	/* These have a counter only while their task or cgroup runs. */
	if (per_task || info->cgroup_id)
		return info->state == EVENT_STATE__ACTIVE ? VERDICT__POSSIBLE : VERDICT__NO;
	return VERDICT__YES;
}

/* An unpatched kernel says at most which PMU an event is on. */
static enum verdict judge_same_pmu(const struct live_event *event,
				   const struct conflict_request *request)
{
	return event->info.detail == EVENT_DETAIL__TYPE &&
	       event->info.pmu_type == request->pmu_type && event->kinship != KINSHIP__SAME_GROUP &&
	       (request->failure != FAILURE__BUSY || request->pmu_traces) ?
		VERDICT__POSSIBLE : VERDICT__NO;
}

/* Any event of the CPU PMU may use LBR. The caller knows the class of the other PMUs. */
static enum verdict judge_other_pmu(const struct live_event *event,
				    const struct conflict_request *request)
{
	const struct event_info *info = &event->info;

	return info->detail == EVENT_DETAIL__TYPE && request->exclusive_class &&
	       info->pmu_type != request->pmu_type &&
	       (info->pmu_type == PERF_TYPE_RAW || info->exclusive_class) ?
		VERDICT__POSSIBLE : VERDICT__NO;
}

static enum verdict judge_undescribed(const struct live_event *event,
				      const struct conflict_request *request)
{
	const bool events_can_cause_it = request->failure != FAILURE__BUSY ||
					 request->pmu_traces || request->exclusive_class;

	return event->info.detail == EVENT_DETAIL__NONE && events_can_cause_it &&
	       event->kinship != KINSHIP__SAME_GROUP ? VERDICT__POSSIBLE : VERDICT__NO;
}

/* Returns whether any event is, or may be, in the way. */
static bool judge_all(struct event_set *set, const struct conflict_request *request, judge_fn judge)
{
	struct live_event *event;
	bool any = false;

	event_set__for_each(set, event) {
		event->verdict = judge(event, request);
		any |= event->verdict != VERDICT__NO;
	}
	return any;
}

static int counters_taken(struct event_set *set, int cpu)
{
	const int whole_pmu = 1000;
	const struct live_event *event;
	int taken = 0;

	event_set__for_each(set, event) {
		if (event->verdict && covers_cpu(&event->info, cpu))
			taken = event->leader->info.exclusive ? whole_pmu :
								min(taken + 1, whole_pmu);
	}
	return taken;
}

/*
 * Which CPUs a task ran on is not known. If any CPU had no counter for it, the
 * fullest ones had none, and those who are only on the others may be innocent.
 */
static void keep_fullest_cpus(struct event_set *set, const struct conflict_request *request)
{
	struct live_event *event;
	struct perf_cpu cpu;
	unsigned int idx;
	int most = 0;

	perf_cpu_map__for_each_cpu(cpu, idx, request->cpus) {
		const int taken = counters_taken(set, cpu.cpu);

		most = max(most, taken);
	}
	perf_cpu_map__for_each_cpu(cpu, idx, request->cpus) {
		if (counters_taken(set, cpu.cpu) == most)
			continue;
		event_set__for_each(set, event) {
			if (event->info.cpu == cpu.cpu)
				event->verdict = VERDICT__NO;
		}
	}
}

/* Tasks that have no PID here are told apart by who watches them. */
static int compare_targets(const void *a, const void *b)
{
	const struct live_event *x = *(struct live_event *const *)a;
	const struct live_event *y = *(struct live_event *const *)b;

	if (x->info.target != y->info.target)
		return x->info.target < y->info.target ? -1 : 1;
	if (x->info.target > 0 || !event_info__has_target(&x->info))
		return 0;
	return (x->root->info.opener > y->root->info.opener) -
	       (x->root->info.opener < y->root->info.opener);
}

/* The breakpoints that count against a request: CPU-wide ones, then those of each thread. */
struct breakpoints {
	struct live_event **sorted;
	size_t nr;
	size_t nr_cpu_wide;
};

static int slots_used(const struct breakpoints *bps, size_t start, size_t end, int cpu)
{
	int used = 0;

	for (size_t i = start; i < end; i++)
		used += covers_cpu(&bps->sorted[i]->info, cpu);
	return used;
}

static void blame(const struct breakpoints *bps, size_t start, size_t end, int cpu,
		  enum verdict verdict)
{
	for (size_t i = start; i < end; i++) {
		struct live_event *event = bps->sorted[i];

		if (covers_cpu(&event->info, cpu))
			event->verdict = event->info.target == EVENT_PID__UNKNOWN ?
				VERDICT__POSSIBLE : verdict;
	}
}

/*
 * Returns the most slots that any thread sees in use on @cpu. Wherever that is
 * @full, the breakpoints involved get @verdict.
 */
static int judge_slots_of_cpu(const struct breakpoints *bps, int cpu, int full,
			      enum verdict verdict)
{
	const int cpu_wide = slots_used(bps, 0, bps->nr_cpu_wide, cpu);
	int most = cpu_wide;

	for (size_t start = bps->nr_cpu_wide, end; start < bps->nr; start = end) {
		int used;

		for (end = start + 1; end < bps->nr; end++) {
			if (compare_targets(&bps->sorted[start], &bps->sorted[end]))
				break;
		}
		used = cpu_wide + slots_used(bps, start, end, cpu);
		if (used >= full)
			blame(bps, start, end, cpu, verdict);
		most = max(most, used);
	}
	if (most >= full)
		blame(bps, 0, bps->nr_cpu_wide, cpu, verdict);
	return most;
}

static bool counts_against(const struct live_event *event, const struct conflict_request *request)
{
	const pid_t target = event->info.target;

	return uses_requested_slots(event, request) &&
	       (!request->tids || target == EVENT_PID__NONE || target == EVENT_PID__UNKNOWN ||
		is_requested_task(target, request));
}

static bool judge_slots(struct event_set *set, const struct conflict_request *request)
{
	struct breakpoints bps = {};
	struct live_event *event;
	enum verdict verdict;
	struct perf_cpu cpu;
	unsigned int idx;
	size_t nr = 0;
	int most = 0;

	event_set__for_each(set, event) {
		event->verdict = VERDICT__NO;
		nr += counts_against(event, request);
	}
	bps.sorted = nr ? calloc(nr, sizeof(*bps.sorted)) : NULL;
	if (!bps.sorted)
		return false;
	event_set__for_each(set, event) {
		if (!counts_against(event, request))
			continue;
		bps.sorted[bps.nr++] = event;
		bps.nr_cpu_wide += !event_info__has_target(&event->info);
	}
	qsort(bps.sorted, bps.nr, sizeof(*bps.sorted), compare_targets);

	perf_cpu_map__for_each_cpu(cpu, idx, request->cpus) {
		const int used = judge_slots_of_cpu(&bps, cpu.cpu, INT_MAX, VERDICT__NO);

		most = max(most, used);
	}

	/* Too few to fill a CPU: the others have gone, or cannot be seen. */
	if (most >= request->bp_slots)
		verdict = VERDICT__YES;
	else
		verdict = set->listed ? VERDICT__NO : VERDICT__POSSIBLE;

	if (request->bp_slots)
		most = min(most, request->bp_slots);
	perf_cpu_map__for_each_cpu(cpu, idx, request->cpus)
		judge_slots_of_cpu(&bps, cpu.cpu, most, verdict);
	free(bps.sorted);
	return most && verdict;
}

static enum conflict_rule judge_described(struct event_set *set,
					  const struct conflict_request *request)
{
	switch (request->failure) {
	case FAILURE__BUSY:
		/* In the kernel's order. No two of these can apply at once. */
		if (judge_all(set, request, judge_class))
			return RULE__CLASS;
		if (judge_all(set, request, judge_scope))
			return RULE__SCOPE;
		if (judge_all(set, request, judge_same_cpu))
			return RULE__SAME_CPU;
		if (judge_all(set, request, judge_same_task) ||
		    (!set->listed && judge_all(set, request, judge_unseen_copy)))
			return RULE__SAME_TASK;
		return RULE__NONE;
	case FAILURE__NO_SLOT:
		if (judge_slots(set, request) ||
		    (!set->listed && judge_all(set, request, judge_unseen_copy)))
			return RULE__SLOTS;
		return RULE__NONE;
	case FAILURE__NEVER_RAN:
	default:
		if (!judge_all(set, request, judge_counter))
			return RULE__NONE;
		if (request->tids)
			keep_fullest_cpus(set, request);
		return RULE__COUNTERS;
	}
}

/* Give each event of @set a verdict, and return the rule by which they are in the way. */
enum conflict_rule event_set__judge(struct event_set *set, const struct conflict_request *request)
{
	const enum conflict_rule rule = judge_described(set, request);

	if (rule != RULE__NONE)
		return rule;
	if (judge_all(set, request, judge_same_pmu) || judge_all(set, request, judge_other_pmu) ||
	    judge_all(set, request, judge_undescribed))
		return RULE__UNKNOWN;
	return RULE__NONE;
}
