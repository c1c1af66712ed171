// SPDX-License-Identifier: GPL-2.0
/* Tell the core which counters and shared registers an event of the CPU PMU needs. */
#include <linux/perf/counters.h>
#include <linux/perf/turn_away.h>

#include "perf_event.h"

static_assert(INTEL_PMC_IDX_FIXED == PERF_FIRST_FIXED_COUNTER);

/*
 * Called when an event is validated or refused, and never when it is put on the
 * PMU. Asking for its constraint at any other time would have side effects.
 */
void x86_note_constraint(const struct cpu_hw_events *cpuc, struct perf_event *event,
			 const struct event_constraint *c)
{
	const bool shares_reg = event->hw.extra_reg.idx != EXTRA_REG_NONE ||
				event->hw.branch_reg.idx != EXTRA_REG_NONE;

	if (cpuc->is_fake && c->weight)
		WRITE_ONCE(event->hw.usable_counters, c->idxmsk64);
	else if (!cpuc->is_fake && !c->weight && shares_reg)
		perf_note_turn_away(event->group_leader, PERF_AWAY_REGISTER);
}

static void set_reg(struct perf_shared_reg *reg, const char *name, u8 count, u64 value)
{
	strscpy(reg->name, name, sizeof(reg->name));
	reg->count = count;
	reg->value = value;
}

static void describe_extra_reg(const struct hw_perf_event_extra *extra, struct perf_shared_reg *reg)
{
	const unsigned int msr = READ_ONCE(extra->reg);
	char name[sizeof(reg->name)];

	switch (msr) {
	case MSR_OFFCORE_RSP_0:
	case MSR_OFFCORE_RSP_1:
		/* The driver moves an event to whichever is free. */
		set_reg(reg, "offcore", x86_pmu.flags & PMU_FL_HAS_RSP_1 ? 2 : 1, extra->config);
		break;
	case MSR_PEBS_LD_LAT_THRESHOLD:
		set_reg(reg, "load_latency", 1, extra->config);
		break;
	case MSR_PEBS_FRONTEND:
		set_reg(reg, "frontend", 1, extra->config);
		break;
	default:
		snprintf(name, sizeof(name), "msr_%x", msr);
		set_reg(reg, name, 1, extra->config);
	}
}

void x86_pmu_describe_counters(const struct pmu *pmu, struct perf_event *event,
			       struct perf_counter_use *use)
{
	struct hw_perf_event *hwc = &event->hw;
	const unsigned int idx = READ_ONCE(hwc->idx);
	const u64 usable = READ_ONCE(hwc->usable_counters);
	const u64 metrics = INTEL_PMC_MSK_TOPDOWN & ~INTEL_PMC_MSK_FIXED_SLOTS;
	struct perf_shared_reg *reg = use->regs;

	use->usable = usable & ~metrics;
	if (idx < X86_PMC_IDX_MAX)
		use->held = BIT_ULL(idx) & ~metrics;

	use->pair = is_counter_pair(hwc);
	if (use->pair) {
		use->usable |= use->usable << 1;
		use->held |= use->held << 1;
	}

	/* The metrics are fields of one register, which serves one group at a time. */
	if (usable && !(usable & ~INTEL_PMC_MSK_TOPDOWN))
		set_reg(reg++, "topdown", 1, READ_ONCE(event->group_leader)->id);
	else if (READ_ONCE(hwc->extra_reg.idx) != EXTRA_REG_NONE)
		describe_extra_reg(&hwc->extra_reg, reg++);

	/* AMD's driver has no such map, and lets the last event set the filter. */
	if (hwc->branch_reg.idx != EXTRA_REG_NONE && x86_pmu.lbr_sel_map)
		set_reg(reg, "lbr_filter", 1, hwc->branch_reg.config);
}
