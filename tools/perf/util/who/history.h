/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_HISTORY_H
#define __PERF_WHO_HISTORY_H

#include "report.h"

/* A history is a report of all that has been found in a run so far. */
void who_history__remember(struct who_report *history, const struct who_report *report);
void who_history__mark_told(const struct who_report *history, struct who_report *report,
			    bool for_each_event);
void who_history__recall(const struct who_report *history, struct who_report *report);
const struct who_finding *who_history__told(const struct who_report *history,
					    const struct who_finding *finding, bool for_each_event);

#endif /* __PERF_WHO_HISTORY_H */
