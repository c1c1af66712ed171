/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STAT_REASON_H
#define __PERF_STAT_REASON_H

struct evlist;
struct evsel;
struct perf_stat_config;

void perf_stat__explain_open_error(struct evsel *evsel);
struct evsel *perf_stat__first_unexplained(struct evlist *evlist);
void perf_stat__explain_zero_counts(struct evlist *evlist);
void perf_stat__print_reasons(const struct perf_stat_config *config, struct evlist *evlist);

#endif /* __PERF_STAT_REASON_H */
