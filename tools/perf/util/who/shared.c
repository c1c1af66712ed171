// SPDX-License-Identifier: GPL-2.0
/*
 * Decide with whom the groups of one command had to share one CPU's PMU, and what
 * room they could have.
 *
 * The kernel stops at the first flexible group that does not fit, and rotates the
 * list. So all the groups of a list lose time if any does not fit, even one whose own
 * counter is free. The culprits are those that take from what any of them lacks.
 */
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "diagnosis.h"
#include "placement.h"
#include "queue.h"

/* Enough to know the average, however long the list is. */
#define MAX_ROTATIONS	64

/* The others, in the kernel's order, against the groups of the subject's command. */
struct crowd {
	const struct who_resources *pmu;
	const struct who_starved *subject;
	enum who_rank rank;
	struct who_event watchdog;
	struct who_contender *others;
	size_t nr;
};

#define crowd__for_each(crowd, group) \
	for (group = (crowd)->others; group < (crowd)->others + (crowd)->nr; group++)

static int count_events(u32 pmu_type, const struct who_event *leader)
{
	const struct who_placement pmu = { .pmu_type = pmu_type };
	const struct who_event *member;
	int nr = 0;

	who_placement__for_each_member(&pmu, leader, member)
		nr++;
	return nr;
}

/* Add our pinned or flexible groups from the one at @first on, until one does not fit. */
static struct who_shortage add_own(struct who_placement *placement,
				   const struct who_starved *subject, bool pinned, size_t first,
				   int *events)
{
	struct who_shortage shortage = {};

	for (size_t i = 0; i < subject->nr_own && !shortage.cause; i++) {
		const struct who_event *leader = subject->own[(first + i) % subject->nr_own];

		if (leader->info.pinned != pinned)
			continue;
		shortage = who_placement__add_list_group(placement, leader);
		if (!shortage.cause)
			*events += count_events(placement->pmu_type, leader);
	}
	return shortage;
}

/* How many of our events fit into @placement, in the order of the command line. */
static int count_fitting(struct who_placement placement, const struct who_starved *subject,
			 struct who_shortage *shortage)
{
	int events = 0;

	add_own(&placement, subject, /*pinned=*/true, 0, &events);
	who_placement__start_list(&placement);
	*shortage = add_own(&placement, subject, /*pinned=*/false, 0, &events);
	return events;
}

static void measure_rotations(struct who_room *room, struct who_placement placement,
			      const struct who_starved *subject)
{
	int pinned = 0, sum = 0, rotations = 0;

	add_own(&placement, subject, /*pinned=*/true, 0, &pinned);
	who_placement__start_list(&placement);
	for (size_t first = 0; first < subject->nr_own && rotations < MAX_ROTATIONS; first++) {
		struct who_placement tried = placement;
		int on = 0;

		if (subject->own[first]->info.pinned)
			continue;
		add_own(&tried, subject, /*pinned=*/false, first, &on);
		room->fewest_on = rotations++ ? min(room->fewest_on, on) : on;
		sum += on;
	}
	room->mean_on = rotations ? (double)sum / rotations : 0;
}

/* What our groups get if nobody else is there. This needs no snapshot of others. */
struct who_room who__measure_room(const struct who_resources *pmu,
				  const struct who_starved *subject)
{
	struct who_placement placement = { .pmu_type = pmu->type };
	const struct who_event *member;
	struct who_event watchdog;
	struct who_room room = {};
	u64 usable = 0;

	for (size_t i = 0; i < subject->nr_own; i++) {
		who_placement__for_each_member(&placement, subject->own[i], member) {
			usable |= member->info.counters_usable;
			room.events++;
		}
	}
	room.counters = hweight64(usable);
	room.described = usable;
	room.fit_without_watchdog = count_fitting(placement, subject, &room.shortage);

	if (who_starved__watchdog(subject, pmu, &watchdog))
		who_placement__add_group(&placement, &watchdog);
	room.fit = count_fitting(placement, subject, &room.shortage);
	measure_rotations(&room, placement, subject);
	return room;
}

/* Returns false without memory. */
static bool gather(struct crowd *crowd, const struct who_snapshot *snapshot, bool with_visitors)
{
	const bool on_task = who_info__has_target(&crowd->subject->leader->info);
	struct who_queue queue;
	const int err = who_queue__find(&queue, snapshot, crowd->pmu, crowd->subject,
					with_visitors);

	crowd->rank = who_event__rank(crowd->subject->leader);
	crowd->others = err ? NULL : calloc(queue.nr + 1, sizeof(*crowd->others));
	crowd->nr = 0;
	if (crowd->others && who_starved__watchdog(crowd->subject, crowd->pmu, &crowd->watchdog)) {
		crowd->others[crowd->nr++] = (struct who_contender) {
			.leader = &crowd->watchdog, .rank = WHO_RANK__CPU_PINNED, .resident = true,
		};
	}
	for (size_t i = 0; crowd->others && i < queue.nr; i++) {
		const struct who_event *leader = queue.contenders[i].leader;

		if (!who_event__has_same_opener(leader, crowd->subject->leader) ||
		    who_info__has_target(&leader->info) != on_task)
			crowd->others[crowd->nr++] = queue.contenders[i];
	}
	free(queue.contenders);
	return crowd->others;
}

/* Two tasks are never there together. */
static bool is_present(const struct who_contender *group, u64 visitor)
{
	return !group->named && (group->resident || group->visitor == visitor);
}

/*
 * Fill the PMU with the others that are present, as far as those of @last_rank.
 * Returns what one that takes turns with the subject lacks, if any does.
 */
static struct who_shortage add_others(const struct crowd *crowd, struct who_placement *placement,
				      enum who_rank last_rank, u64 visitor)
{
	struct who_shortage shortage = {};
	const struct who_contender *group;

	*placement = (struct who_placement) { .pmu_type = crowd->pmu->type };
	crowd__for_each(crowd, group) {
		if (!is_present(group, visitor) || group->rank > last_rank ||
		    (group->rank == crowd->rank && !group->leader->info.pinned))
			continue;
		who_placement__add_what_fits(placement, group->leader);
		placement->exclusive |=
			group->leader->info.exclusive && group->rank != WHO_RANK__ELSEWHERE;
	}
	crowd__for_each(crowd, group) {
		if (is_present(group, visitor) && group->rank <= last_rank && !shortage.cause &&
		    group->rank == crowd->rank && !group->leader->info.pinned)
			shortage = who_placement__add_list_group(placement, group->leader);
	}
	/* It is not the subject that wants to be alone. */
	if (shortage.cause == WHO_CAUSE__NOT_ALONE)
		shortage.cause = WHO_CAUSE__EXCLUSIVE;
	return shortage;
}

static struct who_shortage find_shortage(const struct crowd *crowd, u64 visitor, int *fit)
{
	struct who_placement placement;
	struct who_shortage theirs = add_others(crowd, &placement, crowd->rank, visitor), ours;
	int events = 0;

	/* Our pinned groups had their counters first, but any order shows what is short. */
	ours = add_own(&placement, crowd->subject, /*pinned=*/true, 0, &events);
	if (!ours.cause)
		ours = add_own(&placement, crowd->subject, /*pinned=*/false, 0, &events);
	*fit = theirs.cause ? 0 : events;
	return theirs.cause ? theirs : ours;
}

/* Returns whether any is new. */
static bool name_culprits(const struct crowd *crowd, const struct who_shortage *shortage,
			  u64 visitor, struct who_diagnosis *diagnosis)
{
	const struct who_placement pmu = { .pmu_type = crowd->pmu->type };
	const struct who_event *member;
	struct who_contender *group;
	bool any = false;

	crowd__for_each(crowd, group) {
		const struct who_info *leader = &group->leader->info;
		const bool present = is_present(group, visitor);
		const bool is_peer = group->rank == crowd->rank;

		who_placement__for_each_member(&pmu, group->leader, member) {
			const struct who_pick pick = {
				.event = member,
				.role = leader->exclusive ? WHO_ROLE__EXCLUSIVE :
					is_peer ? WHO_ROLE__TURNS : WHO_ROLE__COUNTER,
				.possible = group->visitor ||
					    shortage->cause == WHO_CAUSE__TURNED_AWAY,
			};

			if (!present || !who_shortage__is_eased_by(shortage, member, is_peer))
				continue;
			any = true;
			group->named = true;
			if (!member->info.id)
				diagnosis->unseen_watchdog = true;
			else
				who_selection__add(&diagnosis->culprits, pick);
		}
	}
	return any;
}

/* With those who have been named gone, something else may be short. */
static void name_all(const struct crowd *crowd, u64 visitor, struct who_diagnosis *diagnosis)
{
	for (;;) {
		int fit;
		const struct who_shortage shortage = find_shortage(crowd, visitor, &fit);

		if (!name_culprits(crowd, &shortage, visitor, diagnosis))
			return;
		if (!diagnosis->shortage.cause)
			diagnosis->shortage = shortage;
	}
}

/* The residents and one visitor, whose groups are from @start to @end. */
static void name_visitor(const struct crowd *crowd, size_t nr_residents, size_t start, size_t end,
			 struct who_diagnosis *diagnosis)
{
	struct crowd visit = *crowd;

	visit.nr = nr_residents + end - start;
	for (size_t i = 0; i < visit.nr; i++) {
		if (i >= nr_residents)
			visit.others[i] = crowd->others[start + i - nr_residents];
		visit.others[i].named = false;
	}
	name_all(&visit, visit.others[nr_residents].visitor, diagnosis);
}

static bool names_a_process(const struct who_diagnosis *diagnosis)
{
	const struct who_pick *pick;

	who_selection__for_each(&diagnosis->culprits, pick) {
		if (!who_info__is_watchdog(&pick->event->root->info))
			return true;
	}
	return false;
}

static void name_described(struct crowd *crowd, const struct who_snapshot *snapshot,
			   const struct who_room *room, struct who_diagnosis *diagnosis)
{
	const struct who_shortage unknown = { .cause = WHO_CAUSE__TURNED_AWAY };

	/* Looking for all visitors takes longer, and is seldom needed. */
	for (int with_visitors = 0; with_visitors <= 1; with_visitors++) {
		size_t nr_residents = 0, end;

		if (names_a_process(diagnosis) || !gather(crowd, snapshot, with_visitors))
			return;
		while (nr_residents < crowd->nr && crowd->others[nr_residents].resident)
			nr_residents++;
		name_all(crowd, 0, diagnosis);
		if (!room->described)
			name_culprits(crowd, &unknown, 0, diagnosis);
		for (size_t start = nr_residents; start < crowd->nr; start = end) {
			for (end = start; end < crowd->nr &&
			     crowd->others[end].visitor == crowd->others[start].visitor;)
				end++;
			name_visitor(crowd, nr_residents, start, end, diagnosis);
		}
		free(crowd->others);
	}
}

/* For a subject that has run, and has lost time. @room is what it has when alone. */
struct who_diagnosis who__diagnose_shared(const struct who_snapshot *snapshot,
					  const struct who_resources *pmu,
					  const struct who_starved *subject,
					  const struct who_room *room)
{
	struct crowd crowd = { .pmu = pmu, .subject = subject };
	struct who_diagnosis diagnosis = {};

	if (subject->leader)
		name_described(&crowd, snapshot, room, &diagnosis);
	else
		who__name_undescribed(snapshot, pmu, subject, &diagnosis);

	diagnosis.others_named = names_a_process(&diagnosis);
	/* Which event found no counter is chance, when they take turns. */
	if (diagnosis.shortage.cause <= WHO_CAUSE__COUNTERS)
		diagnosis.shortage = (struct who_shortage) { .cause = WHO_CAUSE__TAKES_TURNS };
	if (diagnosis.undescribed)
		diagnosis.unseen_watchdog &= room->fit < room->fit_without_watchdog;
	who_selection__sort(&diagnosis.culprits);
	return diagnosis;
}

/* If no process is named, and the list is too long even without the watchdog, that is all. */
void who__blame_own_list(struct who_diagnosis *diagnosis, const struct who_room *room)
{
	if (diagnosis->others_named || room->fit_without_watchdog == room->events)
		return;
	who_selection__exit(&diagnosis->culprits);
	*diagnosis = (struct who_diagnosis) { .shortage.cause = WHO_CAUSE__OWN_LIST };
}

static bool each_fits_alone(const struct who_placement *placement, const struct who_event *leader)
{
	const struct who_event *member;

	who_placement__for_each_member(placement, leader, member) {
		struct who_placement tried = *placement;
		struct who_event alone = *member;

		alone.next_member = NULL;
		if (who_placement__add_list_group(&tried, &alone).cause)
			return false;
	}
	return true;
}

/* What room our groups could have on the subject's CPU, beside those who are there. */
struct who_prospects who__find_prospects(const struct who_snapshot *snapshot,
					 const struct who_resources *pmu,
					 const struct who_starved *subject)
{
	const bool on_task = who_info__has_target(&subject->leader->info);
	struct crowd crowd = { .pmu = pmu, .subject = subject };
	struct who_prospects prospects = {};
	struct who_placement placement;
	struct who_shortage shortage;

	if (!gather(&crowd, snapshot, /*with_visitors=*/false))
		return prospects;

	find_shortage(&crowd, 0, &prospects.fit_beside);
	add_others(&crowd, &placement, on_task ? WHO_RANK__TASK_PINNED : WHO_RANK__CPU_PINNED, 0);
	prospects.fit_pinned = count_fitting(placement, subject, &shortage);
	add_others(&crowd, &placement, crowd.rank - !subject->leader->info.pinned, 0);
	prospects.members_fit = each_fits_alone(&placement, subject->leader);
	free(crowd.others);
	return prospects;
}
