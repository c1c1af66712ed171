// SPDX-License-Identifier: GPL-2.0
/* The hardware that x86 events compete for, beside counters. */
#include <string.h>
#include <linux/kernel.h>

#include "util/pmu.h"
#include "util/pmus.h"
#include "util/who/info.h"
#include "util/who/resources.h"
#include "util/who/who.h"

const char *arch_who__exclusive_class(const struct perf_pmu *pmu)
{
	if (pmu->is_core)
		return perf_pmus__find("intel_pt") || perf_pmus__find("intel_bts") ? "lbr" : NULL;
	if (!strcmp(pmu->name, "intel_pt"))
		return "pt";
	return strcmp(pmu->name, "intel_bts") ? NULL : "bts";
}

/* On Intel CPUs, three terms share config1. The register that the event needs tells which. */
const char *arch_who__config1_term(const struct who_info *info, const struct perf_pmu *pmu)
{
	const char *reg = info->shared_regs[0].name ?: "";

	if (!pmu->is_core)
		return NULL;
	if (!strcmp(reg, "offcore"))
		return "offcore_rsp";
	return strcmp(reg, "load_latency") ? reg : "ldlat";
}

const char *arch_who__stand_in(const struct who_resources *pmu)
{
	return strcmp(pmu->name, "ibs_op") ? NULL : "cycles";
}

const char *arch_who__title(const char *name)
{
	static const struct {
		const char *name, *title;
	} titles[] = {
		{ "lbr",		"LBR (branch stacks)" },
		{ "bts",		"BTS" },
		{ "pt",			"PT" },
		{ "offcore",		"offcore response register" },
		{ "frontend",		"frontend register" },
		{ "load_latency",	"load latency register" },
		{ "lbr_filter",		"LBR filter" },
		{ "topdown",		"topdown unit" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (!strcmp(name, titles[i].name))
			return titles[i].title;
	}
	return name;
}
