// SPDX-License-Identifier: GPL-2.0
/*
 * Explain the groups that ran for only a part of their time.
 *
 * perf's own choice of events often takes turns by itself, which is healthy. So our
 * events are first compared with what they would get alone, and other processes are
 * looked at only if they got clearly less, or if the user chose them.
 */
#include <stdint.h>
#include <stdlib.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "survey.h"
#include "text.h"

/* Of what a list would get alone: below these, others are looked for; or are known to be there. */
#define SUSPICIOUS		0.9
#define CERTAIN			0.7
#define CERTAIN_BY_TRIAL	0.5

/* Where the kernel keeps no record, less than this can come of reading at different times. */
#define MIN_UNRECORDED_LOSS	NSEC_PER_MSEC

/**
 * struct own_list - our flexible groups that take turns with each other
 * @node: in the list of those that have lost
 * @first: the first of them that has lost
 * @losses: a descriptor for each place where some group has
 * @room: what they have when they are alone
 * @fullness: what they got, as a fraction of that
 * @typed: the user chose one that has lost
 * @searched: other processes have to be looked at for it
 */
struct own_list {
	struct list_head node;
	struct who_group *first;
	struct list_head losses;
	struct who_room room;
	double fullness;
	bool typed;
	bool searched;
};

static bool in_list(const struct own_list *list, const struct who_group *group)
{
	return group->pmu == list->first->pmu && group->on_task == list->first->on_task &&
	       group->leader->cgrp == list->first->leader->cgrp && !group->leader->core.attr.pinned;
}

static int cpu_of(const struct who_group *group, int place)
{
	return group->on_task ? WHO_ANY_CPU :
				perf_cpu_map__cpu(group->leader->core.cpus, place).cpu;
}

static int place_of(const struct who_group *group, int cpu)
{
	return group->on_task ? 0 : perf_cpu_map__idx(group->leader->core.cpus,
						      (struct perf_cpu){ cpu });
}

static bool has_lost_anywhere(const struct who_group *group)
{
	for (int place = 0; place < group->nr_places; place++) {
		if (who_group__has_lost(group, place))
			return true;
	}
	return false;
}

static bool is_exact(const struct who_group *group)
{
	return !group->on_task || who_evsel__covers_every_cpu(group->hardware);
}

/* Keep the descriptors of one place that the kernel turned away, or must have. */
static void add_losses(struct who_survey *survey, struct own_list *list,
		       const struct who_group *group, int place)
{
	const int nr_cpus = group->on_task ? xyarray__max_x(group->leader->core.fd) : 1;
	const struct who_times times = group->recent[place];

	for (int idx = place; idx < place + nr_cpus; idx++) {
		struct who_loss *kept, loss = {
			.leader = group->leader, .pmu = group->pmu, .place = cpu_of(group, place),
			.cpu_idx = idx, .thread = group->worst_thread, .twin_fd = -1,
		};

		if (who_view__read_own(&survey->inquiry.view,
				       who_evsel__fd(group->leader, idx, loss.thread), &loss.info))
			who_info__init(&loss.info);
		if (loss.info.turned_away == WHO_INFO_NO_RECORD && idx == place &&
		    is_exact(group) && times.enabled - times.running >= MIN_UNRECORDED_LOSS)
			loss.info.turned_away_by = WHO_AWAY__DRIVER;

		kept = loss.info.turned_away_by ? memdup(&loss, sizeof(loss)) : NULL;
		if (kept)
			list_add_tail(&kept->node, &list->losses);
	}
}

static void find_losses(struct who_survey *survey, struct who_usage *usage, struct own_list *list,
			bool *listed)
{
	struct perf_cpu_map *done = NULL;
	const struct who_group *group;

	who_usage__for_each(usage, group) {
		if (!in_list(list, group))
			continue;
		listed[group - usage->groups] = true;
		for (int place = 0; place < group->nr_places; place++) {
			const struct perf_cpu cpu = { max(cpu_of(group, place), 0) };

			if (!who_group__has_lost(group, place))
				continue;
			list->typed |= group->hardware->typed.by_user;
			if (done && perf_cpu_map__has(done, cpu))
				continue;
			add_losses(survey, list, group, place);
			who__add_cpu(&done, cpu.cpu);
		}
	}
	perf_cpu_map__put(done);
}

/* The lists for a cgroup and for one within it take turns with each other. */
static bool takes_turns_with(const struct own_list *list, const struct who_group *group)
{
	struct evsel *first = list->first->leader, *other = group->leader;

	return in_list(list, group) ||
	       (other->cgrp != first->cgrp && !other->core.attr.pinned &&
		(who_survey__compete(first, other) || who_survey__compete(other, first)));
}

/*
 * How many events ran, on average, against how many would have alone. The groups are
 * read one after another, so only the shortest of their times is common to all.
 */
static double fullness_at(const struct who_survey *survey, const struct who_usage *usage,
			  const struct own_list *list, int cpu)
{
	const struct who_group *group;
	double running = 0, enabled = UINT64_MAX, expected;
	int unread = 0;

	who_usage__for_each(usage, group) {
		const int place = takes_turns_with(list, group) ? place_of(group, cpu) : -1;

		if (place < 0)
			continue;
		running += (double)group->nr_events * group->recent[place].running;
		if (!in_list(list, group))
			continue;
		/* One with an unsupported member cannot be read, but may have run all the time. */
		if (!group->recent[place].enabled)
			unread += group->nr_events;
		else
			enabled = min_t(double, enabled, group->recent[place].enabled);
	}
	/* A short run may see only the worst order. */
	expected = enabled > 4.0 * list->room.events * survey->pmu.rotation_ms * NSEC_PER_MSEC ?
		   list->room.mean_on : list->room.fewest_on;
	return expected > 0 ? (running / enabled + unread) / expected : 1;
}

static void weigh_list(struct who_survey *survey, const struct who_usage *usage,
		       struct own_list *list)
{
	const struct who_loss *loss = list_first_entry(&list->losses, struct who_loss, node);

	who_survey__set_pmu(survey, loss->pmu);
	list->room = who_survey__measure_room(survey, loss);
	list->fullness = 1;
	list_for_each_entry(loss, &list->losses, node)
		list->fullness = min(list->fullness, fullness_at(survey, usage, list, loss->place));
}

/* A task shares its time between the kinds of core, so their lists add up. */
static double whole_fullness(const struct own_list *list, const struct list_head *lists)
{
	const struct who_group *first = list->first;
	double sum = 0, elsewhere = (double)first->elsewhere / (first->recent->enabled ?: 1);
	const struct own_list *other;

	if (!first->on_task || !first->pmu->is_core)
		return list->fullness;
	list_for_each_entry(other, lists, node) {
		if (other != list && other->first->on_task && other->first->pmu->is_core)
			sum += other->fullness;
	}
	return list->fullness + max(sum, elsewhere);
}

static bool is_crowded_for_certain(const struct own_list *list, const struct list_head *lists)
{
	return list->room.counters &&
	       whole_fullness(list, lists) < (list->room.described ? CERTAIN : CERTAIN_BY_TRIAL);
}

static bool needs_search(const struct own_list *list, const struct list_head *lists)
{
	if (list->room.described)
		return list->typed || whole_fullness(list, lists) < SUSPICIOUS;
	/* All that could be found is suspects. */
	return is_crowded_for_certain(list, lists) ||
	       (list->typed && (list->room.fit == list->room.events || list->fullness < CERTAIN));
}

/* Fill in @lists. Returns whether other processes are to be looked at. */
bool who_survey__find_shares(struct who_survey *survey, struct who_usage *usage,
			     struct list_head *lists)
{
	bool *listed = who_usage__lowest_share(usage) < 100 ? zalloc(usage->nr) : NULL;
	struct who_group *group;
	struct own_list *list;
	bool search = false;

	if (!listed || !who_survey__start(survey))
		goto out;
	who_usage__for_each(usage, group)
		group->pmu = who_survey__pmu_of(group->hardware, 0, group->worst_thread);

	who_usage__for_each(usage, group) {
		if (listed[group - usage->groups] || !has_lost_anywhere(group))
			continue;
		list = zalloc(sizeof(*list));
		if (!list)
			break;
		list->first = group;
		INIT_LIST_HEAD(&list->losses);
		find_losses(survey, usage, list, listed);
		if (list_empty(&list->losses)) {
			free(list);
			continue;
		}
		weigh_list(survey, usage, list);
		list_add_tail(&list->node, lists);
	}

	list_for_each_entry(list, lists, node) {
		list->searched = needs_search(list, lists);
		if (list->searched)
			who_query__add(&survey->inquiry.query, "pmu_type", list->first->pmu->type);
		search |= list->searched;
	}
out:
	free(listed);
	return search;
}

struct hearing {
	const struct own_list *list;
	bool crowded;
	struct list_head cases;
};

static void file_diagnosis(struct who_survey *survey, struct hearing *hearing,
			   struct who_diagnosis diagnosis, int place)
{
	/* Otherwise there are others, who cannot be seen. */
	if (!hearing->crowded || survey->inquiry.view.snapshot.listed)
		who__blame_own_list(&diagnosis, &hearing->list->room);
	who_survey__merge_case(&hearing->cases, who_case__new(diagnosis, &survey->pmu), place);
}

static void diagnose(struct who_survey *survey, const struct who_loss *loss,
		     const struct who_starved *subject, void *data)
{
	struct hearing *hearing = data;

	who_info__debug("who: subject ", &loss->info);
	file_diagnosis(survey, hearing,
		       who__diagnose_shared(&survey->inquiry.view.snapshot, &survey->pmu, subject,
					    &hearing->list->room), loss->place);
}

/* Add the groups that have lost on the CPUs of @item, with what they got there. */
static void add_groups(struct who_case *item, const struct who_usage *usage,
		       const struct own_list *list)
{
	const struct who_group *group;

	item->share = (struct who_share) { .lowest = 100 };
	who_usage__for_each(usage, group) {
		struct who_times sum = {};

		for (int place = 0; in_list(list, group) && place < group->nr_places; place++) {
			const struct perf_cpu cpu = { cpu_of(group, place) };

			if (!who_group__has_lost(group, place) ||
			    (item->cpus && !perf_cpu_map__has(item->cpus, cpu)))
				continue;
			sum.enabled += group->recent[place].enabled;
			sum.running += group->recent[place].running;
		}
		if (!sum.enabled)
			continue;
		who_case__add_group(item, group->leader);
		item->share.lowest = min(item->share.lowest, who_times__percent(sum));
		item->share.highest = max(item->share.highest, who_times__percent(sum));
	}
	item->share.known = true;
}

static bool is_worth_saying(const struct who_survey *survey, const struct hearing *hearing,
			    const struct who_diagnosis *diagnosis)
{
	if (diagnosis->others_named || (hearing->crowded && !survey->inquiry.view.snapshot.listed))
		return true;
	/* Otherwise it may just have been on other CPUs, once it had been turned away. */
	return hearing->list->typed &&
	       (is_exact(hearing->list->first) || diagnosis->culprits.nr ||
		diagnosis->unseen_watchdog || diagnosis->shortage.cause == WHO_CAUSE__OWN_LIST);
}

static void explain_list(struct who_survey *survey, const struct who_usage *usage,
			 const struct own_list *list, bool crowded)
{
	const struct who_diagnosis unsearched = {
		.shortage.cause = WHO_CAUSE__TAKES_TURNS,
		.unseen_watchdog = list->room.fit < list->room.fit_without_watchdog,
	};
	struct hearing hearing = { .list = list, .crowded = crowded };
	const struct who_loss *loss;
	struct who_case *item, *tmp;

	INIT_LIST_HEAD(&hearing.cases);
	who_survey__set_pmu(survey, list->first->pmu);
	list_for_each_entry(loss, &list->losses, node) {
		if (list->searched)
			who_survey__visit(survey, loss, NULL, /*with_own=*/true, diagnose,
					  &hearing);
		else
			file_diagnosis(survey, &hearing, unsearched, loss->place);
	}

	list_for_each_entry_safe(item, tmp, &hearing.cases, node) {
		const bool own_list = item->diagnosis.shortage.cause == WHO_CAUSE__OWN_LIST;

		add_groups(item, usage, list);
		item->room = list->room;
		item->share.crowded = list->fullness < SUSPICIOUS;
		item->silent = !is_worth_saying(survey, &hearing, &item->diagnosis);
		item->share.on_some_cpus = !is_exact(list->first);
		item->partial = !own_list && item->cpus &&
				!perf_cpu_map__equal(item->cpus, list->first->leader->core.cpus);
		if (who_inquiry__file(&survey->inquiry, item) && !item->silent && !own_list)
			who_survey__find_remedies(survey, item, &list->losses, /*leader=*/NULL);
	}
}

/* Frees @lists. */
void who_survey__explain_shares(struct who_survey *survey, struct who_usage *usage,
				struct list_head *lists)
{
	struct own_list *list, *tmp;

	list_for_each_entry(list, lists, node) {
		explain_list(survey, usage, list,
			     list->searched && is_crowded_for_certain(list, lists) &&
			     is_exact(list->first));
	}
	list_for_each_entry_safe(list, tmp, lists, node) {
		who_losses__free(&list->losses);
		free(list);
	}
}
