// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/perf_event_last_loss: when some event last began to miss time.
 *
 * A tool can have thousands of descriptors. It sleeps on this one file, and
 * looks at those only when something has happened.
 */
#include <linux/irq_work.h>
#include <linux/kobject.h>
#include <linux/perf/last_loss.h>
#include <linux/sysfs.h>
#include <linux/time_namespace.h>
#include <linux/timekeeping.h>

static atomic64_t last_loss;
static struct kernfs_node *last_loss_node;

static void notify_readers(struct irq_work *work)
{
	/* Pairs with perf_last_loss_init(). */
	struct kernfs_node *node = smp_load_acquire(&last_loss_node);

	if (node)
		sysfs_notify_dirent(node);
}

static DEFINE_IRQ_WORK(notify_work, notify_readers);

/**
 * perf_announce_loss() - tell user space that an event has begun to miss time
 *
 * Call this once the event's fdinfo shows that, and not for each further loss.
 *
 * Context: Any, including under the runqueue lock.
 */
void perf_announce_loss(void)
{
	/* Ordered, so that whoever sees the time also sees what the event has recorded. */
	atomic64_xchg(&last_loss, ktime_get_mono_fast_ns());
	irq_work_queue(&notify_work);
}

static ssize_t perf_event_last_loss_show(struct kobject *kobj, struct kobj_attribute *attr,
					 char *page)
{
	const s64 when = atomic64_read_acquire(&last_loss);
	struct timespec64 time = ns_to_timespec64(when);

	if (when)
		timens_add_monotonic(&time);
	return sysfs_emit(page, "%lld\n", max_t(s64, timespec64_to_ns(&time), 0));
}

static struct kobj_attribute last_loss_attr = __ATTR_RO(perf_event_last_loss);

static int __init perf_last_loss_init(void)
{
	const int err = sysfs_create_file(kernel_kobj, &last_loss_attr.attr);

	if (err || !IS_ENABLED(CONFIG_SYSFS))
		return err;

	/* Pairs with notify_readers(). */
	smp_store_release(&last_loss_node,
			  sysfs_get_dirent(kernel_kobj->sd, last_loss_attr.attr.name));
	return 0;
}
device_initcall(perf_last_loss_init);
