// SPDX-License-Identifier: GPL-2.0-only
/*
 * AMD's uncore counters. Each complex of eight cores shares those of an L3
 * cache, and all cores share those of the data fabric and the memory
 * controllers. None of them interrupts.
 */
#include "qemu/osdep.h"
#include "model.h"

/* Select and count registers alternate from each of these. */
#define MSR_L3		0xc0010230
#define MSR_FABRIC	0xc0010240
#define MSR_MEMORY	0xc0010800

#define L3_COUNTERS		6
#define OLD_FABRIC_COUNTERS	4
#define FABRIC_COUNTERS		16
/* Four in each of two controllers. */
#define MEMORY_COUNTERS		8
#define MEMORY_CONTROLLER_MASK	3
#define MEMORY_ENABLE		BIT_ULL(31)

#define CORES_PER_L3		8
#define MAX_CORES		64
#define CPUID_EXT3_PERFLLC	BIT(28)

struct shared_counter {
	uint64_t select;
	uint64_t value;
	int64_t now;		/* the time up to which it has counted */
};

static struct shared_counter l3[MAX_CORES / CORES_PER_L3][L3_COUNTERS];
static struct shared_counter fabric[FABRIC_COUNTERS], memory[MEMORY_COUNTERS];
/* Each vCPU is a thread. */
static GMutex lock;

static struct shared_counter *find_counter(const struct pmu_cpu *cpu, uint32_t msr)
{
	const unsigned int nr_fabric = cpu->perfmon_v2 ? FABRIC_COUNTERS : OLD_FABRIC_COUNTERS;

	if (msr - MSR_L3 < 2 * L3_COUNTERS)
		return &l3[env_cpu(cpu->env)->cpu_index / CORES_PER_L3][(msr - MSR_L3) / 2];
	if (msr - MSR_FABRIC < 2 * nr_fabric)
		return &fabric[(msr - MSR_FABRIC) / 2];
	if (msr - MSR_MEMORY < 2 * MEMORY_COUNTERS && cpu->perfmon_v2)
		return &memory[(msr - MSR_MEMORY) / 2];
	return NULL;
}

/* Returns the register at @msr, after writing @val to it unless that is NULL. */
static uint64_t exchange(const struct pmu_cpu *cpu, uint32_t msr, const uint64_t *val)
{
	const uint64_t enable = msr >= MSR_MEMORY ? MEMORY_ENABLE : SELECT_ENABLE;
	struct shared_counter *counter = find_counter(cpu, msr);
	uint64_t *reg = msr % 2 ? &counter->value : &counter->select, result;

	g_mutex_lock(&lock);
	/* Another CPU may have been here with a later time. */
	if (cpu->now > counter->now) {
		if (counter->select & enable)
			counter->value += cpu->now - counter->now;
		counter->now = cpu->now;
	}
	if (val)
		*reg = *val;
	counter->value &= COUNTER_MASK;
	result = *reg;
	g_mutex_unlock(&lock);
	return result;
}

static bool uncore_rdmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val)
{
	if (!find_counter(cpu, msr))
		return false;
	*val = exchange(cpu, msr, NULL);
	return true;
}

static void uncore_wrmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t val)
{
	exchange(cpu, msr, &val);
}

/* After the core's come four counters of the fabric, the L3's, and the fabric's others. */
static bool uncore_rdpmc(const struct pmu_cpu *cpu, uint32_t index, uint64_t *val)
{
	const uint32_t first_l3 = AMD_COUNTERS + OLD_FABRIC_COUNTERS;
	uint32_t msr;

	if (index < first_l3)
		msr = MSR_FABRIC + 2 * (index - AMD_COUNTERS);
	else if (index < first_l3 + L3_COUNTERS)
		msr = MSR_L3 + 2 * (index - first_l3);
	else if (index < AMD_COUNTERS + L3_COUNTERS + FABRIC_COUNTERS && cpu->perfmon_v2)
		msr = MSR_FABRIC + 2 * (index - AMD_COUNTERS - L3_COUNTERS);
	else
		return false;
	*val = exchange(cpu, msr + 1, NULL);
	return true;
}

static void uncore_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	target_ulong *regs = cpu->env->regs;

	if (leaf == 0x80000001) {
		regs[R_ECX] |= CPUID_EXT3_TOPOEXT | CPUID_EXT3_PERFNB | CPUID_EXT3_PERFLLC;
	} else if (leaf == 0x8000001d && subleaf == 3) {
		/* The threads that share the L3 cache, less one. QEMU has them all share it. */
		const uint32_t others = extract32(regs[R_EAX], 14, 12);

		regs[R_EAX] = deposit32(regs[R_EAX], 14, 12, MIN(others, CORES_PER_L3 - 1));
	} else if (leaf == 0x80000022 && cpu->perfmon_v2) {
		regs[R_EBX] |= MEMORY_COUNTERS << 16 | FABRIC_COUNTERS << 10;
		regs[R_ECX] = MEMORY_CONTROLLER_MASK;
	}
}

static void uncore_init(struct pmu_cpu *cpu)
{
	g_assert(env_cpu(cpu->env)->cpu_index < MAX_CORES);
}

const struct pmu_unit amd_uncore_unit = {
	.init = uncore_init,
	.cpuid = uncore_cpuid,
	.rdmsr = uncore_rdmsr,
	.wrmsr = uncore_wrmsr,
	.rdpmc = uncore_rdpmc,
};
