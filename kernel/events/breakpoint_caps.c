// SPDX-License-Identifier: GPL-2.0
/* Say in sysfs how many hardware breakpoints each CPU has. */
#include <linux/device.h>
#include <linux/hw_breakpoint.h>
#include <linux/sysfs.h>

#include "breakpoint_caps.h"

#ifdef CONFIG_HAVE_MIXED_BREAKPOINTS_REGS
static ssize_t num_slots_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", hw_breakpoint_slots(TYPE_DATA));
}
static DEVICE_ATTR_RO(num_slots);

static struct attribute *slot_attrs[] = {
	&dev_attr_num_slots.attr,
	NULL,
};
#else
static ssize_t num_instruction_slots_show(struct device *dev, struct device_attribute *attr,
					  char *page)
{
	return sysfs_emit(page, "%d\n", hw_breakpoint_slots(TYPE_INST));
}
static DEVICE_ATTR_RO(num_instruction_slots);

static ssize_t num_data_slots_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", hw_breakpoint_slots(TYPE_DATA));
}
static DEVICE_ATTR_RO(num_data_slots);

static struct attribute *slot_attrs[] = {
	&dev_attr_num_data_slots.attr,
	&dev_attr_num_instruction_slots.attr,
	NULL,
};
#endif

static const struct attribute_group slot_group = {
	.name = "caps",
	.attrs = slot_attrs,
};

const struct attribute_group *perf_breakpoint_groups[] = {
	&slot_group,
	NULL,
};
