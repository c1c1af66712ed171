// SPDX-License-Identifier: GPL-2.0
/*
 * Decide which events made the kernel refuse another. The rules are the kernel's:
 * see "Conflicts" in Documentation/userspace-api/perf_fdinfo.rst.
 */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "diagnosis.h"
#include "intlist.h"

enum verdict {
	VERDICT__NO,
	VERDICT__POSSIBLE,
	VERDICT__YES,
};

struct trial {
	const struct who_snapshot *snapshot;
	const struct who_resources *pmu;
	const struct who_refused *subject;
	struct who_selection *culprits;
};

typedef enum verdict (*judge_fn)(const struct trial *trial, const struct who_event *event);

static bool covers_cpu(const struct who_info *info, int cpu)
{
	return info->cpu < 0 || info->cpu == cpu;
}

static bool shares_cpu(const struct trial *trial, const struct who_info *info)
{
	return info->cpu < 0 ||
	       (info->cpu <= INT16_MAX &&
		perf_cpu_map__has(trial->subject->cpus, (struct perf_cpu){ info->cpu }));
}

static bool is_subjects_task(const struct trial *trial, pid_t tid)
{
	return tid > 0 && trial->subject->tids && intlist__has_entry(trial->subject->tids, tid);
}

/* What the subject did open on other CPUs is not in its way. */
static bool is_subject(const struct trial *trial, const struct who_event *event)
{
	return who_event__is_own(event) && trial->subject->own_fds &&
	       intlist__has_entry(trial->subject->own_fds, event->root->own_fd);
}

static bool is_alive(const struct who_event *event)
{
	return event->info.detail == WHO_DETAIL__FULL && event->info.state > WHO_STATE__REVOKED;
}

static bool is_on_pmu(const struct trial *trial, const struct who_event *event)
{
	return is_alive(event) && event->info.pmu_type == trial->pmu->type;
}

static bool is_on_exclusive_pmu(const struct trial *trial, const struct who_event *event)
{
	return is_on_pmu(trial, event) && event->info.pmu_exclusive;
}

static enum verdict judge_scope(const struct trial *trial, const struct who_event *event)
{
	return is_on_exclusive_pmu(trial, event) &&
	       who_info__has_target(&event->info) != !!trial->subject->tids ?
		VERDICT__YES : VERDICT__NO;
}

static enum verdict judge_same_cpu(const struct trial *trial, const struct who_event *event)
{
	/* It has left its CPU if that went offline. */
	return is_on_exclusive_pmu(trial, event) && !trial->subject->tids &&
	       event->info.state > WHO_STATE__EXIT && shares_cpu(trial, &event->info) ?
		VERDICT__YES : VERDICT__NO;
}

static enum verdict judge_same_task(const struct trial *trial, const struct who_event *event)
{
	const struct who_info *info = &event->info;

	if (!is_on_exclusive_pmu(trial, event) || !shares_cpu(trial, info))
		return VERDICT__NO;
	if (info->target == WHO_PID__UNKNOWN)
		return VERDICT__POSSIBLE;
	if (info->state <= WHO_STATE__EXIT)
		return VERDICT__NO;
	/* An original that has traded places with a copy has left that on its target. */
	return is_subjects_task(trial, who_info__task(info)) ||
	       (!info->parent && is_subjects_task(trial, info->target)) ?
		VERDICT__YES : VERDICT__NO;
}

static enum verdict judge_class(const struct trial *trial, const struct who_event *event)
{
	return is_alive(event) && trial->pmu->exclusive_class &&
	       who_info__conflicts_with(&event->info, trial->pmu->exclusive_class) ?
		VERDICT__YES : VERDICT__NO;
}

static bool uses_same_slots(const struct trial *trial, const struct who_event *event)
{
	const bool watches_data = event->info.bp_type & HW_BREAKPOINT_RW;
	const bool wants_data = trial->subject->bp_type & HW_BREAKPOINT_RW;

	return is_on_pmu(trial, event) &&
	       (!trial->pmu->slots_separate || watches_data == wants_data);
}

/* Without the listing, the copy of an inherited event that is in the way cannot be seen. */
static enum verdict judge_unseen_copy(const struct trial *trial, const struct who_event *event)
{
	const bool competes = trial->subject->failure == WHO_FAILURE__NO_SLOT ?
		uses_same_slots(trial, event) : is_on_exclusive_pmu(trial, event);

	return !trial->snapshot->listed && competes && trial->subject->tids &&
	       event->info.has_copies && shares_cpu(trial, &event->info) ?
		VERDICT__POSSIBLE : VERDICT__NO;
}

static bool may_be_other_own(const struct trial *trial, const struct who_event *event)
{
	return !who_event__is_own(event) || trial->subject->beside_own;
}

/* An unpatched kernel says at most which PMU an event is on. */
static enum verdict judge_same_pmu(const struct trial *trial, const struct who_event *event)
{
	return event->info.detail == WHO_DETAIL__TYPE && event->info.pmu_type == trial->pmu->type &&
	       (trial->subject->failure != WHO_FAILURE__BUSY || trial->pmu->traces) ?
		VERDICT__POSSIBLE : VERDICT__NO;
}

static enum verdict judge_rival_pmu(const struct trial *trial, const struct who_event *event)
{
	for (int i = 0; i < trial->pmu->nr_rivals; i++) {
		if (event->info.detail == WHO_DETAIL__TYPE &&
		    event->info.pmu_type == trial->pmu->rivals[i])
			return VERDICT__POSSIBLE;
	}
	return VERDICT__NO;
}

static enum verdict judge_undescribed(const struct trial *trial, const struct who_event *event)
{
	const bool events_can_cause_it = trial->subject->failure != WHO_FAILURE__BUSY ||
					 trial->pmu->traces || trial->pmu->exclusive_class;

	return event->info.detail == WHO_DETAIL__NONE && events_can_cause_it &&
	       may_be_other_own(trial, event) ? VERDICT__POSSIBLE : VERDICT__NO;
}

static void convict(const struct trial *trial, const struct who_event *event, enum verdict verdict)
{
	const bool slot = trial->subject->failure == WHO_FAILURE__NO_SLOT && is_alive(event);

	if (verdict == VERDICT__NO)
		return;
	who_selection__add(trial->culprits, (struct who_pick) {
		event, slot ? WHO_ROLE__SLOT : WHO_ROLE__PLAIN, verdict == VERDICT__POSSIBLE
	});
}

/* Returns whether any event is, or may be, in the way. */
static bool judge_all(const struct trial *trial, judge_fn judge)
{
	const struct who_event *event;

	who_snapshot__for_each(trial->snapshot, event) {
		if (!is_subject(trial, event))
			convict(trial, event, judge(trial, event));
	}
	return trial->culprits->nr;
}

/* Tasks that have no PID here are told apart by who watches them. */
static int compare_targets(const void *a, const void *b)
{
	const struct who_event *x = *(const struct who_event *const *)a;
	const struct who_event *y = *(const struct who_event *const *)b;

	if (x->info.target != y->info.target)
		return x->info.target < y->info.target ? -1 : 1;
	if (x->info.target > 0 || !who_info__has_target(&x->info))
		return 0;
	return (x->root->info.opener > y->root->info.opener) -
	       (x->root->info.opener < y->root->info.opener);
}

/* The breakpoints that count against a subject: CPU-wide ones, then those of each thread. */
struct breakpoints {
	const struct trial *trial;
	const struct who_event **sorted;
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
		const struct who_event *event = bps->sorted[i];

		if (covers_cpu(&event->info, cpu)) {
			convict(bps->trial, event, event->info.target == WHO_PID__UNKNOWN ?
						   VERDICT__POSSIBLE : verdict);
		}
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

static bool counts_against(const struct trial *trial, const struct who_event *event)
{
	const pid_t target = event->info.target;

	return uses_same_slots(trial, event) && !is_subject(trial, event) &&
	       (!trial->subject->tids || target == WHO_PID__NONE || target == WHO_PID__UNKNOWN ||
		is_subjects_task(trial, target));
}

static int number_of_slots(const struct who_resources *pmu, const struct who_refused *subject)
{
	return subject->bp_type & HW_BREAKPOINT_RW ? pmu->data_slots : pmu->instruction_slots;
}

static bool judge_slots(const struct trial *trial)
{
	const int slots = number_of_slots(trial->pmu, trial->subject);
	struct breakpoints bps = { .trial = trial };
	enum verdict verdict = VERDICT__POSSIBLE;
	const struct who_event *event;
	struct perf_cpu cpu;
	unsigned int idx;
	size_t nr = 0;
	int most = 0;

	who_snapshot__for_each(trial->snapshot, event)
		nr += counts_against(trial, event);
	bps.sorted = nr ? calloc(nr, sizeof(*bps.sorted)) : NULL;
	if (!bps.sorted)
		return false;
	who_snapshot__for_each(trial->snapshot, event) {
		if (!counts_against(trial, event))
			continue;
		bps.sorted[bps.nr++] = event;
		bps.nr_cpu_wide += !who_info__has_target(&event->info);
	}
	qsort(bps.sorted, bps.nr, sizeof(*bps.sorted), compare_targets);

	perf_cpu_map__for_each_cpu(cpu, idx, trial->subject->cpus) {
		const int used = judge_slots_of_cpu(&bps, cpu.cpu, INT_MAX, VERDICT__NO);

		most = max(most, used);
	}

	/* If they are too few to fill a CPU, the others have gone or cannot be seen. */
	if (slots != WHO_UNKNOWN && most >= slots) {
		verdict = VERDICT__YES;
		most = slots;
	} else if (slots != WHO_UNKNOWN && trial->snapshot->listed) {
		verdict = VERDICT__NO;
	}
	perf_cpu_map__for_each_cpu(cpu, idx, trial->subject->cpus)
		judge_slots_of_cpu(&bps, cpu.cpu, most, verdict);
	free(bps.sorted);
	return trial->culprits->nr;
}

static enum who_cause judge_described(const struct trial *trial, enum who_remedy *remedy)
{
	/* In the kernel's order. No two of these causes can apply at once. */
	static const struct {
		judge_fn judge;
		enum who_cause cause;
		enum who_remedy remedy;
	} busy_rules[] = {
		{ judge_class,		WHO_CAUSE__CLASS,	WHO_REMEDY__NONE },
		{ judge_scope,		WHO_CAUSE__SCOPE,	WHO_REMEDY__PER_TASK },
		{ judge_same_cpu,	WHO_CAUSE__SAME_CPU,	WHO_REMEDY__OTHER_CPUS },
		{ judge_same_task,	WHO_CAUSE__SAME_TASK,	WHO_REMEDY__OTHER_TASK },
		{ judge_unseen_copy,	WHO_CAUSE__SAME_TASK,	WHO_REMEDY__OTHER_TASK },
	};

	if (trial->subject->failure == WHO_FAILURE__NO_SLOT) {
		if (judge_slots(trial) || judge_all(trial, judge_unseen_copy))
			*remedy = WHO_REMEDY__FEWER_BREAKPOINTS;
		return WHO_CAUSE__SLOTS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(busy_rules); i++) {
		if (judge_all(trial, busy_rules[i].judge)) {
			*remedy = busy_rules[i].remedy;
			return busy_rules[i].cause;
		}
	}
	return WHO_CAUSE__BUSY;
}

struct who_diagnosis who__diagnose_refused(const struct who_snapshot *snapshot,
					   const struct who_resources *pmu,
					   const struct who_refused *subject)
{
	struct who_diagnosis diagnosis = {};
	const struct trial trial = { snapshot, pmu, subject, &diagnosis.culprits };

	/* A CPU that has no slot of this kind is not short of any. */
	if (subject->failure == WHO_FAILURE__NO_SLOT && !number_of_slots(pmu, subject))
		return diagnosis;

	diagnosis.shortage.cause = judge_described(&trial, &diagnosis.remedy);
	if (!diagnosis.culprits.nr) {
		diagnosis.undescribed = judge_all(&trial, judge_same_pmu) ||
					judge_all(&trial, judge_rival_pmu) ||
					judge_all(&trial, judge_undescribed);
	}
	who_selection__sort(&diagnosis.culprits);
	return diagnosis;
}
