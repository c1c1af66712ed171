// SPDX-License-Identifier: GPL-2.0
/*
 * Decide which events kept a group off one CPU's PMU.
 *
 * That it was turned away, and why, is the scheduler's word. Who was there is
 * found by filling the PMU as the scheduler does. A group that would have fitted
 * at its turn has no culprits.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "diagnosis.h"
#include "placement.h"
#include "queue.h"

/* The subject against one set of groups, which are in the kernel's order. */
struct contest {
	const struct who_resources *pmu;
	const struct who_starved *subject;
	enum who_rank rank;
	struct who_contender *groups;
	size_t nr;
	/* Stands for the NMI watchdog if that cannot be seen. */
	const struct who_event *watchdog;
	struct who_diagnosis *diagnosis;
};

#define contest__for_each(contest, group) \
	for (group = (contest)->groups; group < (contest)->groups + (contest)->nr; group++)

/* A pinned group has no turns: it fails for good. */
static bool had_its_turn(const struct who_starved *subject)
{
	return subject->turned_away_by & WHO_AWAY__FIRST ||
	       (subject->leader && subject->leader->info.pinned);
}

static bool is_flexible(enum who_rank rank)
{
	return rank >= WHO_RANK__CPU_FLEXIBLE;
}

/* Those that take turns with the subject are not there when it is first. */
static bool is_ahead(const struct contest *contest, const struct who_contender *group)
{
	return group->rank < contest->rank || !is_flexible(group->rank);
}

/* The order of the tests is that of the kernel's group_can_go_on(). */
static struct who_shortage try_subject(const struct contest *contest,
				       struct who_placement *placement)
{
	const struct who_event *subject = contest->subject->leader;
	const struct who_contender *group;

	contest__for_each(contest, group) {
		if (group->placed && group->rank != WHO_RANK__ELSEWHERE &&
		    group->leader->info.exclusive)
			return (struct who_shortage) { .cause = WHO_CAUSE__EXCLUSIVE };
	}
	contest__for_each(contest, group) {
		if (group->placed && group->rank == contest->rank && subject->info.exclusive)
			return (struct who_shortage) { .cause = WHO_CAUSE__NOT_ALONE };
	}
	return who_placement__add_group(placement, subject);
}

static enum who_role role_in(const struct who_shortage *shortage)
{
	if (shortage->cause == WHO_CAUSE__EXCLUSIVE)
		return WHO_ROLE__EXCLUSIVE;
	return shortage->cause == WHO_CAUSE__COUNTERS ? WHO_ROLE__COUNTER : WHO_ROLE__PLAIN;
}

/* Name the placed groups that take from @shortage. Returns whether any is new. */
static bool name_culprits(const struct contest *contest, const struct who_shortage *shortage,
			  bool queued, bool possible)
{
	const struct who_placement pmu = { .pmu_type = contest->pmu->type };
	const struct who_event *member;
	struct who_contender *group;
	bool any = false;

	contest__for_each(contest, group) {
		const bool is_peer = group->rank == contest->rank;
		struct who_pick pick = {
			.role = queued && is_flexible(group->rank) ? WHO_ROLE__QUEUED :
								     role_in(shortage),
			.possible = possible || group->visitor || contest->subject->cpu_uncertain,
		};

		who_placement__for_each_member(&pmu, group->leader, member) {
			if (!group->placed ||
			    !who_shortage__is_eased_by(shortage, member, is_peer))
				continue;
			any |= !group->named;
			group->named = true;
			pick.event = member;
			if (member == contest->watchdog)
				contest->diagnosis->unseen_watchdog = true;
			else
				who_selection__add(&contest->diagnosis->culprits, pick);
		}
	}
	return any;
}

/* The flexible groups that come before the subject. They are a range, and rotate. */
static size_t find_rotating(const struct contest *contest, struct who_contender **first)
{
	struct who_contender *group;
	size_t nr = 0;

	contest__for_each(contest, group) {
		if (is_ahead(contest, group) && is_flexible(group->rank) && !nr++)
			*first = group;
	}
	return nr;
}

/* Fill the PMU up to the subject's turn, with the rotating groups shifted by @shift. */
static struct who_shortage run_one_pass(const struct contest *contest, size_t shift, bool *rotates)
{
	struct who_placement placement = { .pmu_type = contest->pmu->type };
	struct who_contender *group, *rotating = NULL;
	const size_t nr_rotating = find_rotating(contest, &rotating);
	bool exclusive = false;
	size_t nr_on = 0;

	contest__for_each(contest, group) {
		group->placed = !is_flexible(group->rank) &&
				!who_placement__add_group(&placement, group->leader).cause;
		exclusive |= group->placed && group->leader->info.exclusive;
	}
	/* The first that fails ends the pass. */
	for (; nr_on < nr_rotating; nr_on++) {
		group = &rotating[(shift + nr_on) % nr_rotating];
		if (exclusive || (nr_on && group->leader->info.exclusive) ||
		    who_placement__add_group(&placement, group->leader).cause)
			break;
		group->placed = true;
		exclusive = group->leader->info.exclusive;
	}
	*rotates = nr_on < nr_rotating;
	return try_subject(contest, &placement);
}

/* The subject must have been turned away for this reason, or not have been tried. */
static bool agrees_with_kernel(const struct who_starved *subject, enum who_cause cause)
{
	u32 reasons = WHO_AWAY__DRIVER | WHO_AWAY__BEHIND;

	if (cause == WHO_CAUSE__EXCLUSIVE)
		reasons = WHO_AWAY__EXCLUSIVE;
	else if (cause == WHO_CAUSE__NOT_ALONE)
		reasons = WHO_AWAY__NOT_ALONE;
	/* Before its turn, the reason may have been one of its peers. */
	return !subject->recorded || !had_its_turn(subject) || subject->turned_away_by & reasons;
}

/* With those who have been named gone, others may take their place. Name them too. */
static void name_those_in_line(const struct contest *contest)
{
	struct who_shortage shortage;
	struct who_contender *group;

	do {
		struct who_placement placement = { .pmu_type = contest->pmu->type };

		contest__for_each(contest, group) {
			group->placed = !group->named;
			if (group->placed)
				who_placement__add_what_fits(&placement, group->leader);
		}
		shortage = try_subject(contest, &placement);
	} while (name_culprits(contest, &shortage, /*queued=*/true, /*possible=*/false));
}

/* The order of the kernel's tree of groups, as far as it is not that of their arrival. */
static u64 tree_key(const struct who_event *leader)
{
	return who_info__has_target(&leader->info) ? leader->info.cpu >= 0 : leader->info.cgroup_id;
}

/*
 * While no flexible group is on, the kernel rotates the first in its tree, which need
 * not be the first that it tries. If that one does not fit, it blocks all the others.
 */
static bool name_stuck(const struct contest *contest)
{
	const struct who_shortage shortage = { .cause = WHO_CAUSE__STUCK };
	struct who_placement pinned = { .pmu_type = contest->pmu->type };
	u64 first = tree_key(contest->subject->leader);
	struct who_contender *group;

	if (!is_flexible(contest->rank))
		return false;
	contest__for_each(contest, group) {
		if (group->rank == contest->rank)
			first = min(first, tree_key(group->leader));
		else if (!group->named && !is_flexible(group->rank))
			who_placement__add_group(&pinned, group->leader);
	}
	contest__for_each(contest, group) {
		struct who_placement tried = pinned;

		group->placed = group->rank == contest->rank && tree_key(group->leader) > first &&
				group->leader->info.turned_away_by &&
				who_placement__add_group(&tried, group->leader).cause;
	}
	return name_culprits(contest, &shortage, /*queued=*/false, /*possible=*/false);
}

enum outcome {
	OUTCOME__FITS,
	OUTCOME__TAKES_TURNS,
	OUTCOME__BLOCKED,
};

/* Two lists can rotate in step, so that the order in which the subject fits never comes. */
static bool has_waited_in_vain(const struct contest *contest, size_t passes)
{
	const struct who_contender *group;
	u64 orders = passes;

	contest__for_each(contest, group)
		orders += group->rank == contest->rank ? passes : 0;
	return contest->pmu->rotation_ms > 0 && contest->subject->leader->info.total_time_enabled >
	       2 * orders * contest->pmu->rotation_ms * NSEC_PER_MSEC;
}

/* Returns whether the subject loses with the rotating groups shifted by @shift. */
static bool loses_pass(const struct contest *contest, size_t shift, struct who_shortage *shortage,
		       bool *rotates)
{
	*shortage = run_one_pass(contest, shift, rotates);
	return shortage->cause && agrees_with_kernel(contest->subject, shortage->cause);
}

/* If the subject fits in no rotation, fill in the diagnosis. */
static enum outcome run_contest(const struct contest *contest)
{
	struct who_contender *first;
	size_t passes = max_t(size_t, find_rotating(contest, &first), 1), lost = 0;
	struct who_shortage shortage;
	bool rotates;

	for (size_t shift = 0; shift < passes; shift++) {
		lost += loses_pass(contest, shift, &shortage, &rotates);
		if (!rotates)
			passes = 1;
	}

	if (lost == passes || (lost && has_waited_in_vain(contest, passes))) {
		while (passes--) {
			if (!loses_pass(contest, passes, &shortage, &rotates))
				continue;
			contest->diagnosis->shortage = shortage;
			name_culprits(contest, &shortage, /*queued=*/false, /*possible=*/false);
		}
	} else if (!had_its_turn(contest->subject) && name_stuck(contest)) {
		contest->diagnosis->shortage = (struct who_shortage) { .cause = WHO_CAUSE__STUCK };
	} else {
		return lost ? OUTCOME__TAKES_TURNS : OUTCOME__FITS;
	}
	name_those_in_line(contest);
	name_stuck(contest);
	return OUTCOME__BLOCKED;
}

/* The residents, with those from @start to @end and the watchdog. */
static void set_groups(struct contest *contest, const struct who_queue *queue, size_t start,
		       size_t end)
{
	contest->nr = 0;
	if (contest->watchdog) {
		contest->groups[contest->nr++] = (struct who_contender) {
			.leader = contest->watchdog, .rank = WHO_RANK__CPU_PINNED,
		};
	}
	for (size_t i = 0; i < queue->nr_residents; i++)
		contest->groups[contest->nr++] = queue->contenders[i];
	for (size_t i = start; i < end; i++)
		contest->groups[contest->nr++] = queue->contenders[i];
	qsort(contest->groups, contest->nr, sizeof(*contest->groups), who_contender__compare_order);
}

/* Two tasks are never there together, so each visitor is tried by itself. */
static enum outcome run_contests(struct contest *contest, const struct who_queue *queue)
{
	struct who_shortage first;
	enum outcome outcome;

	set_groups(contest, queue, 0, 0);
	outcome = run_contest(contest);
	if (outcome == OUTCOME__TAKES_TURNS)
		return outcome;

	first = contest->diagnosis->shortage;
	for (size_t start = queue->nr_residents, end = start; start < queue->nr; start = end) {
		while (end < queue->nr &&
		       queue->contenders[end].visitor == queue->contenders[start].visitor)
			end++;
		set_groups(contest, queue, start, end);
		if (run_contest(contest) == OUTCOME__BLOCKED)
			outcome = OUTCOME__BLOCKED;
	}
	if (first.cause)
		contest->diagnosis->shortage = first;
	return outcome;
}

static enum who_cause recorded_cause(u32 why)
{
	if (why & WHO_AWAY__DRIVER)
		return WHO_CAUSE__TURNED_AWAY;
	if (why & WHO_AWAY__EXCLUSIVE)
		return WHO_CAUSE__EXCLUSIVE;
	if (why & WHO_AWAY__NOT_ALONE)
		return WHO_CAUSE__NOT_ALONE;
	return why & WHO_AWAY__BEHIND ? WHO_CAUSE__BEHIND : WHO_CAUSE__TURNED_AWAY;
}

/* What the scheduler's record says by itself. */
static struct who_shortage recorded_shortage(const struct contest *contest)
{
	const struct who_placement pmu = { .pmu_type = contest->pmu->type };
	const struct who_starved *subject = contest->subject;
	struct who_shortage shortage = {};
	const u32 why = subject->recorded ? subject->turned_away_by : 0;
	const struct who_event *member;

	who_placement__for_each_member(&pmu, subject->leader, member) {
		const struct who_info *info = &member->info;

		shortage.counters |= info->counters_usable;
		shortage.needed += info->counters_usable ? 1 + info->counter_pair : 0;
		/* If the group has several, the record does not say which it was. */
		for (int i = 0; i < WHO_INFO_REGS && info->shared_regs[i].name; i++) {
			const bool ambiguous = shortage.reg.count &&
					       shortage.reg.name != info->shared_regs[i].name;

			shortage.reg = info->shared_regs[i];
			shortage.reg.name = ambiguous ? NULL : shortage.reg.name;
		}
	}

	if (why & WHO_AWAY__REGISTER)
		return (struct who_shortage) { .cause = WHO_CAUSE__REGISTER, .reg = shortage.reg };
	if (why & WHO_AWAY__DRIVER && shortage.counters) {
		return (struct who_shortage) {
			.cause = WHO_CAUSE__COUNTERS,
			.counters = shortage.counters,
			.usable = shortage.counters,
			.needed = shortage.needed > 1 ? shortage.needed : 0,
		};
	}
	return (struct who_shortage) { .cause = recorded_cause(why) };
}

/*
 * The subject lost at its own turn, and those who can be seen do not explain it.
 * If every event can be seen and has its needs described, whoever did it has gone.
 */
static void name_suspects(struct contest *contest, const struct who_queue *queue, bool listed)
{
	const struct who_starved *subject = contest->subject;
	struct who_diagnosis *diagnosis = contest->diagnosis;
	bool rotates;

	/* Nothing says that it has even been on this CPU. */
	if (subject->cpu_uncertain)
		return;

	diagnosis->shortage = recorded_shortage(contest);
	if (listed && (diagnosis->shortage.cause != WHO_CAUSE__TURNED_AWAY ||
		       subject->leader->info.counters_usable))
		return;

	set_groups(contest, queue, 0, 0);
	run_one_pass(contest, 0, &rotates);
	name_culprits(contest, &diagnosis->shortage, /*queued=*/false, /*possible=*/true);
}

/* An unpatched kernel says at most which PMU an event is on. */
void who__name_undescribed(const struct who_snapshot *snapshot, const struct who_resources *pmu,
			   const struct who_starved *subject, struct who_diagnosis *diagnosis)
{
	const struct who_event *event;

	diagnosis->shortage.cause = WHO_CAUSE__TURNED_AWAY;
	diagnosis->undescribed = true;
	diagnosis->unseen_watchdog = subject->watchdog_counters;
	who_snapshot__for_each(snapshot, event) {
		const struct who_info *info = &event->info;

		if (!who_event__is_own(event) &&
		    (info->detail == WHO_DETAIL__NONE || info->pmu_type == pmu->type)) {
			who_selection__add(&diagnosis->culprits,
					   (struct who_pick){ event, .possible = true });
		}
	}
}

static void name_described(const struct who_snapshot *snapshot, struct contest *contest)
{
	const bool own_turn = had_its_turn(contest->subject);
	enum outcome outcome = OUTCOME__FITS;

	/* Looking for all visitors takes longer, and is seldom needed. */
	for (int with_visitors = 0; with_visitors <= own_turn && !outcome; with_visitors++) {
		struct who_queue queue;

		if (!who_queue__find(&queue, snapshot, contest->pmu, contest->subject,
				     with_visitors))
			contest->groups = calloc(queue.nr + 1, sizeof(*contest->groups));
		if (contest->groups)
			outcome = run_contests(contest, &queue);
		if (contest->groups && with_visitors && outcome == OUTCOME__FITS)
			name_suspects(contest, &queue, snapshot->listed);
		free(contest->groups);
		contest->groups = NULL;
		free(queue.contenders);
	}
}

struct who_diagnosis who__diagnose_starved(const struct who_snapshot *snapshot,
					   const struct who_resources *pmu,
					   const struct who_starved *subject)
{
	struct who_diagnosis diagnosis = {};
	struct who_event watchdog;
	struct contest contest = {
		.pmu = pmu, .subject = subject, .diagnosis = &diagnosis,
		.watchdog = who_starved__watchdog(subject, pmu, &watchdog),
	};

	if (subject->lacks_aux_buffer && subject->turned_away_by & WHO_AWAY__DRIVER) {
		diagnosis.shortage.cause = WHO_CAUSE__NO_AUX_BUFFER;
		diagnosis.remedy = WHO_REMEDY__RECORD;
	} else if (subject->leader) {
		contest.rank = who_event__rank(subject->leader);
		name_described(snapshot, &contest);
	} else if (had_its_turn(subject)) {
		who__name_undescribed(snapshot, pmu, subject, &diagnosis);
	}

	if (diagnosis.shortage.cause == WHO_CAUSE__NOT_ALONE)
		diagnosis.remedy = WHO_REMEDY__NOT_EXCLUSIVE;
	else if (diagnosis.shortage.cause == WHO_CAUSE__BEHIND)
		diagnosis.remedy = WHO_REMEDY__NOT_PINNED;
	who_selection__sort(&diagnosis.culprits);
	return diagnosis;
}
