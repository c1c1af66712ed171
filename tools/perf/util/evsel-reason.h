/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVSEL_REASON_H
#define __PERF_EVSEL_REASON_H

struct conflict_request;
struct event_set;
struct evlist;
struct evsel;
struct perf_cpu_map;
struct perf_pmu;

char *arch_evsel__explain_open_error(struct evsel *evsel, int err);
const char *evsel__explain_open_error(struct evsel *evsel, int err);
char *evsel__describe_conflict(struct evsel *evsel, const struct perf_pmu *pmu,
			       struct event_set *set, struct conflict_request *request);
struct perf_cpu_map *evsel__numbered_cpus(const struct evsel *evsel);
char *evlist__take_reasons(struct evlist *evlist, const char *heading);

#endif /* __PERF_EVSEL_REASON_H */
