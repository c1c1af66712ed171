// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel's architectural counters, on four kinds of core. LBR, BTS and PT are
 * enumerated and their registers hold what is written, but they record nothing.
 */
#include "qemu/osdep.h"
#include "model.h"

#define MSR_PMC			0x0c1
#define MSR_EVENT_SELECT	0x186
#define MSR_FIXED_COUNTER	0x309
#define MSR_METRICS		0x329
#define MSR_FIXED_CTRL		0x38d
#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_CTRL		0x38f
#define MSR_GLOBAL_STATUS_RESET	0x390
#define MSR_PEBS_ENABLE		0x3f1
#define MSR_FULL_WIDTH_PMC	0x4c1

#define MISC_ENABLE_PERFMON	BIT_ULL(7)
#define STATUS_PEBS_BUFFER	BIT_ULL(62)

#define RDPMC_FIXED		BIT(30)
#define RDPMC_METRICS		BIT(29)

/* Bits of PERF_CAPABILITIES. Every core here has trap-like PEBS and full-width writes. */
#define CAP_COMMON		(BIT(6) | BIT(7) | BIT(13))
#define CAP_LBR_WITH_INFO	5
#define CAP_LBR_ARCHITECTURAL	0x3f
#define CAP_PEBS_FORMAT_SHIFT	8
#define CAP_PEBS_BASELINE	BIT(14)
#define CAP_METRICS		BIT(15)

#define CPUID_7_0_EDX_HYBRID	BIT(15)

/* The topdown shares, in 255ths: a quarter each, and half of each at the second level. */
#define METRICS			0x202020203f404040

struct intel_core {
	int counters;
	int fixed;
	bool modern;		/* architectural LBR and adaptive PEBS */
	bool metrics;
	uint32_t leaf_a[4];
	uint32_t hybrid_type;	/* EAX of leaf 0x1a */
};

static const struct intel_core skylake = {
	.counters = 4, .fixed = 3, .leaf_a = { 0x07300404, 0, 0, 0x0603 },
};

static const struct intel_core sapphire_rapids = {
	.counters = 8, .fixed = 4, .modern = true, .metrics = true,
	.leaf_a = { 0x08300805, 0, 0xf, 0x8604 },
};

/* Leaf 0xA has only what both cores have. The driver knows about the rest. */
static const struct intel_core alder_lake[] = {
	{
		.counters = 8, .fixed = 4, .modern = true, .metrics = true,
		.leaf_a = { 0x07300605, 0, 7, 0x8603 }, .hybrid_type = 0x40000001,
	}, {
		.counters = 6, .fixed = 3, .modern = true,
		.leaf_a = { 0x07300605, 0, 7, 0x8603 }, .hybrid_type = 0x20000001,
	},
};

static void intel_init(struct pmu_cpu *cpu)
{
	const uint32_t version = cpu->env->cpuid_version;
	const uint32_t model = extract32(version, 16, 4) << 4 | extract32(version, 4, 4);

	if (model == 151)
		cpu->intel.core = &alder_lake[env_cpu(cpu->env)->cpu_index % 2];
	else
		cpu->intel.core = model == 143 ? &sapphire_rapids : &skylake;
}

static int pebs_format(const struct intel_core *core)
{
	return core->modern ? 4 : 3;
}

static uint64_t capabilities(const struct intel_core *core)
{
	return CAP_COMMON | pebs_format(core) << CAP_PEBS_FORMAT_SHIFT |
	       (core->modern ? CAP_LBR_ARCHITECTURAL | CAP_PEBS_BASELINE : CAP_LBR_WITH_INFO) |
	       (core->metrics ? CAP_METRICS : 0);
}

/* The bit of counters[i] in the global registers and in PEBS_ENABLE. */
static uint64_t global_bit(int i)
{
	return BIT_ULL(i < INTEL_COUNTERS ? i : 32 + i - INTEL_COUNTERS);
}

static bool is_storage(const struct intel_core *core, uint32_t msr)
{
	switch (msr) {
	case 0x1a6 ... 0x1a7:	/* off-core response */
	case 0x1d9:		/* DEBUGCTL */
	case MSR_PEBS_ENABLE:
	case 0x3f6 ... 0x3f7:	/* load latency and front-end event select */
	case 0x560 ... 0x561:	/* PT output */
	case 0x570 ... 0x572:	/* PT control, status and CR3 filter */
	case 0x580 ... 0x583:	/* PT address ranges */
	case 0x600:		/* DS area */
		return true;
	case 0x1c8 ... 0x1c9:	/* LBR select and top of stack */
	case 0x680 ... 0x69f:	/* LBR from */
	case 0x6c0 ... 0x6df:	/* LBR to */
	case 0xdc0 ... 0xddf:	/* LBR info */
		return !core->modern;
	case 0x3f2:		/* PEBS data */
	case 0x1200 ... 0x121f:	/* LBR info */
	case 0x14ce ... 0x14cf:	/* LBR control and depth */
	case 0x1500 ... 0x151f:	/* LBR from */
	case 0x1600 ... 0x161f:	/* LBR to */
		return core->modern;
	default:
		return false;
	}
}

static uint64_t *find_register(struct intel_state *intel, uint32_t msr)
{
	const struct intel_core *core = intel->core;

	if (msr - MSR_PMC < core->counters)
		return &intel->counters[msr - MSR_PMC].value;
	if (msr - MSR_FULL_WIDTH_PMC < core->counters)
		return &intel->counters[msr - MSR_FULL_WIDTH_PMC].value;
	if (msr - MSR_EVENT_SELECT < core->counters)
		return &intel->counters[msr - MSR_EVENT_SELECT].select;
	if (msr - MSR_FIXED_COUNTER < core->fixed)
		return &intel->counters[INTEL_COUNTERS + msr - MSR_FIXED_COUNTER].value;

	switch (msr) {
	case MSR_FIXED_CTRL:
		return &intel->fixed_ctrl;
	case MSR_GLOBAL_STATUS:
		return &intel->global_status;
	case MSR_GLOBAL_CTRL:
		return &intel->global_ctrl;
	default:
		return is_storage(core, msr) ? &intel->storage[msr] : NULL;
	}
}

static bool intel_rdmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val)
{
	const uint64_t *reg = find_register(&cpu->intel, msr);

	if (reg)
		*val = *reg;
	else if (msr == MSR_IA32_MISC_ENABLE)
		*val = cpu->env->msr_ia32_misc_enable | MISC_ENABLE_PERFMON;
	else if (msr == MSR_IA32_PERF_CAPABILITIES)
		*val = capabilities(cpu->intel.core);
	else if (msr == MSR_METRICS && cpu->intel.core->metrics)
		*val = METRICS;
	else if (msr == MSR_GLOBAL_STATUS_RESET)
		*val = 0;
	else
		return false;
	return true;
}

/* A fixed counter has four control bits in place of a select register. */
static void set_fixed_selects(struct intel_state *intel)
{
	for (int i = 0; i < intel->core->fixed; i++) {
		const uint64_t ctrl = intel->fixed_ctrl >> 4 * i;

		intel->counters[INTEL_COUNTERS + i].select = SELECT_ENABLE |
			(ctrl & BIT(0) ? SELECT_OS : 0) |
			(ctrl & BIT(1) ? SELECT_USR : 0) |
			(ctrl & BIT(3) ? SELECT_INT : 0);
	}
}

static void intel_wrmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t val)
{
	struct intel_state *intel = &cpu->intel;
	uint64_t *reg = find_register(intel, msr);

	if (reg)
		*reg = val;

	switch (msr) {
	case MSR_PMC ... MSR_PMC + INTEL_COUNTERS - 1:
		/* At this address, bit 31 is extended. */
		*reg = (int32_t)val & COUNTER_MASK;
		break;
	case MSR_FIXED_CTRL:
		set_fixed_selects(intel);
		break;
	case MSR_PEBS_ENABLE:
		/* On Skylake the upper bits are not for fixed counters, but for load latency. */
		for (int i = 0; i < INTEL_COUNTERS + (intel->core->modern ? INTEL_FIXED : 0); i++)
			intel->counters[i].precise = val & global_bit(i);
		break;
	case MSR_GLOBAL_STATUS_RESET:
		intel->global_status &= ~val;
		break;
	case MSR_IA32_MISC_ENABLE:
		cpu->env->msr_ia32_misc_enable = val;
		break;
	}
}

static bool intel_rdpmc(const struct pmu_cpu *cpu, uint32_t index, uint64_t *val)
{
	const struct intel_state *intel = &cpu->intel;

	if (index < intel->core->counters)
		*val = intel->counters[index].value;
	else if (index - RDPMC_FIXED < intel->core->fixed)
		*val = intel->counters[INTEL_COUNTERS + index - RDPMC_FIXED].value;
	else if (index == RDPMC_METRICS && intel->core->metrics)
		*val = METRICS;
	else
		return false;
	return true;
}

static void overflow(struct pmu_cpu *cpu, int i)
{
	struct intel_state *intel = &cpu->intel;

	if (!intel->counters[i].precise)
		intel->global_status |= global_bit(i);
	else if (intel_pebs_record(cpu, pebs_format(intel->core), i, global_bit(i)))
		intel->global_status |= STATUS_PEBS_BUFFER;
	else
		return;
	pmu_interrupt(cpu);
}

static int64_t intel_advance(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	struct intel_state *intel = &cpu->intel;
	int64_t next = PMU_NEVER;

	for (size_t i = 0; i < ARRAY_SIZE(intel->counters); i++) {
		struct pmu_counter *counter = &intel->counters[i];

		if (intel->global_ctrl & global_bit(i) &&
		    pmu_counter_advance(cpu, counter, ns, may_interrupt, &next)) {
			overflow(cpu, i);
			/* PEBS reloads the counter, perhaps without the driver coming by. */
			next = MIN(next, COUNTER_MASK + 1 - counter->value);
		}
	}
	return next;
}

static void intel_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	const struct intel_core *core = cpu->intel.core;
	target_ulong *regs = cpu->env->regs;

	if (leaf == 1) {
		regs[R_ECX] |= CPUID_EXT_DTES64 | CPUID_EXT_DSCPL | CPUID_EXT_PDCM;
		regs[R_EDX] |= CPUID_DTS;
	} else if (leaf == 7 && subleaf == 0) {
		regs[R_EBX] |= CPUID_7_0_EBX_INTEL_PT;
		regs[R_EDX] |= (core->modern ? CPUID_7_0_EDX_ARCH_LBR : 0) |
			       (core->hybrid_type ? CPUID_7_0_EDX_HYBRID : 0);
	} else if (leaf == 0xa) {
		pmu_set_cpuid(cpu, core->leaf_a[0], core->leaf_a[1], core->leaf_a[2],
			      core->leaf_a[3]);
	} else if (leaf == 0x14 && subleaf == 0) {
		/* CR3 and IP filters, cycle mode, MTC; ToPA with many entries, one range. */
		pmu_set_cpuid(cpu, 1, 0xf, 0x7, 0);
	} else if (leaf == 0x14 && subleaf == 1) {
		/* Two address ranges; the MTC, cycle and PSB periods that QEMU gives KVM. */
		pmu_set_cpuid(cpu, 0x0249 << 16 | 2, 0x003f << 16 | 0x1fff, 0, 0);
	} else if (leaf == 0x1a && core->modern) {
		pmu_set_cpuid(cpu, core->hybrid_type, 0, 0, 0);
	} else if (leaf == 0x1c && core->modern) {
		/* 8, 16 or 32 entries, every filter, and every field. */
		pmu_set_cpuid(cpu, 0x4000000b, 7, 7, 0);
	}
}

const struct pmu_unit intel_unit = {
	.init = intel_init,
	.cpuid = intel_cpuid,
	.rdmsr = intel_rdmsr,
	.wrmsr = intel_wrmsr,
	.rdpmc = intel_rdpmc,
	.advance = intel_advance,
};
