// SPDX-License-Identifier: GPL-2.0-only
/* A PMU that counts nothing, and can be unloaded on every base. */
#include <linux/module.h>
#include <linux/perf_event.h>

static bool revocable;
module_param(revocable, bool, 0);
MODULE_PARM_DESC(revocable, "Follow tasks, and leave open events to the core when unloading");

static int removable_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static int removable_add(struct perf_event *event, int flags)
{
	return 0;
}

static void removable_nop(struct perf_event *event, int flags)
{
}

static void removable_read(struct perf_event *event)
{
}

static struct pmu removable_pmu = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_invalid_context,
	.event_init	= removable_event_init,
	.add		= removable_add,
	.del		= removable_nop,
	.start		= removable_nop,
	.stop		= removable_nop,
	.read		= removable_read,
};

static int __init removable_init(void)
{
	if (revocable) {
		removable_pmu.module = NULL;
		removable_pmu.task_ctx_nr = perf_hw_context;
	}
	return perf_pmu_register(&removable_pmu, "removable", -1);
}
module_init(removable_init);

static void __exit removable_exit(void)
{
	perf_pmu_unregister(&removable_pmu);
}
module_exit(removable_exit);

MODULE_DESCRIPTION("A PMU for testing removal");
MODULE_LICENSE("GPL");
