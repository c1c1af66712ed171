// SPDX-License-Identifier: GPL-2.0
/*
 * Make subjects of the groups that were open and got no time.
 *
 * Most such groups were never turned away: they are for an idle task or cgroup, or
 * for CPUs that the task did not visit. Their own fdinfo says so, and then nothing
 * else is looked at.
 */
#include <stdlib.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "cgroup.h"
#include "counts.h"
#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "report.h"
#include "text.h"
#include "who.h"

#define ANY_CPU	(-1)

/* One descriptor of a group that got no time, and was or may have been turned away. */
struct loss {
	struct list_head node;
	struct evsel *leader;
	const struct perf_pmu *pmu;
	/* Of its leader. Where the kernel keeps no record, that has been made up for. */
	struct who_info info;
	/* For a CPU-wide group, its CPU. */
	int place;
	/* An event that stands in for one of BPF's, or -1. */
	int twin_fd;
};

struct survey {
	struct who_inquiry inquiry;
	bool started;
	struct who_report *report;
	struct list_head losses;
	/* Each PMU and place where an event of ours did run. */
	struct intlist *ran;
	/* From who__find_running(), once that is needed. */
	struct intlist *running;
};

/* Not before some group has nothing to show, so that a healthy run opens no file. */
static bool start_inquiry(struct survey *survey)
{
	survey->started = survey->started || !who_inquiry__init(&survey->inquiry);
	return survey->started;
}

static unsigned long place_key(const struct perf_pmu *pmu, int place)
{
	return (unsigned long)pmu->type << 16 | (u16)place;
}

static bool needs_hardware(const struct evsel *evsel)
{
	const u32 type = evsel->core.attr.type;

	return evsel->supported && evsel->pmu && perf_pmu__kind(evsel->pmu) == PERF_PMU_KIND_PE &&
	       type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

/* The event that decides which PMU the group is scheduled on, or NULL if none does. */
static struct evsel *hardware_member(struct evsel *leader)
{
	struct evsel *member, *tracer = NULL;

	for_each_group_evsel(member, leader) {
		if (needs_hardware(member) && !member->pmu->auxtrace)
			return member;
		if (needs_hardware(member))
			tracer = member;
	}
	return tracer;
}

static const struct evsel *tracer_without_buffer(struct evsel *leader)
{
	struct evsel *member;

	if (evlist__mmap(leader->evlist) || evlist__overwrite_mmap(leader->evlist))
		return NULL;
	for_each_group_evsel(member, leader) {
		if (needs_hardware(member) && member->pmu->auxtrace)
			return member;
	}
	return NULL;
}

/* BPF follows a task with CPU-wide events. */
static bool follows_task(struct evsel *evsel)
{
	return evsel->opened_on_task ||
	       (evsel__is_bperf(evsel) && perf_thread_map__pid(evsel->core.threads, 0) != -1);
}

static int event_fd(const struct evsel *evsel, int cpu_idx, int thread)
{
	const int *fd = evsel->core.fd ? xyarray__entry(evsel->core.fd, cpu_idx, thread) : NULL;

	return fd ? *fd : -1;
}

/* The events behind a BPF counter count more than its target, and may be another perf's. */
static struct perf_counts_values read_counts(struct evsel *evsel, int cpu_idx, int thread)
{
	struct perf_counts_values counts = {};

	if (evsel__is_bpf(evsel))
		return *perf_counts(evsel->counts, cpu_idx, thread);
	perf_evsel__read(&evsel->core, cpu_idx, thread, &counts);
	return counts;
}

/* Without a record, time that passes says nothing if the task can be where the event is not. */
static bool covers_every_cpu(const struct evsel *evsel)
{
	struct perf_cpu_map *online = cpu_map__online();
	const bool all = (perf_cpu_map__has_any_cpu_or_is_empty(evsel->core.cpus) ||
			  perf_cpu_map__is_subset(evsel->core.cpus, online)) &&
			 (!evsel->pmu->is_core || perf_pmus__num_core_pmus() == 1);

	perf_cpu_map__put(online);
	return all;
}

/* A pinned event that has lost reads as an empty file. Any other finds the buffer too small. */
static bool has_failed(const struct evsel *leader, int fd)
{
	char byte;

	return leader->core.attr.pinned && !read(fd, &byte, 1);
}

/* Such a group was turned away for certain, although the kernel keeps no record. */
static bool must_have_lost(const struct loss *loss, const struct evsel *hardware, int fd,
			   bool waited)
{
	if (hardware->pmu->auxtrace)
		return false;
	return has_failed(loss->leader, fd) ||
	       (waited && (loss->place != ANY_CPU || covers_every_cpu(hardware)));
}

/* Fill in @loss for one descriptor. Returns false if that turns out to have run. */
static bool read_record(struct survey *survey, struct loss *loss, const struct evsel *hardware,
			int cpu_idx, int thread, bool waited)
{
	const int fd = event_fd(loss->leader, cpu_idx, thread);
	struct who_view *view = &survey->inquiry.view;
	struct who_info member;

	if (evsel__is_bpf(loss->leader) || who_view__read_own(view, fd, &loss->info))
		who_info__init(&loss->info);
	if (loss->info.total_time_running && !has_failed(loss->leader, fd))
		return false;

	if (loss->info.turned_away == WHO_INFO_NO_RECORD) {
		if (must_have_lost(loss, hardware, fd, waited || loss->info.total_time_enabled))
			loss->info.turned_away_by = WHO_AWAY__DRIVER;
		else
			survey->report->has_unexplained = true;
	}

	/* The CPU PMU may have passed the event on to another. */
	if (loss->info.turned_away_by && hardware->core.attr.precise_ip &&
	    !who_view__read_own(view, event_fd(hardware, cpu_idx, thread), &member) &&
	    member.pmu_type != WHO_INFO_NO_PMU)
		loss->pmu = perf_pmus__find_by_type(member.pmu_type) ?: loss->pmu;
	return true;
}

static void free_losses(struct list_head *losses)
{
	struct loss *loss, *tmp;

	list_for_each_entry_safe(loss, tmp, losses, node) {
		if (loss->twin_fd >= 0)
			close(loss->twin_fd);
		free(loss);
	}
	INIT_LIST_HEAD(losses);
}

static int nr_threads(struct evsel *leader)
{
	return xyarray__max_y(evsel__is_bpf(leader) ? leader->counts->values : leader->core.fd);
}

static bool has_counted(struct evsel *leader, int first_cpu, int nr_cpus)
{
	const int threads = nr_threads(leader);

	for (int i = 0; i < nr_cpus * threads; i++) {
		const struct perf_counts_values counts =
			read_counts(leader, first_cpu + i / threads, i % threads);

		if (counts.val || counts.run)
			return true;
	}
	return false;
}

/* A group has lost in one place only if none of the descriptors of those CPUs has run. */
static void survey_place(struct survey *survey, struct evsel *leader, const struct evsel *hardware,
			 int first_cpu, int nr_cpus, int place)
{
	const struct perf_event_attr *attr = &leader->core.attr;
	const bool has_times = attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	const int threads = nr_threads(leader);
	bool ran = has_counted(leader, first_cpu, nr_cpus);
	LIST_HEAD(losses);

	for (int i = 0; i < nr_cpus * threads && !ran && start_inquiry(survey); i++) {
		const int cpu_idx = first_cpu + i / threads, thread = i % threads;
		const bool waited = read_counts(leader, cpu_idx, thread).ena;
		struct loss loss = {
			.leader = leader, .pmu = hardware->pmu, .place = place, .twin_fd = -1,
		};
		struct loss *kept;

		/* What is turned away gathers enabled time, unless it is pinned. */
		if (has_times && !waited && !attr->pinned)
			continue;
		ran = !read_record(survey, &loss, hardware, cpu_idx, thread, waited);
		kept = loss.info.turned_away_by ? memdup(&loss, sizeof(loss)) : NULL;
		if (kept)
			list_add_tail(&kept->node, &losses);
	}

	if (ran) {
		intlist__add(survey->ran, place_key(hardware->pmu, place));
		free_losses(&losses);
	}
	list_splice_tail(&losses, &survey->losses);
}

static void survey_group(struct survey *survey, struct evsel *leader)
{
	const struct evsel *hardware = hardware_member(leader);
	int nr_cpus;

	if (!hardware || !leader->supported || !(evsel__is_bpf(leader) || leader->core.fd))
		return;

	nr_cpus = xyarray__max_x(evsel__is_bpf(leader) ? leader->counts->values : leader->core.fd);
	/* A task is on one CPU at a time, so its events on the others never run. */
	if (follows_task(leader)) {
		survey_place(survey, leader, hardware, 0, nr_cpus, ANY_CPU);
		return;
	}
	for (int idx = 0; idx < nr_cpus; idx++) {
		survey_place(survey, leader, hardware, idx, 1,
			     perf_cpu_map__cpu(leader->core.cpus, idx).cpu);
	}
}

static int count_events_on(struct evlist *evlist, const struct perf_pmu *pmu)
{
	const struct evsel *evsel;
	int nr = 0;

	evlist__for_each_entry(evlist, evsel)
		nr += evsel->supported && evsel->pmu == pmu;
	return nr;
}

/* Not if our own events are too many for the PMU, and its turn had not come. */
static bool is_worth_a_search(const struct loss *loss, const struct who_resources *pmu,
			      int own_events)
{
	return !tracer_without_buffer(loss->leader) &&
	       (loss->info.turned_away_by & WHO_AWAY__FIRST || loss->leader->core.attr.pinned ||
		own_events <= pmu->counters);
}

/* BPF's events may belong to another perf. One like them shows what they need. */
static void open_twin(struct survey *survey, struct loss *loss)
{
	struct perf_event_attr attr = loss->leader->core.attr;
	struct who_info info;

	attr.disabled = 1;
	loss->twin_fd = sys_perf_event_open(&attr, /*pid=*/-1, max(loss->place, 0),
					    /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC);
	if (!who_view__read_own(&survey->inquiry.view, loss->twin_fd, &info))
		loss->info.id = info.id;
}

/* Returns whether other processes are to be looked at. */
static bool prepare_losses(struct survey *survey)
{
	struct who_resources pmu = { .type = WHO_INFO_NO_PMU };
	bool worth_it = false;
	int own_events = 0;
	struct loss *loss;

	list_for_each_entry(loss, &survey->losses, node) {
		survey->report->has_cut_short |=
			loss->info.total_time_running || loss->info.detail != WHO_DETAIL__FULL;
		/* Some event of ours was the first in the queue, and it did not run either. */
		if (loss->info.turned_away == WHO_INFO_NO_RECORD &&
		    !intlist__has_entry(survey->ran,
					place_key(hardware_member(loss->leader)->pmu, loss->place)))
			loss->info.turned_away_by |= WHO_AWAY__FIRST;
		if (evsel__is_bpf(loss->leader))
			open_twin(survey, loss);
		who_info__debug("who: subject ", &loss->info);

		if (pmu.type != loss->pmu->type) {
			who_resources__read(&pmu, loss->pmu);
			own_events = count_events_on(loss->leader->evlist, loss->pmu);
		}
		worth_it |= is_worth_a_search(loss, &pmu, own_events);
	}
	return worth_it;
}

/* Where the group was turned away or, if the kernel does not say, may have been. */
static struct perf_cpu_map *cpus_of(const struct loss *loss)
{
	if (loss->place != ANY_CPU)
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

static struct intlist *cgroups_of(const struct loss *loss, bool is_workload)
{
	if (loss->leader->cgrp)
		return who__cgroups_above(loss->leader->cgrp->name);
	if (loss->info.target > 0)
		return who__cgroups_of_task(loss->info.target);
	/* It has gone, but it started out where we are. */
	return is_workload ? who__cgroups_of_task(getpid()) : NULL;
}

/* Add @item, which may be NULL, to those of the same group on other CPUs and threads. */
static void merge_case(struct list_head *cases, struct who_case *item, int place)
{
	const struct who_pick *pick;
	struct who_case *other;

	if (!item)
		return;
	item->cpus = place == ANY_CPU ? NULL : perf_cpu_map__new_int(place);

	list_for_each_entry(other, cases, node) {
		if (!who_case__has_same_cause(item, other))
			continue;
		who_selection__for_each(&item->diagnosis.culprits, pick)
			who_selection__add(&other->diagnosis.culprits, *pick);
		other->diagnosis.unseen_watchdog |= item->diagnosis.unseen_watchdog;
		perf_cpu_map__merge(&other->cpus, item->cpus);
		who_case__delete(item);
		return;
	}
	list_add_tail(&item->node, cases);
}

static void diagnose_loss(struct survey *survey, const struct loss *loss,
			  const struct who_resources *pmu, u64 watchdog_counters,
			  struct list_head *cases)
{
	const struct who_snapshot *snapshot = &survey->inquiry.view.snapshot;
	const bool is_workload =
		loss->leader->opened_on_task && evlist__workload_pid(loss->leader->evlist) > 0;
	struct who_starved subject = {
		.leader = who_snapshot__find(snapshot, loss->info.id),
		.turned_away_by = loss->info.turned_away_by,
		.recorded = loss->info.turned_away != WHO_INFO_NO_RECORD,
		.cpu_uncertain = loss->place == ANY_CPU && !loss->info.turned_away_cpus,
		.lacks_aux_buffer = tracer_without_buffer(loss->leader),
		.forked_by = is_workload ? getpid() : 0,
		.watchdog_counters = watchdog_counters,
	};
	struct perf_cpu_map *cpus = cpus_of(loss);
	struct who_diagnosis diagnosis;
	struct perf_cpu cpu;
	unsigned int idx;

	if (loss->leader->core.attr.pinned)
		subject.turned_away_by |= WHO_AWAY__FIRST;

	perf_cpu_map__for_each_cpu_skip_any(cpu, idx, cpus) {
		/* An uncore driver may have moved the event to another CPU of its device. */
		subject.cpu = pmu->domain_cpus && loss->info.cpu >= 0 ? loss->info.cpu : cpu.cpu;
		if (!subject.cgroups && has_cgroup_events(snapshot, subject.cpu))
			subject.cgroups = cgroups_of(loss, is_workload);
		if (subject.leader && loss->place != ANY_CPU && !pmu->domain_cpus) {
			survey->running = survey->running ?: who__find_running(snapshot);
			subject.running =
				who__running_on(survey->running, subject.cpu, loss->info.cgroup_id);
		}
		diagnosis = who__diagnose_starved(snapshot, pmu, &subject);
		merge_case(cases, who_case__new(diagnosis, pmu), loss->place);
		intlist__delete(subject.running);
		if (!subject.leader)
			break;
	}
	intlist__delete(subject.cgroups);
	perf_cpu_map__put(cpus);
}

static void file_cases(struct survey *survey, struct evsel *leader, struct list_head *cases)
{
	struct who_case *item, *tmp;
	struct evsel *member;

	survey->report->has_unexplained |= list_empty(cases);
	list_for_each_entry_safe(item, tmp, cases, node) {
		item->partial = item->cpus && !perf_cpu_map__equal(item->cpus, leader->core.cpus);
		for_each_group_evsel(member, leader) {
			if (member->supported)
				who_case__add_evsel(item, member);
		}
		who_inquiry__file(&survey->inquiry, item);
	}
	INIT_LIST_HEAD(cases);
}

static void diagnose_losses(struct survey *survey)
{
	struct who_resources pmu = { .type = WHO_INFO_NO_PMU };
	const struct loss *loss;
	u64 watchdog_counters = 0;
	LIST_HEAD(cases);

	list_for_each_entry(loss, &survey->losses, node) {
		const struct evsel *tracer = tracer_without_buffer(loss->leader);
		const struct perf_pmu *in_question = tracer ? tracer->pmu : loss->pmu;

		if (pmu.type != in_question->type) {
			who_resources__read(&pmu, in_question);
			watchdog_counters = !survey->inquiry.collected ? 0 :
				who__unseen_watchdog_counters(&survey->inquiry.view, in_question);
		}
		if (tracer || survey->inquiry.collected)
			diagnose_loss(survey, loss, &pmu, watchdog_counters, &cases);
		if (list_is_last(&loss->node, &survey->losses) ||
		    list_next_entry(loss, node)->leader != loss->leader)
			file_cases(survey, loss->leader, &cases);
	}
}

/* Explain the groups that were kept from running. They must still be open. */
void who_report__add_losses(struct who_report *report, struct evlist *evlist)
{
	struct survey survey = { .report = report, .ran = intlist__new(NULL) };
	struct evsel *evsel;

	INIT_LIST_HEAD(&survey.losses);
	evlist__for_each_entry(evlist, evsel) {
		if (survey.ran && evsel__is_group_leader(evsel))
			survey_group(&survey, evsel);
	}
	if (survey.started) {
		if (prepare_losses(&survey))
			who_inquiry__collect(&survey.inquiry);
		diagnose_losses(&survey);
		who_inquiry__close(&survey.inquiry, report, BUFSIZ);
	}
	free_losses(&survey.losses);
	intlist__delete(survey.running);
	intlist__delete(survey.ran);
}

void who__warn_starved(struct evlist *evlist)
{
	struct who_report *report = quiet ? NULL : who_report__new();
	char *text;

	if (!report)
		return;
	who_report__add_losses(report, evlist);
	text = who_report__text(report, report->has_cut_short ? "Kept from running" : "No samples");
	if (text)
		ui__warning("%s", text);
	free(text);
	who_report__delete(report);
}
