// SPDX-License-Identifier: GPL-2.0-only
/* An uncore PMU that counts nothing, and can be unloaded on every base. */
#include <linux/module.h>
#include <linux/perf_event.h>

static int removable_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type && event->cpu >= 0 ? 0 : -ENOENT;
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
