/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of an Arm PMUv3, as pmu::describe_counters() numbers them. */
#ifndef _LINUX_PERF_ARM_PMUV3_COUNTERS_H
#define _LINUX_PERF_ARM_PMUV3_COUNTERS_H

#include <linux/perf/counters.h>
#include <linux/perf_event.h>

enum armv8pmu_fixed_counter {
	ARMV8_DESCRIBED_CYCLES = PERF_FIRST_FIXED_COUNTER,
	ARMV8_DESCRIBED_INSTRUCTIONS,
};

/**
 * armv8pmu_fill_counter_use() - describe an event that can use any event counter
 * @pmu: its PMU
 * @use: the description
 * @fixed: a mask with the fixed counter that it can also use, or 0
 * @counter: the counter that it has, or a negative number
 * @chained: on event counters it needs a pair, of which @counter is the upper
 */
static inline void armv8pmu_fill_counter_use(const struct pmu *pmu, struct perf_counter_use *use,
					     u64 fixed, int counter, bool chained)
{
	use->usable = (BIT_ULL(pmu->nr_counters) - 1) | fixed;
	use->pair = chained && !fixed;
	if (counter >= 0)
		use->held = BIT_ULL(counter);
	if (chained && counter < PERF_FIRST_FIXED_COUNTER)
		use->held |= use->held >> 1;
}

#endif /* _LINUX_PERF_ARM_PMUV3_COUNTERS_H */
