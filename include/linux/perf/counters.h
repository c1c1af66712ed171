/* SPDX-License-Identifier: GPL-2.0 */
/* What a PMU driver tells user space about its counters; see pmu::describe_counters(). */
#ifndef _LINUX_PERF_COUNTERS_H
#define _LINUX_PERF_COUNTERS_H

#include <linux/types.h>

struct perf_event;
struct pmu;

/* In a mask of counters, general ones start at bit 0 and fixed ones here. */
#define PERF_FIRST_FIXED_COUNTER	32

/**
 * struct perf_shared_reg - a register that events share only if they program it alike
 * @value: what the event needs in it. It must not be a kernel address.
 * @name: what kind of register it is, as one word. Empty if there is none.
 * @count: how many of that kind the PMU has
 */
struct perf_shared_reg {
	u64	value;
	char	name[15];
	u8	count;
};

/**
 * struct perf_counter_use - what an event needs of its PMU
 * @usable: the counters that it may be given. 0 if it needs none.
 * @held: the counters that it has. The core ignores this unless it is active.
 * @regs: the shared registers that it needs
 * @pair: it needs two adjacent counters, both of which are in @usable
 */
struct perf_counter_use {
	u64			usable;
	u64			held;
	struct perf_shared_reg	regs[2];
	bool			pair;
};

void perf_describe_any_counter(const struct pmu *pmu, struct perf_event *event,
			       struct perf_counter_use *use);

/* For the core */
int perf_pmu_add_counter_caps(struct pmu *pmu);

#endif /* _LINUX_PERF_COUNTERS_H */
