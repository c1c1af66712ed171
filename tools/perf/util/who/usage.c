// SPDX-License-Identifier: GPL-2.0
/* Add up how long our own groups were enabled, and how long they ran. */
#include "usage.h"

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "counts.h"
#include "cpumap.h"
#include "evlist.h"
#include "evsel.h"
#include "info.h"
#include "pmu.h"
#include "pmus.h"

static bool needs_hardware(const struct evsel *evsel)
{
	const u32 type = evsel->core.attr.type;

	return evsel->supported && evsel->pmu && perf_pmu__kind(evsel->pmu) == PERF_PMU_KIND_PE &&
	       type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

/* The event that decides which PMU the group is scheduled on, or NULL if none does. */
struct evsel *who_evsel__hardware_member(struct evsel *leader)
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

const struct evsel *who_evsel__tracer_without_buffer(struct evsel *leader)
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
bool who_evsel__follows_task(struct evsel *evsel)
{
	return evsel->opened_on_task ||
	       (evsel__is_bperf(evsel) && perf_thread_map__pid(evsel->core.threads, 0) != -1);
}

/* Time that passes says nothing by itself if the task can be where the event is not. */
bool who_evsel__covers_every_cpu(const struct evsel *evsel)
{
	struct perf_cpu_map *online = cpu_map__online();
	const bool all = (perf_cpu_map__has_any_cpu_or_is_empty(evsel->core.cpus) ||
			  perf_cpu_map__is_subset(evsel->core.cpus, online)) &&
			 (!evsel->pmu->is_core || perf_pmus__num_core_pmus() == 1);

	perf_cpu_map__put(online);
	return all;
}

/* A pinned event that has lost reads as an empty file. Any other finds the buffer too small. */
bool who_evsel__has_failed(const struct evsel *leader, int fd)
{
	char byte;

	return leader->core.attr.pinned && !read(fd, &byte, 1);
}

int who_evsel__fd(const struct evsel *evsel, int cpu_idx, int thread)
{
	const int *fd = evsel->core.fd ? xyarray__entry(evsel->core.fd, cpu_idx, thread) : NULL;

	return fd ? *fd : -1;
}

/* Zeroes if they cannot be had. */
struct who_times who_evsel__times(struct evsel *evsel, int cpu_idx, int thread,
				  enum who_source source)
{
	struct perf_counts_values counts = {};
	struct who_info info;

	if (source == WHO_SOURCE__COUNTS) {
		counts = *perf_counts(evsel->counts, cpu_idx, thread);
	} else if (source == WHO_SOURCE__READ &&
		   evsel->core.attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING) {
		perf_evsel__read(&evsel->core, cpu_idx, thread, &counts);
	} else if (who_info__read_own(&info, who_evsel__fd(evsel, cpu_idx, thread))) {
		counts.ena = info.total_time_enabled;
		counts.run = info.total_time_running;
	}
	return (struct who_times) { counts.ena, counts.run };
}

static bool init_group(struct who_group *group, struct evsel *leader)
{
	const struct evsel *hardware = who_evsel__hardware_member(leader), *member;

	if (!hardware || !leader->supported || !leader->core.fd || evsel__is_bpf(leader))
		return false;

	*group = (struct who_group) {
		.leader = leader,
		.hardware = hardware,
		.pmu = hardware->pmu,
		.on_task = leader->opened_on_task,
		.nr_places = leader->opened_on_task ? 1 : xyarray__max_x(leader->core.fd),
	};
	for_each_group_evsel(member, leader)
		group->nr_events += needs_hardware(member) && member->pmu == hardware->pmu;
	group->total = calloc(2 * group->nr_places, sizeof(*group->total));
	group->recent = group->total ? group->total + group->nr_places : NULL;
	return group->total;
}

/* A task is on one CPU at a time, and is enabled on all. The reads are not at one moment. */
static struct who_times read_tasks(struct who_group *group, enum who_source source)
{
	struct xyarray *fds = group->leader->core.fd;
	struct who_times sum = {};
	u64 worst = 0;

	for (int thread = 0; thread < xyarray__max_y(fds); thread++) {
		u64 enabled = UINT64_MAX, running = 0;

		for (int idx = 0; idx < xyarray__max_x(fds); idx++) {
			const struct who_times times =
				who_evsel__times(group->leader, idx, thread, source);

			enabled = min(enabled, times.enabled);
			running += times.running;
		}
		if (enabled > running + worst) {
			worst = enabled - running;
			group->worst_thread = thread;
		}
		sum.enabled += max(enabled, running);
		sum.running += running;
	}
	return sum;
}

static bool has_failed_anywhere(const struct evsel *leader)
{
	struct xyarray *fds = leader->core.fd;
	const int threads = xyarray__max_y(fds);

	for (size_t i = 0; leader->core.attr.pinned && i < fds->entries; i++) {
		if (who_evsel__has_failed(leader, who_evsel__fd(leader, i / threads, i % threads)))
			return true;
	}
	return false;
}

static u64 growth(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

static void read_group(struct who_group *group, enum who_source source)
{
	for (int place = 0; place < group->nr_places; place++) {
		const struct who_times now = group->on_task ? read_tasks(group, source) :
			who_evsel__times(group->leader, place, 0, source);

		group->recent[place] = (struct who_times) {
			growth(group->total[place].enabled, now.enabled),
			growth(group->total[place].running, now.running),
		};
		group->total[place] = now;
	}
	/* perf stat notes a failed read. */
	group->failed = source == WHO_SOURCE__COUNTS ?
		group->leader->core.attr.pinned && group->leader->counts->scaled == -1 :
		has_failed_anywhere(group->leader);
}

/* On a hybrid machine, a task ran on each kind of core for as long as any event there did. */
static void find_time_elsewhere(struct who_usage *usage)
{
	struct perf_pmu *pmu = NULL;
	struct who_group *group;

	who_usage__for_each(usage, group)
		group->elsewhere = 0;
	while ((pmu = perf_pmus__scan_core(pmu))) {
		u64 longest = 0;

		who_usage__for_each(usage, group) {
			if (group->on_task && group->pmu == pmu)
				longest = max(longest, group->recent->running);
		}
		who_usage__for_each(usage, group) {
			if (group->on_task && group->pmu != pmu && group->pmu->is_core)
				group->elsewhere += longest;
		}
	}
}

/* The first reading makes all time recent. @evlist must stay open until the last. */
void who_usage__read(struct who_usage *usage, struct evlist *evlist, enum who_source source)
{
	struct who_group *group;
	bool several_kinds = false;
	struct evsel *evsel;

	if (!usage->groups) {
		usage->groups = calloc(evlist__nr_entries(evlist) + 1, sizeof(*usage->groups));
		evlist__for_each_entry(evlist, evsel) {
			if (usage->groups && evsel__is_group_leader(evsel))
				usage->nr += init_group(&usage->groups[usage->nr], evsel);
		}
	}
	who_usage__for_each(usage, group) {
		read_group(group, source);
		several_kinds |= group->pmu != usage->groups->pmu;
	}
	if (several_kinds)
		find_time_elsewhere(usage);
}

void who_usage__exit(struct who_usage *usage)
{
	struct who_group *group;

	who_usage__for_each(usage, group)
		free(group->total);
	free(usage->groups);
	*usage = (struct who_usage) {};
}

static bool waited(const struct who_group *group, int place)
{
	const struct who_times recent = group->recent[place];

	if (!group->hardware->typed.by_user && !group->hardware->core.attr.sample_period &&
	    group->total[place].enabled < WHO_MIN_CHOSEN_TIME)
		return false;
	return growth(recent.running + group->elsewhere, recent.enabled) * WHO_TOLERANCE >
	       recent.enabled;
}

/* Whether it has run at some time, and may have lost much of its recent time. */
bool who_group__has_lost(const struct who_group *group, int place)
{
	return group->total[place].running && !group->leader->core.attr.pinned &&
	       !group->pmu->auxtrace && waited(group, place);
}

int who_times__percent(struct who_times times)
{
	return times.enabled ? 100.0 * times.running / times.enabled + 0.5 : 100;
}

/* In percent of the recent time: 100 if no group has lost. */
int who_usage__lowest_share(const struct who_usage *usage)
{
	const struct who_group *group;
	int lowest = 100;

	who_usage__for_each(usage, group) {
		for (int place = 0; place < group->nr_places; place++) {
			if (who_group__has_lost(group, place))
				lowest = min(lowest, who_times__percent(group->recent[place]));
		}
	}
	return lowest;
}

/* Whether some group has waited and never run, or has failed. */
bool who_usage__has_gap(const struct who_usage *usage)
{
	const struct who_group *group;

	who_usage__for_each(usage, group) {
		for (int place = 0; place < group->nr_places; place++) {
			if (group->failed || (!group->total[place].running && waited(group, place)))
				return true;
		}
	}
	return false;
}
