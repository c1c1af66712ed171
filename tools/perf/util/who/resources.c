// SPDX-License-Identifier: GPL-2.0
/* Read from sysfs what a PMU has to give out. */
#include "resources.h"

#include <string.h>
#include <linux/compiler.h>
#include <linux/perf_event.h>

#include "pmu.h"
#include "pmus.h"
#include "who.h"

const char * __weak arch_who__exclusive_class(const struct perf_pmu *pmu __maybe_unused)
{
	return NULL;
}

static int read_count(const struct perf_pmu *pmu, const char *file)
{
	int count;

	return perf_pmu__scan_file(pmu, file, "%d", &count) == 1 ? count : WHO_UNKNOWN;
}

static void read_slots(struct who_resources *resources, const struct perf_pmu *pmu)
{
	resources->data_slots = read_count(pmu, "caps/num_data_slots");
	resources->slots_separate = resources->data_slots != WHO_UNKNOWN;
	if (resources->slots_separate) {
		resources->instruction_slots = read_count(pmu, "caps/num_instruction_slots");
	} else {
		resources->data_slots = read_count(pmu, "caps/num_slots");
		resources->instruction_slots = resources->data_slots;
	}
}

/* The result points into @pmu, and needs no freeing. */
void who_resources__read(struct who_resources *resources, const struct perf_pmu *pmu)
{
	*resources = (struct who_resources) {
		.name = pmu->name,
		.type = pmu->type,
		.counters = read_count(pmu, "caps/num_counters"),
		.fixed_counters = read_count(pmu, "caps/num_fixed_counters"),
		.rotation_ms = read_count(pmu, "perf_event_mux_interval_ms"),
		.traces = pmu->auxtrace,
		.is_core = pmu->is_core,
		.domain_cpus = pmu->is_uncore ? pmu->cpus : NULL,
		.exclusive_class = arch_who__exclusive_class(pmu),
	};
	if (pmu->type == PERF_TYPE_BREAKPOINT)
		read_slots(resources, pmu);
}

/* This reads every PMU, and only a kernel that does not report classes needs it. */
void who_resources__find_rivals(struct who_resources *resources)
{
	struct perf_pmu *pmu = NULL;

	while (resources->exclusive_class && resources->nr_rivals < WHO_MAX_RIVALS &&
	       (pmu = perf_pmus__scan(pmu))) {
		const char *class = arch_who__exclusive_class(pmu);

		if (class && strcmp(class, resources->exclusive_class))
			resources->rivals[resources->nr_rivals++] = pmu->type;
	}
}
