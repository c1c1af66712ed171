/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_QUEUE_H
#define __PERF_WHO_QUEUE_H

#include "diagnosis.h"

/* The kernel fills a PMU in this order. Only groups of one flexible rank take turns. */
enum who_rank {
	WHO_RANK__ELSEWHERE,	/* it has a counter of the same device, from another CPU */
	WHO_RANK__CPU_PINNED,
	WHO_RANK__TASK_PINNED,
	WHO_RANK__CPU_FLEXIBLE,
	WHO_RANK__TASK_FLEXIBLE,
};

/**
 * struct who_contender - a group that wants the PMU when and where the subject does
 * @leader: its leader
 * @rank: its place in the kernel's order
 * @visitor: 0 if it is there whenever the subject is. Otherwise it is there only
 *	while some task or cgroup runs, and this is the same for all the groups of that.
 * @resident: it is no visitor, or is there now
 * @placed: for the rules: it is on the PMU
 * @named: for the rules: it is a culprit
 */
struct who_contender {
	const struct who_event *leader;
	enum who_rank rank;
	u64 visitor;
	bool resident;
	bool placed;
	bool named;
};

/**
 * struct who_queue - the groups that come before the subject, or take turns with it
 * @contenders: the residents, and then each other visitor's
 * @nr: how many
 * @nr_residents: how many of the former
 */
struct who_queue {
	struct who_contender *contenders;
	size_t nr;
	size_t nr_residents;
};

enum who_rank who_event__rank(const struct who_event *leader);
const struct who_event *who_starved__watchdog(const struct who_starved *subject,
					      const struct who_resources *pmu,
					      struct who_event *event);
int who_queue__find(struct who_queue *queue, const struct who_snapshot *snapshot,
		    const struct who_resources *pmu, const struct who_starved *subject,
		    bool with_visitors);
int who_contender__compare_order(const void *a, const void *b);

#endif /* __PERF_WHO_QUEUE_H */
