/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_MONITOR_H
#define __PERF_WHO_MONITOR_H

#include "endings.h"
#include "lookout.h"
#include "throttles.h"

/**
 * struct who_window - the times of an evlist from one look to the next
 * @usage: as of the last look
 * @report: why it was losing then, or NULL if it was not
 * @losing_since: the first of the looks in a row that have found it losing, or 0
 * @share: the lowest, when @report was made
 * @announcements: how many there had been by then
 * @diagnosed_at: when that was
 * @cost: the CPU time that it took
 */
struct who_window {
	struct who_usage usage;
	struct who_report *report;
	u64 losing_since;
	int share;
	unsigned int announcements;
	u64 diagnosed_at;
	u64 cost;
};

/**
 * struct who_monitor - notices that the events of a run are missing time
 * @evlist: the events
 * @counts: they are those of perf stat
 * @say: tells the user the findings of a report that are new; or NULL if that must wait
 * @data: for @say
 * @history: all that has been found
 * @lookout: for the cheap signs of a loss
 * @throttles: for sampling events
 * @throttled: there has been more throttling since the last check
 * @peeks: the buffers are looked at for throttling once, before they fill
 * @checked: the window between checks
 * @counted: for perf stat, that between intervals
 * @next_check: when that is due
 * @period: how long after the one before
 * @listening: an announcement brings the next check forward
 * @first_wait: when the caller first waited, with the events enabled; or 0
 * @last_wait: when it last stopped waiting
 * @cpu_time: see struct who_run
 * @changed_identity: likewise
 */
struct who_monitor {
	struct evlist *evlist;
	bool counts;
	void (*say)(struct who_monitor *monitor, const struct who_report *report);
	void *data;
	struct who_report *history;
	struct who_lookout lookout;
	struct who_throttles throttles;
	bool throttled;
	bool peeks;
	struct who_window checked;
	struct who_window counted;
	u64 next_check;
	u64 period;
	bool listening;
	u64 first_wait;
	u64 last_wait;
	u64 cpu_time;
	bool changed_identity;
};

struct who_monitor *who_monitor__new(struct evlist *evlist, bool counts);
void who_monitor__restart(struct who_monitor *monitor);
void who_monitor__look(struct who_monitor *monitor, struct who_window *window,
		       enum who_source source, bool afresh);
void who_monitor__tell(struct who_monitor *monitor, struct who_report *report, bool last);
struct who_report *who_monitor__sum_up(struct who_monitor *monitor, bool with_gaps);

#endif /* __PERF_WHO_MONITOR_H */
