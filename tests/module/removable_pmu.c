// SPDX-License-Identifier: GPL-2.0-only
/* An uncore PMU that can be unloaded on every base, and moved between CPUs. */
#include "empty_pmu.h"

static bool revocable;
module_param(revocable, bool, 0);
MODULE_PARM_DESC(revocable, "Follow tasks, and leave open events to the core when unloading");

static bool software;
module_param(software, bool, 0);
MODULE_PARM_DESC(software, "With revocable, be a software PMU, as trace PMUs are");

static int removable_event_init(struct perf_event *event)
{
#ifdef PATCHED_KERNEL
	static const struct perf_exclusive_class class = { "removable_class", "other_class" };

	if (!empty_event_init(event))
		event->exclusive_class = &class;
#endif
	return empty_event_init(event);
}

static struct pmu removable_pmu = EMPTY_PMU(perf_invalid_context, removable_event_init);

static int migrate(const char *text, const struct kernel_param *param)
{
	bool to_cpu1;
	const int err = kstrtobool(text, &to_cpu1);

	if (!err)
		perf_pmu_migrate_context(&removable_pmu, !to_cpu1, to_cpu1);
	return err;
}
module_param_call(migrate_to, migrate, NULL, NULL, 0200);
MODULE_PARM_DESC(migrate_to, "Write 0 or 1 to move the events of the other CPU to that one");

static int __init removable_init(void)
{
	if (revocable) {
		removable_pmu.module = NULL;
		removable_pmu.task_ctx_nr = software ? perf_sw_context : perf_hw_context;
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
