// SPDX-License-Identifier: GPL-2.0-only
/* A software PMU that keeps fork() in the middle of a group for a while. */
#include <linux/delay.h>

#include "empty_pmu.h"

static int slow_event_init(struct perf_event *event)
{
	if (event->parent) {
		msleep(20);
		/* Drivers look at the PMU of the leader, which revoking it takes away. */
		WARN_ON_ONCE(!event->group_leader->pmu);
	}
	return empty_event_init(event);
}

static struct pmu slow_pmu = EMPTY_PMU(perf_sw_context, slow_event_init);

static int __init slow_init(void)
{
	return perf_pmu_register(&slow_pmu, "slow", -1);
}
module_init(slow_init);

static void __exit slow_exit(void)
{
	perf_pmu_unregister(&slow_pmu);
}
module_exit(slow_exit);

MODULE_DESCRIPTION("A PMU whose events are slow to inherit");
MODULE_LICENSE("GPL");
