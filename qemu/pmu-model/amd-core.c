// SPDX-License-Identifier: GPL-2.0-only
/* AMD's six core counters (PerfCtrExtCore), without PerfMonV2. */
#include "qemu/osdep.h"
#include "model.h"

/* Select and count registers alternate from here. */
#define MSR_PERF_CTL	0xc0010200

static uint64_t *find_register(struct pmu_cpu *cpu, uint32_t msr)
{
	const uint32_t offset = msr - MSR_PERF_CTL;
	struct pmu_counter *counter;

	if (offset >= 2 * AMD_COUNTERS)
		return NULL;
	counter = &cpu->amd.counters[offset / 2];
	return offset % 2 ? &counter->value : &counter->select;
}

static void amd_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	if (leaf == 0x80000001)
		cpu->env->regs[R_ECX] |= CPUID_EXT3_PERFCORE;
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
	*find_register(cpu, msr) = msr % 2 ? val & COUNTER_MASK : val;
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
		if (pmu_counter_advance(cpu, &cpu->amd.counters[i], ns, may_interrupt, &next))
			pmu_interrupt(cpu);
	}
	return next;
}

const struct pmu_unit amd_core_unit = {
	.cpuid = amd_cpuid,
	.rdmsr = amd_rdmsr,
	.wrmsr = amd_wrmsr,
	.rdpmc = amd_rdpmc,
	.advance = amd_advance,
};
