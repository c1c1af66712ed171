// SPDX-License-Identifier: GPL-2.0
/* Find what would give our groups their time without stopping anybody. */
#include <limits.h>
#include <stdlib.h>
#include <linux/compiler.h>
#include <perf/cpumap.h>

#include "command.h"
#include "cpumap.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "survey.h"
#include "who.h"

const char * __weak arch_who__stand_in(const struct who_resources *pmu __maybe_unused)
{
	return NULL;
}

static void take_worst(struct who_survey *survey, const struct who_loss *loss __maybe_unused,
		       const struct who_starved *subject, void *data)
{
	struct who_prospects *worst = data, here;

	if (!subject->leader || !subject->nr_own)
		return;
	here = who__find_prospects(&survey->inquiry.view.snapshot, &survey->pmu, subject);
	worst->fit_beside = min(worst->fit_beside, here.fit_beside);
	worst->fit_pinned = min(worst->fit_pinned, here.fit_pinned);
	worst->members_fit &= here.members_fit;
}

/* A task can move, and a pinned group that fails on any CPU stays off for good. */
static void try_other_cpu(struct who_survey *survey, const struct who_loss *loss,
			  const struct who_starved *subject, void *data)
{
	struct who_prospects here = { INT_MAX, INT_MAX, true };
	struct who_remedies *remedies = data;

	take_worst(survey, loss, subject, &here);
	if (here.fit_beside == remedies->events && remedies->free_cpu < 0 &&
	    survey->inquiry.view.snapshot.listed)
		remedies->free_cpu = subject->cpu;
	if (who__may_run_on(loss->info.target, subject->cpu))
		remedies->prospects.fit_pinned =
			min(remedies->prospects.fit_pinned, here.fit_pinned);
}

static void try_other_cpus(struct who_survey *survey, const struct who_loss *loss,
			   struct who_remedies *remedies)
{
	struct perf_cpu_map *online = cpu_map__online();
	struct perf_cpu_map *cpus = loss->pmu->is_core && loss->pmu->cpus ?
		perf_cpu_map__intersect(online, loss->pmu->cpus) : perf_cpu_map__get(online);

	who_survey__visit(survey, loss, cpus, /*with_own=*/true, try_other_cpu, remedies);
	perf_cpu_map__put(cpus);
	perf_cpu_map__put(online);
}

static char *pinned_command(struct who_survey *survey, const struct who_loss *loss)
{
	struct who_command *command = who_command__new();
	struct evsel *evsel;

	evlist__for_each_entry(survey->evlist, evsel) {
		if (!who_survey__compete(loss->leader, evsel))
			continue;
		who_command__add_group_modifiers(command, evsel, "D");
		/* Its events would have room, but not each other's. */
		if (evsel->weak_group || evsel->core.attr.exclusive)
			who_command__spoil(command);
	}
	return who_command__finish(command);
}

static char *split_command(struct evsel *leader)
{
	struct who_command *command = who_command__new();
	struct evsel *member;

	for_each_group_evsel(member, leader) {
		who_command__ungroup(command, member);
		if (member->sample_read)
			who_command__spoil(command);
	}
	return who_command__finish(command);
}

static char *stand_in_command(const struct who_loss *loss, const char *name)
{
	const struct evsel *hardware = who_evsel__hardware_member(loss->leader);
	struct who_command *command = who_command__new();

	who_command__drop_modifiers(command, hardware, "pP");
	if (hardware->pmu == loss->pmu)
		who_command__rename(command, hardware, name);
	return who_command__finish(command);
}

static bool can_be_helped(const struct who_case *item)
{
	const enum who_cause cause = item->diagnosis.shortage.cause;

	return !item->pmu.traces && cause != WHO_CAUSE__NOT_ALONE && cause != WHO_CAUSE__BEHIND &&
	       cause != WHO_CAUSE__NO_AUX_BUFFER;
}

/* Those who cannot be seen may be pinned. They are, if a CPU-wide group gets nothing. */
static void allow_for_unseen(struct who_remedies *remedies, const struct who_case *item,
			     const struct who_loss *loss, const struct who_room *room)
{
	remedies->assumes_unpinned = true;
	remedies->prospects.fit_beside = 0;
	remedies->prospects.fit_pinned = min(remedies->prospects.fit_pinned, room->fit);
	if (!item->share.known && loss->place != WHO_ANY_CPU)
		remedies->prospects.fit_pinned = 0;
	/* All that is known to be short is what the watchdog leaves. */
	remedies->prospects.members_fit &= room->fit < room->fit_without_watchdog;
}

/* Of @losses, those of @leader are about @item; or all, if that is NULL. */
void who_survey__find_remedies(struct who_survey *survey, struct who_case *item,
			       const struct list_head *losses, const struct evsel *leader)
{
	const struct who_diagnosis *diagnosis = &item->diagnosis;
	struct who_remedies *remedies = &item->remedies;
	const struct who_loss *loss, *first = NULL;
	struct who_room room;

	*remedies = (struct who_remedies) {
		.prospects = { INT_MAX, INT_MAX, true },
		.free_cpu = -1,
	};
	list_for_each_entry(loss, losses, node) {
		if ((leader && loss->leader != leader) || evsel__is_bpf(loss->leader) ||
		    !can_be_helped(item) ||
		    (item->cpus &&
		     !perf_cpu_map__has(item->cpus, (struct perf_cpu){ loss->place })))
			continue;
		first = first ?: loss;
		who_survey__visit(survey, loss, NULL, true, take_worst, &remedies->prospects);
	}
	if (!first)
		return;

	room = item->share.known ? item->room : who_survey__measure_room(survey, first);
	remedies->events = room.events;
	if (first->place == WHO_ANY_CPU && room.described)
		try_other_cpus(survey, first, remedies);
	if (!room.described || (!survey->inquiry.view.snapshot.listed && !diagnosis->culprits.nr))
		allow_for_unseen(remedies, item, first, &room);
	else if (!diagnosis->culprits.nr && !diagnosis->unseen_watchdog)
		remedies->events = 0;
	if (first->leader->core.attr.pinned || (!room.described && !room.counters))
		remedies->prospects.fit_pinned = 0;
	if (!remedies->events)
		return;

	if (remedies->prospects.fit_pinned == remedies->events)
		remedies->pinned = pinned_command(survey, first);
	remedies->splits = remedies->prospects.members_fit && !item->share.known &&
			   first->leader->core.nr_members > 1;
	if (remedies->splits)
		remedies->split = split_command(first->leader);
	remedies->stand_in_event = arch_who__stand_in(&item->pmu);
	if (remedies->stand_in_event)
		remedies->stand_in = stand_in_command(first, remedies->stand_in_event);
}
