// SPDX-License-Identifier: GPL-2.0
/* Make subjects for the rules out of our own open groups. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "cgroup.h"
#include "cpumap.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "process.h"

/* Not before some group has something to look into, so that a healthy run opens no file. */
bool who_survey__start(struct who_survey *survey)
{
	survey->started = survey->started || !who_inquiry__init(&survey->inquiry);
	return survey->started;
}

/* For one that has been started. */
void who_survey__exit(struct who_survey *survey)
{
	who_inquiry__exit(&survey->inquiry);
	intlist__delete(survey->running);
	free(survey->by_fd);
}

void who_survey__set_pmu(struct who_survey *survey, const struct perf_pmu *pmu)
{
	if (survey->pmu.name == pmu->name)
		return;
	who_resources__read(&survey->pmu, pmu);
	survey->watchdog_counters = who__watchdog_counters(pmu);
}

/* The CPU PMU may have passed a precise event on to another. */
const struct perf_pmu *who_survey__pmu_of(const struct evsel *hardware, int cpu_idx, int thread)
{
	struct who_info info;

	if (!hardware->core.attr.precise_ip ||
	    !who_info__read_own(&info, who_evsel__fd(hardware, cpu_idx, thread)) ||
	    info.pmu_type == WHO_INFO_NO_PMU)
		return hardware->pmu;
	return perf_pmus__find_by_type(info.pmu_type) ?: hardware->pmu;
}

static bool contains_cgroup(const struct cgroup *outer, const struct cgroup *inner)
{
	return !outer || outer == inner ||
	       (inner && who_cgroup__contains(outer->name, inner->name));
}

/* Whether @other leads a group of ours that wants the PMU whenever that of @leader does. */
bool who_survey__compete(const struct evsel *leader, struct evsel *other)
{
	const struct evsel *hardware;

	if (!evsel__is_group_leader(other) || !other->supported ||
	    !contains_cgroup(other->cgrp, leader->cgrp))
		return false;
	hardware = who_evsel__hardware_member(other);
	return hardware && other->opened_on_task == leader->opened_on_task &&
	       hardware->pmu == who_evsel__hardware_member((struct evsel *)leader)->pmu;
}

/* Where the group was turned away or, if the kernel does not say, may have been. */
static struct perf_cpu_map *cpus_of(const struct who_loss *loss)
{
	if (loss->place != WHO_ANY_CPU)
		return perf_cpu_map__new_int(loss->place);
	if (loss->info.turned_away_cpus)
		return perf_cpu_map__new(loss->info.turned_away_cpus);
	return loss->info.cpu >= 0 ? perf_cpu_map__new_int(loss->info.cpu) : cpu_map__online();
}

static bool has_cgroup_events(const struct who_snapshot *snapshot, int cpu)
{
	const struct who_event *leader = who_snapshot__on_cpu(snapshot, cpu);

	while (leader && !leader->info.cgroup_id)
		leader = leader->next_here;
	return leader;
}

static struct intlist *cgroups_of(const struct who_loss *loss, bool is_workload)
{
	if (loss->leader && loss->leader->cgrp)
		return who__cgroups_above(loss->leader->cgrp->name);
	if (loss->info.target > 0)
		return who__cgroups_of_task(loss->info.target);
	/* It has gone, but it started out where we are. */
	return is_workload ? who__cgroups_of_task(getpid()) : NULL;
}

static void index_own_events(struct who_survey *survey)
{
	const struct who_snapshot *snapshot = &survey->inquiry.view.snapshot;
	const struct who_event *event;

	who_snapshot__for_each(snapshot, event)
		survey->nr_fds = max(survey->nr_fds, event->own_fd + 1);
	survey->by_fd = calloc(survey->nr_fds + 1, sizeof(*survey->by_fd));
	who_snapshot__for_each(snapshot, event) {
		if (survey->by_fd && event->own_fd >= 0)
			survey->by_fd[event->own_fd] = event;
	}
}

/* Returns NULL until the events have been collected. */
const struct who_event *who_survey__find_own(struct who_survey *survey, int fd)
{
	if (!survey->by_fd && survey->inquiry.collected)
		index_own_events(survey);
	return survey->by_fd && fd >= 0 && fd < survey->nr_fds ? survey->by_fd[fd] : NULL;
}

/* Fill in the groups of our command that are where the subject is. */
static void find_own_groups(struct who_survey *survey, const struct who_loss *loss,
			    struct who_starved *subject, int cpu)
{
	struct evsel *evsel;

	subject->nr_own = 0;
	evlist__for_each_entry(survey->evlist, evsel) {
		const int idx = perf_cpu_map__has_any_cpu(evsel->core.cpus) ? 0 :
			perf_cpu_map__idx(evsel->core.cpus, (struct perf_cpu){ cpu });
		const struct who_event *event;

		if (idx < 0 || !who_survey__compete(loss->leader, evsel))
			continue;
		event = who_survey__find_own(survey, who_evsel__fd(evsel, idx, loss->thread));
		if (event)
			subject->own[subject->nr_own++] = event;
	}
}

/* Call @fn with a subject for each of @cpus or, if that is NULL, for each CPU of @loss. */
void who_survey__visit(struct who_survey *survey, const struct who_loss *loss,
		       struct perf_cpu_map *cpus, bool with_own, who_subject_fn fn, void *data)
{
	const struct who_snapshot *snapshot = &survey->inquiry.view.snapshot;
	const bool is_workload = loss->leader && loss->leader->opened_on_task &&
				 evlist__workload_pid(survey->evlist) > 0;
	const bool has_domains = survey->pmu.domain_cpus;
	struct who_starved subject = {
		.leader = who_snapshot__find(snapshot, loss->info.id),
		.turned_away_by = loss->info.turned_away_by,
		.recorded = loss->info.turned_away != WHO_INFO_NO_RECORD,
		.cpu_uncertain = loss->place == WHO_ANY_CPU && !loss->info.turned_away_cpus,
		.lacks_aux_buffer = loss->leader && who_evsel__tracer_without_buffer(loss->leader),
		.forked_by = is_workload ? getpid() : 0,
		.watchdog_counters = snapshot->listed ? 0 : survey->watchdog_counters,
		.own = with_own ? calloc(evlist__nr_entries(survey->evlist), sizeof(void *)) : NULL,
	};
	struct perf_cpu cpu;
	unsigned int idx;

	if (loss->leader ? loss->leader->core.attr.pinned : loss->info.pinned)
		subject.turned_away_by |= WHO_AWAY__FIRST;
	cpus = cpus ? perf_cpu_map__get(cpus) : cpus_of(loss);

	perf_cpu_map__for_each_cpu_skip_any(cpu, idx, cpus) {
		/* An uncore driver may have moved the event to another CPU of its device. */
		subject.cpu = has_domains && loss->info.cpu >= 0 ? loss->info.cpu : cpu.cpu;
		if (!subject.cgroups && has_cgroup_events(snapshot, subject.cpu))
			subject.cgroups = cgroups_of(loss, is_workload);
		if (subject.leader && loss->place != WHO_ANY_CPU && !has_domains) {
			survey->running = survey->running ?: who__find_running(snapshot);
			subject.running =
				who__running_on(survey->running, subject.cpu, loss->info.cgroup_id);
		}
		if (subject.own && subject.leader)
			find_own_groups(survey, loss, &subject, cpu.cpu);
		fn(survey, loss, &subject, data);
		intlist__delete(subject.running);
		if (!subject.leader)
			break;
	}
	intlist__delete(subject.cgroups);
	perf_cpu_map__put(cpus);
	free(subject.own);
}

/* Add @item, which may be NULL, to those of the same groups on other CPUs and threads. */
void who_survey__merge_case(struct list_head *cases, struct who_case *item, int place)
{
	const struct who_pick *pick;
	struct who_case *other;

	if (!item)
		return;
	item->cpus = place == WHO_ANY_CPU ? NULL : perf_cpu_map__new_int(place);

	list_for_each_entry(other, cases, node) {
		if (!who_case__has_same_cause(item, other))
			continue;
		who_selection__for_each(&item->diagnosis.culprits, pick)
			who_selection__add(&other->diagnosis.culprits, *pick);
		other->diagnosis.unseen_watchdog |= item->diagnosis.unseen_watchdog;
		other->diagnosis.others_named |= item->diagnosis.others_named;
		perf_cpu_map__merge(&other->cpus, item->cpus);
		who_case__absorb(other, item);
		return;
	}
	list_add_tail(&item->node, cases);
}

void who_losses__free(struct list_head *losses)
{
	struct who_loss *loss, *tmp;

	list_for_each_entry_safe(loss, tmp, losses, node) {
		if (loss->twin_fd >= 0)
			close(loss->twin_fd);
		free(loss);
	}
	INIT_LIST_HEAD(losses);
}

/*
 * Explain the groups of @evlist that have lost time in @usage and, @with_gaps, those
 * that have had none. They must still be open.
 */
void who_report__add_losses(struct who_report *report, struct evlist *evlist,
			    struct who_usage *usage, bool with_gaps)
{
	struct who_survey survey = { .report = report, .evlist = evlist };
	bool worth_a_search = false;
	LIST_HEAD(losses);
	LIST_HEAD(lists);

	if (with_gaps)
		worth_a_search = who_survey__find_losses(&survey, &losses);
	worth_a_search |= who_survey__find_shares(&survey, usage, &lists);
	if (!survey.started)
		return;

	if (worth_a_search)
		who_inquiry__collect(&survey.inquiry);
	who_survey__explain_losses(&survey, &losses);
	who_survey__explain_shares(&survey, usage, &lists);
	who_inquiry__report(&survey.inquiry, report, BUFSIZ);
	who_survey__exit(&survey);
}
