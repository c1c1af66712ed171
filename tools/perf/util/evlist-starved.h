/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVLIST_STARVED_H
#define __PERF_EVLIST_STARVED_H

#include <stdbool.h>

struct evlist;

bool evlist__explain_starvation(struct evlist *evlist);
void evlist__warn_starved(struct evlist *evlist);

#endif /* __PERF_EVLIST_STARVED_H */
