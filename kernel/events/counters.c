// SPDX-License-Identifier: GPL-2.0
/* Say in sysfs how many counters a PMU has, and describe those of a simple one. */
#include <linux/device.h>
#include <linux/export.h>
#include <linux/perf/counters.h>
#include <linux/perf_event.h>
#include <linux/sysfs.h>

/**
 * perf_describe_any_counter() - pmu::describe_counters() for counters that are all alike
 * @pmu: a PMU in which each event takes any one counter, and keeps its number in hw.idx
 * @event: the event to describe
 * @use: the description
 */
void perf_describe_any_counter(const struct pmu *pmu, struct perf_event *event,
			       struct perf_counter_use *use)
{
	const unsigned int idx = READ_ONCE(event->hw.idx);

	/* A mask has no room for more, and half a description would mislead. */
	if (!pmu->nr_counters || pmu->nr_counters > PERF_FIRST_FIXED_COUNTER)
		return;

	use->usable = GENMASK_ULL(pmu->nr_counters - 1, 0);
	if (idx < pmu->nr_counters)
		use->held = BIT_ULL(idx);
}
EXPORT_SYMBOL_GPL(perf_describe_any_counter);

static ssize_t num_counters_show(struct device *dev, struct device_attribute *attr, char *page)
{
	const struct pmu *pmu = dev_get_drvdata(dev);

	return sysfs_emit(page, "%u\n", pmu->nr_counters);
}
static DEVICE_ATTR_RO(num_counters);

static ssize_t num_fixed_counters_show(struct device *dev, struct device_attribute *attr,
				       char *page)
{
	const struct pmu *pmu = dev_get_drvdata(dev);

	return sysfs_emit(page, "%u\n", pmu->nr_fixed_counters);
}
static DEVICE_ATTR_RO(num_fixed_counters);

static struct attribute *counter_caps_attrs[] = {
	&dev_attr_num_counters.attr,
	&dev_attr_num_fixed_counters.attr,
	NULL,
};

static const struct attribute_group counter_caps_group = {
	.name = "caps",
	.attrs = counter_caps_attrs,
};

/* The driver may have made the directory already. It goes away with the device. */
int perf_pmu_add_counter_caps(struct pmu *pmu)
{
	int err;

	if (!pmu->describe_counters)
		return 0;

	err = sysfs_merge_group(&pmu->dev->kobj, &counter_caps_group);
	return err == -ENOENT ? sysfs_create_group(&pmu->dev->kobj, &counter_caps_group) : err;
}
