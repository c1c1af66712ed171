/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_USAGE_H
#define __PERF_WHO_USAGE_H

#include <stdbool.h>
#include <linux/time64.h>
#include <linux/types.h>

struct evlist;
struct evsel;
struct perf_pmu;

/* A loss of less than one part in this many is not worth a word. */
#define WHO_TOLERANCE	20

/* perf's own choice of events is not judged on less, since they have hardly taken turns. */
#define WHO_MIN_CHOSEN_TIME	(20 * NSEC_PER_MSEC)

/* Where the times of our own events come from. */
enum who_source {
	WHO_SOURCE__COUNTS,	/* perf stat has just read them */
	WHO_SOURCE__READ,	/* which interrupts the CPU that an event is running on */
	WHO_SOURCE__FDINFO,	/* which does not, but leaves out live inherited copies */
};

struct who_times {
	u64 enabled;
	u64 running;
};

/**
 * struct who_group - how much time one of our hardware groups has had
 * @leader: its leader
 * @hardware: the event that decides which PMU it is scheduled on
 * @pmu: that PMU
 * @nr_events: how many of its events are on that PMU
 * @on_task: it follows tasks, and has one place. Otherwise each of its CPUs is one.
 * @failed: it is pinned, and has been turned away for good
 * @worst_thread: the index of the thread that has lost the most
 * @elsewhere: of @recent, the time that its tasks ran on another kind of core, at least
 * @total: for each place
 * @recent: the part of that since the reading before
 */
struct who_group {
	struct evsel *leader;
	const struct evsel *hardware;
	const struct perf_pmu *pmu;
	int nr_events;
	int nr_places;
	bool on_task;
	bool failed;
	int worst_thread;
	u64 elsewhere;
	struct who_times *total;
	struct who_times *recent;
};

/* The groups of an evlist that need hardware. Start with zeroes. */
struct who_usage {
	struct who_group *groups;
	int nr;
};

#define who_usage__for_each(usage, group) \
	for (group = (usage)->groups; group < (usage)->groups + (usage)->nr; group++)

void who_usage__read(struct who_usage *usage, struct evlist *evlist, enum who_source source);
void who_usage__exit(struct who_usage *usage);
bool who_group__has_lost(const struct who_group *group, int place);
int who_usage__lowest_share(const struct who_usage *usage);
bool who_usage__has_gap(const struct who_usage *usage);
int who_times__percent(struct who_times times);

/* About our own evsels */
struct evsel *who_evsel__hardware_member(struct evsel *leader);
const struct evsel *who_evsel__tracer_without_buffer(struct evsel *leader);
bool who_evsel__follows_task(struct evsel *evsel);
bool who_evsel__covers_every_cpu(const struct evsel *evsel);
bool who_evsel__has_failed(const struct evsel *leader, int fd);
int who_evsel__fd(const struct evsel *evsel, int cpu_idx, int thread);
struct who_times who_evsel__times(struct evsel *evsel, int cpu_idx, int thread,
				  enum who_source source);

#endif /* __PERF_WHO_USAGE_H */
