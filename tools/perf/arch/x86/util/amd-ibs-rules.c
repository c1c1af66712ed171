// SPDX-License-Identifier: GPL-2.0
/*
 * The words for what IBS cannot do, and the values that are worth a trial. What the
 * kernel refuses is for trial opens to find. Nothing here looks at the system.
 */
#include "amd-ibs-rules.h"

#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#define MAX_CNT			GENMASK_ULL(15, 0)
#define OP_L3MISSONLY		BIT_ULL(16)
#define FETCH_L3MISSONLY	BIT_ULL(59)

#define MIN_OP_PERIOD		144
#define MIN_FETCH_PERIOD	16

#define RAW_CYCLES		0x76
#define RAW_MICRO_OPS		0xc1

#define MEANS_IBS		"On this CPU, a precise event means IBS.\n"

static const struct range {
	const char *term;
	u64 min, max;
	const char *text;
} ranges[] = {
	{ "ldlat", 128, 2048, "ldlat (--ldlat) must be from 128 to 2048, or 0 for no filter." },
	{ "fetchlat", 128, 1920, "fetchlat must be from 128 to 1920, or 0 for no filter." },
};

static const struct range *range_of(const struct who_change *change)
{
	for (size_t i = 0; change->kind == WHO_CHANGE__TERM && i < ARRAY_SIZE(ranges); i++) {
		if (!strcmp(ranges[i].term, change->term))
			return &ranges[i];
	}
	return NULL;
}

u64 ibs_rules__candidate(const struct who_request *request, enum ibs_unit unit,
			 const struct who_change *change)
{
	const struct range *range = range_of(change);

	/* Both latencies start at bit 0 of config1. */
	if (range)
		return (request->attr.config1 & change->bits) < range->min ? range->min :
									     range->max;
	if (change->kind != WHO_CHANGE__PERIOD || !unit)
		return 0;
	return unit == IBS_UNIT__FETCH ? MIN_FETCH_PERIOD : MIN_OP_PERIOD;
}

const char *ibs_rules__why_absent(const struct ibs_caps *caps)
{
	if (caps->in_vm)
		return "This machine has no IBS. It is a virtual machine, and hypervisors\n"
		       "rarely pass IBS on: use the host.";
	return "This machine has no IBS. It is probably turned off in the firmware\n"
	       "settings: look for an IBS option there.";
}

static bool is_forwarded(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_RAW &&
	       (attr->config == RAW_CYCLES || attr->config == RAW_MICRO_OPS);
}

static const char *why_not_precise(const struct perf_event_attr *attr, const struct ibs_caps *caps)
{
	if (!caps->present && caps->in_vm)
		return MEANS_IBS
		       "This machine has no IBS: it is a virtual machine, and hypervisors rarely\n"
		       "pass IBS on. Drop the p modifier.";
	if (!caps->present)
		return MEANS_IBS
		       "This machine has no IBS; the firmware may have a setting for it. Drop the\n"
		       "p modifier.";
	if (!is_forwarded(attr))
		return MEANS_IBS
		       "Only cycles, r076 (cycles) and r0c1 (micro-ops) can be precise. Use one\n"
		       "of those, or drop the p modifier.";
	if (!attr->sample_period)
		return MEANS_IBS
		       "IBS only samples, and cannot count. Drop the p modifier.";
	if (attr->exclude_host || attr->exclude_guest)
		return MEANS_IBS
		       "IBS cannot tell host from guest. Drop the p modifier.";
	if (!caps->swfilt && (attr->exclude_user || attr->exclude_kernel))
		return MEANS_IBS
		       "Before Linux 6.14, IBS cannot leave out user or kernel samples. Drop the\n"
		       "p modifier.";
	return NULL;
}

static const char *why_no_branches(enum ibs_unit unit, const struct ibs_caps *caps)
{
	if (caps->brs)
		return "Here only cpu/branch-brs/ has a branch stack, and it needs -c with a\n"
		       "period above 16. Use that, or drop -b and -j; for call graphs, use -g.";
	if (!caps->core_branches)
		return "This CPU has no branch stack: that needs LBR (Zen 4 and later) or BRS\n"
		       "(among Zen 3 parts, only Milan). Drop -b and -j; for call graphs, use -g.";
	return !unit ? NULL :
	       "IBS has no branch stack; the core PMU has. Drop -b and -j, or use cycles\n"
	       "without the p modifier. For call graphs, use -g.";
}

static const char *why_not_bits(const struct who_request *request, enum ibs_unit unit,
				const struct ibs_caps *caps, const struct who_change *change)
{
	if (change->word)
		return "config1 or config2 asks for a filter, such as ldlat, that this CPU or\n"
		       "kernel lacks and would ignore. Drop it.";
	if (!caps->l3missonly &&
	    change->bits == (unit == IBS_UNIT__FETCH ? FETCH_L3MISSONLY : OP_L3MISSONLY))
		return "The l3missonly bit of the config needs Zen 4 or later. Clear it.";
	if (request->attr.sample_period && !(change->bits & ~MAX_CNT))
		return "The period is given twice: in the low bits of the config (MaxCnt), and by\n"
		       "-c, -F or the default frequency. Clear those bits and use -c.";
	return "The config has bits that IBS does not have on this CPU. Clear them.";
}

/* Why @change is needed or, if that is NULL, why none helps. NULL leaves the general words. */
const char *ibs_rules__wording(const struct who_request *request, enum ibs_unit unit,
			       const struct ibs_caps *caps, const struct who_change *change)
{
	static const char *const texts[] = {
		[WHO_CHANGE__GUEST] = "IBS cannot tell host from guest. Use cycles, without p.",
		[WHO_CHANGE__CONTEXT] =
			"IBS cannot tell host from guest, or leave out idle time. Drop the G, H\n"
			"and I modifiers.",
		[WHO_CHANGE__GROUP] =
			"An IBS event can be grouped with software events only. Drop the braces.",
		[WHO_CHANGE__SCOPE] =
			"This kernel cannot use IBS on one task or cgroup: that came with\n"
			"Linux 6.2. Sample all tasks with -a.",
		[WHO_CHANGE__MODE] = NULL,
	};

	if (!change) {
		return unit != IBS_UNIT__FETCH || caps->fetch_sampling ? NULL :
		       "This CPU has no IBS fetch sampling, although the kernel offers ibs_fetch.\n"
		       "Use ibs_op//.";
	}
	if (change->kind == WHO_CHANGE__BRANCHES && !change->value)
		return why_no_branches(unit, caps);
	if (!unit)
		return NULL;

	if (range_of(change))
		return range_of(change)->text;
	if (change->kind == WHO_CHANGE__RAW_BITS)
		return why_not_bits(request, unit, caps, change);
	if (change->kind == WHO_CHANGE__PRECISE && unit == IBS_UNIT__PRECISE) {
		return !change->value ? why_not_precise(&request->attr, caps) :
		       MEANS_IBS "IBS has precise levels 1 and 2 only. Use pp in place of ppp.";
	}
	if (change->kind == WHO_CHANGE__PERIOD && !request->attr.freq &&
	    request->attr.sample_period < change->value)
		return "The period is too small: ibs_op needs at least 144, and ibs_fetch 16.\n"
		       "Raise -c.";
	if (change->kind == WHO_CHANGE__LEVELS && caps->swfilt)
		return "Leaving out user or kernel samples needs the software filter, which\n"
		       "swfilt=0 turns off. Drop that term, or the u and k modifiers.";
	if (change->kind == WHO_CHANGE__LEVELS)
		return "This kernel cannot filter IBS samples by privilege: that needs swfilt,\n"
		       "from Linux 6.14. Drop the u, k and h modifiers, --all-user and\n"
		       "--all-kernel.";
	if (change->kind == WHO_CHANGE__MODE && !request->attr.sample_period)
		return "IBS only samples, and cannot count. Use perf record, or count plain\n"
		       "cycles.";
	return texts[change->kind];
}
