/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_SURVEY_H
#define __PERF_WHO_SURVEY_H

#include "report.h"
#include "usage.h"

#define WHO_ANY_CPU	(-1)

/**
 * struct who_loss - one descriptor of one of our groups that was, or may have been, turned away
 * @node: in a list
 * @leader: of the group; NULL if that is another process's
 * @pmu: the PMU that it was scheduled on
 * @info: of the leader. Where the kernel keeps no record, that has been made up for.
 * @place: for a CPU-wide group its CPU, or else WHO_ANY_CPU
 * @cpu_idx: with @thread, which descriptor it is
 * @thread: an index into the thread map
 * @twin_fd: an event that stands in for one of BPF's, or -1
 */
struct who_loss {
	struct list_head node;
	struct evsel *leader;
	const struct perf_pmu *pmu;
	struct who_info info;
	int place;
	int cpu_idx;
	int thread;
	int twin_fd;
};

/**
 * struct who_survey - one look at why the open groups of an evlist have missed time
 * @inquiry: valid once @started
 * @started: some group has had something to look into
 * @report: for the findings
 * @evlist: the groups
 * @pmu: the resources of the last PMU in question
 * @watchdog_counters: from who__watchdog_counters(), for that PMU
 * @running: from who__find_running(), once that is needed
 * @by_fd: our own events in the snapshot, likewise
 * @nr_fds: the length of that
 */
struct who_survey {
	struct who_inquiry inquiry;
	bool started;
	struct who_report *report;
	struct evlist *evlist;
	struct who_resources pmu;
	u64 watchdog_counters;
	struct intlist *running;
	const struct who_event **by_fd;
	int nr_fds;
};

typedef void (*who_subject_fn)(struct who_survey *survey, const struct who_loss *loss,
			       const struct who_starved *subject, void *data);

bool who_survey__start(struct who_survey *survey);
void who_survey__exit(struct who_survey *survey);
const struct who_event *who_survey__find_own(struct who_survey *survey, int fd);
void who_survey__set_pmu(struct who_survey *survey, const struct perf_pmu *pmu);
const struct perf_pmu *who_survey__pmu_of(const struct evsel *hardware, int cpu_idx, int thread);
bool who_survey__compete(const struct evsel *leader, struct evsel *other);
void who_survey__visit(struct who_survey *survey, const struct who_loss *loss,
		       struct perf_cpu_map *cpus, bool with_own, who_subject_fn fn, void *data);
void who_survey__merge_case(struct list_head *cases, struct who_case *item, int place);
void who_losses__free(struct list_head *losses);

/* In losses.c, shares.c and remedies.c */
bool who_survey__find_losses(struct who_survey *survey, struct list_head *losses);
void who_survey__explain_losses(struct who_survey *survey, struct list_head *losses);
bool who_survey__find_shares(struct who_survey *survey, struct who_usage *usage,
			     struct list_head *lists);
void who_survey__explain_shares(struct who_survey *survey, struct who_usage *usage,
				struct list_head *lists);
struct who_room who_survey__measure_room(struct who_survey *survey, const struct who_loss *loss);
int who__count_general_counters(const struct perf_pmu *pmu);
void who_survey__find_remedies(struct who_survey *survey, struct who_case *item,
			       const struct list_head *losses, const struct evsel *leader);

#endif /* __PERF_WHO_SURVEY_H */
