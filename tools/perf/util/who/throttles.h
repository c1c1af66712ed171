/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_THROTTLES_H
#define __PERF_WHO_THROTTLES_H

#include "mutex.h"
#include "report.h"

struct mmap;

/**
 * struct who_throttles - how long the kernel has stopped our events for sampling too often
 * @lock: for all of this
 * @evlist: the events
 * @positions: for each ring buffer, how far it has been scanned
 * @stopped: by stream ID, since when an event is throttled
 * @totals: by the index of an evsel, how often and how long it has been
 */
struct who_throttles {
	struct mutex lock;	/* perf record has a thread for each buffer with --threads */
	struct evlist *evlist;
	u64 *positions;
	struct intlist *stopped;
	struct intlist *totals;
};

void who_throttles__init(struct who_throttles *throttles, struct evlist *evlist);
void who_throttles__exit(struct who_throttles *throttles);
bool who_throttles__scan(struct who_throttles *throttles, struct mmap *map);
bool who_throttles__scan_all(struct who_throttles *throttles);
void who_report__add_throttles(struct who_report *report, struct who_throttles *throttles);

#endif /* __PERF_WHO_THROTTLES_H */
