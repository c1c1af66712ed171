// SPDX-License-Identifier: GPL-2.0-only
/*
 * AMD's six core counters (PerfCtrExtCore), and with PerfMonV2 their global
 * registers and LBRv2. The LBR holds what is written, and records nothing.
 */
#include "qemu/osdep.h"
#include "model.h"

#define MSR_DEBUG_CTL		0x1d9
/* The LBR's filter, and then its enable bit. */
#define MSR_LBR_CONFIG		0xc000010e
#define MSR_GLOBAL_STATUS	0xc0000300
#define MSR_GLOBAL_CTRL		0xc0000301
#define MSR_GLOBAL_STATUS_CLEAR	0xc0000302
#define MSR_GLOBAL_STATUS_SET	0xc0000303
/* Other names for the first four counters. */
#define MSR_LEGACY_CTL		0xc0010000
#define MSR_LEGACY_COUNTER	0xc0010004
#define LEGACY_COUNTERS		4
/* Select and count registers alternate from here. */
#define MSR_PERF_CTL		0xc0010200
/* So do the sources and targets of branches. */
#define MSR_LBR			0xc0010300

static uint64_t *find_v2_register(struct amd_state *amd, uint32_t msr)
{
	switch (msr) {
	case MSR_LBR_CONFIG ... MSR_LBR_CONFIG + ARRAY_SIZE(amd->lbr_config) - 1:
		return &amd->lbr_config[msr - MSR_LBR_CONFIG];
	case MSR_LBR ... MSR_LBR + ARRAY_SIZE(amd->lbr) - 1:
		return &amd->lbr[msr - MSR_LBR];
	case MSR_GLOBAL_CTRL:
		return &amd->global_ctrl;
	case MSR_GLOBAL_STATUS:
	case MSR_GLOBAL_STATUS_CLEAR:
	case MSR_GLOBAL_STATUS_SET:
		return &amd->global_status;
	default:
		return NULL;
	}
}

static uint64_t *find_register(struct pmu_cpu *cpu, uint32_t msr)
{
	const uint32_t offset = msr - MSR_PERF_CTL;

	if (offset < 2 * AMD_COUNTERS) {
		struct pmu_counter *counter = &cpu->amd.counters[offset / 2];

		return offset % 2 ? &counter->value : &counter->select;
	}
	if (msr - MSR_LEGACY_CTL < LEGACY_COUNTERS)
		return &cpu->amd.counters[msr - MSR_LEGACY_CTL].select;
	if (msr - MSR_LEGACY_COUNTER < LEGACY_COUNTERS)
		return &cpu->amd.counters[msr - MSR_LEGACY_COUNTER].value;
	if (msr == MSR_DEBUG_CTL)
		return &cpu->amd.debug_ctl;
	return cpu->perfmon_v2 ? find_v2_register(&cpu->amd, msr) : NULL;
}

/* A driver that knows nothing of the global control finds the counters enabled. */
static void amd_init(struct pmu_cpu *cpu)
{
	cpu->amd.global_ctrl = MAKE_64BIT_MASK(0, AMD_COUNTERS);
}

static void amd_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	if (leaf == 0x80000001) {
		cpu->env->regs[R_ECX] |= CPUID_EXT3_PERFCORE;
	} else if (leaf == 0x80000022 && cpu->perfmon_v2) {
		/* PerfMonV2, LBRv2, and freezing the LBR on an overflow. */
		pmu_set_cpuid(cpu, 7, ARRAY_SIZE(cpu->amd.lbr) / 2 << 4 | AMD_COUNTERS, 0, 0);
	}
}

static bool amd_rdmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val)
{
	const uint64_t *reg = find_register(cpu, msr);

	if (reg)
		*val = *reg;
	return reg;
}

static void amd_wrmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t val)
{
	uint64_t *reg = find_register(cpu, msr);

	if (msr == MSR_GLOBAL_STATUS_CLEAR)
		*reg &= ~val;
	else if (msr == MSR_GLOBAL_STATUS_SET)
		*reg |= val;
	else if (msr - MSR_PERF_CTL < 2 * AMD_COUNTERS && msr % 2)
		*reg = val & COUNTER_MASK;
	else if (msr != MSR_GLOBAL_STATUS)
		*reg = val;
}

static bool amd_rdpmc(const struct pmu_cpu *cpu, uint32_t index, uint64_t *val)
{
	if (index >= AMD_COUNTERS)
		return false;
	*val = cpu->amd.counters[index].value;
	return true;
}

static int64_t amd_advance(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	int64_t next = PMU_NEVER;

	for (int i = 0; i < AMD_COUNTERS; i++) {
		if (cpu->amd.global_ctrl & BIT(i) &&
		    pmu_counter_advance(cpu, &cpu->amd.counters[i], ns, may_interrupt, &next)) {
			cpu->amd.global_status |= BIT(i);
			pmu_interrupt(cpu);
		}
	}
	return next;
}

const struct pmu_unit amd_core_unit = {
	.init = amd_init,
	.cpuid = amd_cpuid,
	.rdmsr = amd_rdmsr,
	.wrmsr = amd_wrmsr,
	.rdpmc = amd_rdpmc,
	.advance = amd_advance,
};
