/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_CAPACITY_H
#define __PERF_WHO_CAPACITY_H

#include <stdio.h>

#include "resources.h"

struct who_view;

/**
 * struct who_load - what the CPU-wide events of some CPUs leave of a PMU
 * @cpus: each of which is like this
 * @pinned: counters that pinned events have; or breakpoint slots that are in use
 * @flexible: how many other events there are
 * @take_turns: those do not all fit
 * @free: general counters, or data slots, that none of them needs
 * @free_other: fixed counters, or slots for instructions, likewise
 */
struct who_load {
	struct perf_cpu_map *cpus;
	int pinned;
	int flexible;
	bool take_turns;
	int free;
	int free_other;
};

/**
 * struct who_capacity - what a PMU has, and how much of it is in use
 * @pmu: what it has. Where sysfs does not say, the counters come from trial opens.
 * @loads: for each set of CPUs that agree
 * @nr_loads: how many; 0 if it is not known what is in use
 * @visitors: the most events that one task or cgroup adds to those, while it runs
 * @unseen_watchdog: @loads has a counter for the NMI watchdog, which cannot be seen
 * @at_most: other events cannot be seen either
 * @blocked_by: the PMU of an event whose class keeps this one from being used, or NULL
 */
struct who_capacity {
	struct who_resources pmu;
	struct who_load *loads;
	int nr_loads;
	int visitors;
	bool unseen_watchdog;
	bool at_most;
	const char *blocked_by;
};

void who_capacity__measure(struct who_capacity *capacity, const struct perf_pmu *pmu,
			   const struct who_view *view, struct perf_cpu_map *only);
void who_capacity__exit(struct who_capacity *capacity);

/* In capacity-text.c */
void who_capacity__print(const struct who_capacity *capacity, FILE *out);
void who_capacity__print_json(const struct who_capacity *capacity, FILE *out);

#endif /* __PERF_WHO_CAPACITY_H */
