/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_ENDINGS_H
#define __PERF_WHO_ENDINGS_H

#include "report.h"
#include "usage.h"

/**
 * struct who_run - what is known about a run, apart from its events
 * @evlist: those
 * @source: where their times are
 * @watched: the kernel would have announced a loss
 * @announced: it has announced one, of any event
 * @enabled: the events were enabled for at least this long, or 0 if they may have paused
 * @cpu_time: what the workload and its children have used, or 0 if that is not known
 * @changed_identity: the workload has user or group IDs that only an exec can have given it
 */
struct who_run {
	struct evlist *evlist;
	enum who_source source;
	bool watched;
	bool announced;
	u64 enabled;
	u64 cpu_time;
	bool changed_identity;
};

void who_report__add_offline_cpus(struct who_report *report, const struct who_run *run);
void who_report__add_endings(struct who_report *report, const struct who_run *run);
bool who__has_changed_identity(pid_t pid);

#endif /* __PERF_WHO_ENDINGS_H */
