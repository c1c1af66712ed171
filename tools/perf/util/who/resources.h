/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_RESOURCES_H
#define __PERF_WHO_RESOURCES_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_cpu_map;
struct perf_pmu;

#define WHO_UNKNOWN	(-1)
#define WHO_MAX_RIVALS	8

/**
 * struct who_resources - what the events of one PMU compete for
 * @name: of the PMU
 * @type: of the PMU
 * @counters: how many general counters it has, or WHO_UNKNOWN
 * @fixed_counters: how many fixed ones, or WHO_UNKNOWN
 * @rotation_ms: how often flexible groups take turns, or WHO_UNKNOWN
 * @data_slots: how many watchpoints a CPU has, or WHO_UNKNOWN
 * @instruction_slots: the same for breakpoints on instructions
 * @slots_separate: those two are known not to be the same slots
 * @traces: it writes to an AUX buffer, and is likely to be exclusive
 * @is_core: it is a CPU PMU
 * @domain_cpus: for an uncore PMU, one CPU for each device; else NULL
 * @exclusive_class: the class that its events may take, or NULL
 * @rivals: the types of the PMUs whose events may take another class
 * @nr_rivals: how many
 */
struct who_resources {
	const char *name;
	u32 type;
	int counters;
	int fixed_counters;
	int rotation_ms;
	int data_slots;
	int instruction_slots;
	bool slots_separate;
	bool traces;
	bool is_core;
	const struct perf_cpu_map *domain_cpus;
	const char *exclusive_class;
	u32 rivals[WHO_MAX_RIVALS];
	int nr_rivals;
};

void who_resources__read(struct who_resources *resources, const struct perf_pmu *pmu);
void who_resources__find_rivals(struct who_resources *resources);

#endif /* __PERF_WHO_RESOURCES_H */
