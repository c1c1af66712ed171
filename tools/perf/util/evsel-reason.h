/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVSEL_REASON_H
#define __PERF_EVSEL_REASON_H

#include <stdbool.h>

struct evlist;
struct evsel;

char *arch_evsel__explain_open_error(struct evsel *evsel, int err);
const char *evsel__explain_open_error(struct evsel *evsel, int err);
bool evlist__explain_starvation(struct evlist *evlist);
char *evlist__take_reasons(struct evlist *evlist, const char *heading);
void evlist__warn_starved(struct evlist *evlist);

#endif /* __PERF_EVSEL_REASON_H */
