// SPDX-License-Identifier: GPL-2.0-only
/*
 * A small uncore PMU driver; Documentation/driver-api/perf-pmu.rst walks
 * through it. Its device is imaginary: two 32-bit counters, each of which can
 * count microseconds or nanoseconds.
 *
 *	perf stat -a -e sample_pmu/microseconds/ sleep 1
 */
#include <linux/bitfield.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf/counters.h>
#include <linux/perf_event.h>

#define SAMPLE_COUNTERS		2
#define SAMPLE_CONFIG_EVENT	GENMASK_ULL(7, 0)
/* The faster event wraps a counter in 4.3 s. Look well within that. */
#define SAMPLE_POLL_INTERVAL	ms_to_ktime(1000)

enum sample_event {
	SAMPLE_MICROSECONDS,
	SAMPLE_NANOSECONDS,
	SAMPLE_EVENTS,
};

static struct pmu sample_pmu;

static struct sample_counter {
	struct perf_event *event;	/* NULL while the counter is free */
	struct hrtimer timer;
} counters[SAMPLE_COUNTERS];

/*
 * Protects the count, hw.prev_count and hw.state of each event. Any CPU can call
 * read() at any time, and local64_t is atomic only within one CPU.
 */
static DEFINE_RAW_SPINLOCK(sample_lock);

/* A real driver reads the register of counter event->hw.idx here. */
static u32 sample_read_counter(const struct perf_event *event)
{
	u64 ns = ktime_get_mono_fast_ns();

	return event->hw.config == SAMPLE_NANOSECONDS ? ns : div_u64(ns, NSEC_PER_USEC);
}

static void sample_update(struct perf_event *event)
{
	u32 prev, now;

	lockdep_assert_held(&sample_lock);
	if (event->hw.state & PERF_HES_STOPPED)
		return;

	prev = local64_read(&event->hw.prev_count);
	now = sample_read_counter(event);
	local64_set(&event->hw.prev_count, now);
	/* Subtracting in the width of the counter makes one wrap harmless. */
	local64_add(now - prev, &event->count);
}

static void sample_read(struct perf_event *event)
{
	unsigned long flags;

	/* BPF can call this from an NMI, which may have interrupted the holder. */
	if (!in_nmi())
		raw_spin_lock_irqsave(&sample_lock, flags);
	else if (!raw_spin_trylock_irqsave(&sample_lock, flags))
		return;
	sample_update(event);
	raw_spin_unlock_irqrestore(&sample_lock, flags);
}

static enum hrtimer_restart sample_poll(struct hrtimer *timer)
{
	sample_read(container_of(timer, struct sample_counter, timer)->event);
	hrtimer_forward_now(timer, SAMPLE_POLL_INTERVAL);
	return HRTIMER_RESTART;
}

/* A group that needs more counters than there are would never run. */
static bool sample_group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	int needed = 1;

	if (leader == event)
		return true;

	needed += leader->pmu == &sample_pmu;
	for_each_sibling_event(sibling, leader)
		needed += sibling->pmu == &sample_pmu;
	return needed <= SAMPLE_COUNTERS;
}

static int sample_event_init(struct perf_event *event)
{
	const u64 config = event->attr.config;

	if (event->attr.type != sample_pmu.type)
		return -ENOENT;

	if (config & ~SAMPLE_CONFIG_EVENT ||
	    FIELD_GET(SAMPLE_CONFIG_EVENT, config) >= SAMPLE_EVENTS)
		return -EINVAL;

	if (!sample_group_fits(event))
		return -EINVAL;

	event->hw.config = FIELD_GET(SAMPLE_CONFIG_EVENT, config);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	return 0;
}

static void sample_start(struct perf_event *event, int flags)
{
	scoped_guard(raw_spinlock, &sample_lock) {
		local64_set(&event->hw.prev_count, sample_read_counter(event));
		event->hw.state = 0;
	}
	hrtimer_start(&counters[event->hw.idx].timer, SAMPLE_POLL_INTERVAL,
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static void sample_stop(struct perf_event *event, int flags)
{
	hrtimer_cancel(&counters[event->hw.idx].timer);

	guard(raw_spinlock)(&sample_lock);
	sample_update(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int sample_add(struct perf_event *event, int flags)
{
	int idx;

	/* Events on different CPUs share the counters. */
	for (idx = 0; cmpxchg(&counters[idx].event, NULL, event); idx++) {
		if (idx == SAMPLE_COUNTERS - 1)
			return -EAGAIN;
	}

	event->hw.idx = idx;
	if (flags & PERF_EF_START)
		sample_start(event, PERF_EF_RELOAD);
	return 0;
}

static void sample_del(struct perf_event *event, int flags)
{
	sample_stop(event, PERF_EF_UPDATE);
	xchg(&counters[event->hw.idx].event, NULL);
}

PMU_FORMAT_ATTR(event, "config:0-7");

static struct attribute *sample_format_attrs[] = {
	&format_attr_event.attr,
	NULL,
};

static const struct attribute_group sample_format_group = {
	.name = "format",
	.attrs = sample_format_attrs,
};

PMU_EVENT_ATTR_STRING(microseconds, event_microseconds, "event=0");
PMU_EVENT_ATTR_STRING(nanoseconds, event_nanoseconds, "event=1");

static struct attribute *sample_event_attrs[] = {
	&event_microseconds.attr.attr,
	&event_nanoseconds.attr.attr,
	NULL,
};

static const struct attribute_group sample_event_group = {
	.name = "events",
	.attrs = sample_event_attrs,
};

static const struct attribute_group *sample_attr_groups[] = {
	&sample_format_group,
	&sample_event_group,
	NULL,
};

static struct pmu sample_pmu = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_invalid_context,
	.scope		= PERF_PMU_SCOPE_SYS_WIDE,
	.capabilities	= PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups	= sample_attr_groups,
	.event_init	= sample_event_init,
	.add		= sample_add,
	.del		= sample_del,
	.start		= sample_start,
	.stop		= sample_stop,
	.read		= sample_read,
	.nr_counters	= SAMPLE_COUNTERS,
	.describe_counters = perf_describe_any_counter,
};

static int __init sample_pmu_init(void)
{
	int idx;

	for (idx = 0; idx < SAMPLE_COUNTERS; idx++)
		hrtimer_setup(&counters[idx].timer, sample_poll, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);

	return perf_pmu_register(&sample_pmu, "sample_pmu", -1);
}
module_init(sample_pmu_init);

static void __exit sample_pmu_exit(void)
{
	perf_pmu_unregister(&sample_pmu);
}
module_exit(sample_pmu_exit);

MODULE_DESCRIPTION("Sample uncore PMU driver");
MODULE_LICENSE("GPL");
