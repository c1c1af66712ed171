// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel's architectural counters, version 4. LBR, BTS and PT are enumerated
 * and their registers hold what is written, but they record nothing.
 */
#include "qemu/osdep.h"
#include "model.h"

#define MSR_PMC			0x0c1
#define MSR_EVENT_SELECT	0x186
#define MSR_FIXED_COUNTER	0x309
#define MSR_FIXED_CTRL		0x38d
#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_CTRL		0x38f
#define MSR_GLOBAL_STATUS_RESET	0x390

#define MISC_ENABLE_PERFMON	BIT_ULL(7)
#define MISC_ENABLE_NO_PEBS	BIT_ULL(12)
#define LBR_FORMAT_INFO		5

#define RDPMC_FIXED		BIT(30)

static bool is_storage(uint32_t msr)
{
	switch (msr) {
	case 0x1a6 ... 0x1a7:	/* off-core response */
	case 0x1c8 ... 0x1c9:	/* LBR select and top of stack */
	case 0x1d9:		/* DEBUGCTL */
	case 0x3f7:		/* front-end event select */
	case 0x560 ... 0x587:	/* PT */
	case 0x600:		/* DS area */
	case 0x680 ... 0x69f:	/* LBR from */
	case 0x6c0 ... 0x6df:	/* LBR to */
	case 0xdc0 ... 0xddf:	/* LBR info */
		return true;
	default:
		return false;
	}
}

static uint64_t *find_register(struct intel_state *intel, uint32_t msr)
{
	switch (msr) {
	case MSR_PMC ... MSR_PMC + INTEL_COUNTERS - 1:
		return &intel->counters[msr - MSR_PMC].value;
	case MSR_EVENT_SELECT ... MSR_EVENT_SELECT + INTEL_COUNTERS - 1:
		return &intel->counters[msr - MSR_EVENT_SELECT].select;
	case MSR_FIXED_COUNTER ... MSR_FIXED_COUNTER + INTEL_FIXED - 1:
		return &intel->counters[INTEL_COUNTERS + msr - MSR_FIXED_COUNTER].value;
	case MSR_FIXED_CTRL:
		return &intel->fixed_ctrl;
	case MSR_GLOBAL_STATUS:
		return &intel->global_status;
	case MSR_GLOBAL_CTRL:
		return &intel->global_ctrl;
	default:
		return is_storage(msr) ? &intel->storage[msr] : NULL;
	}
}

static bool intel_rdmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val)
{
	const uint64_t *reg = find_register(&cpu->intel, msr);

	if (reg)
		*val = *reg;
	else if (msr == MSR_IA32_MISC_ENABLE)
		*val = cpu->env->msr_ia32_misc_enable | MISC_ENABLE_PERFMON | MISC_ENABLE_NO_PEBS;
	else if (msr == MSR_IA32_PERF_CAPABILITIES)
		*val = LBR_FORMAT_INFO;
	else if (msr == MSR_GLOBAL_STATUS_RESET)
		*val = 0;
	else
		return false;
	return true;
}

/* A fixed counter has four control bits in place of a select register. */
static void set_fixed_selects(struct intel_state *intel)
{
	for (int i = 0; i < INTEL_FIXED; i++) {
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

	switch (msr) {
	case MSR_PMC ... MSR_PMC + INTEL_COUNTERS - 1:
		/* Without full-width writes, bit 31 is extended. */
		*reg = (int32_t)val & COUNTER_MASK;
		break;
	case MSR_FIXED_CTRL:
		*reg = val;
		set_fixed_selects(intel);
		break;
	case MSR_GLOBAL_STATUS_RESET:
		intel->global_status &= ~val;
		break;
	case MSR_IA32_MISC_ENABLE:
		cpu->env->msr_ia32_misc_enable = val;
		break;
	default:
		if (reg)
			*reg = val;
	}
}

static bool intel_rdpmc(const struct pmu_cpu *cpu, uint32_t index, uint64_t *val)
{
	if (index - RDPMC_FIXED < INTEL_FIXED)
		index = INTEL_COUNTERS + index - RDPMC_FIXED;
	else if (index >= INTEL_COUNTERS)
		return false;
	*val = cpu->intel.counters[index].value;
	return true;
}

static int64_t intel_advance(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	struct intel_state *intel = &cpu->intel;
	int64_t next = PMU_NEVER;

	for (int i = 0; i < INTEL_COUNTERS + INTEL_FIXED; i++) {
		const uint64_t bit = BIT_ULL(i < INTEL_COUNTERS ? i : 32 + i - INTEL_COUNTERS);

		if (intel->global_ctrl & bit &&
		    pmu_counter_advance(cpu, &intel->counters[i], ns, may_interrupt, &next)) {
			intel->global_status |= bit;
			pmu_interrupt(cpu);
		}
	}
	return next;
}

static void set_result(target_ulong *regs, uint32_t eax, uint32_t ebx, uint32_t ecx, uint32_t edx)
{
	regs[R_EAX] = eax;
	regs[R_EBX] = ebx;
	regs[R_ECX] = ecx;
	regs[R_EDX] = edx;
}

static void intel_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	target_ulong *regs = cpu->env->regs;

	if (leaf == 1) {
		regs[R_ECX] |= CPUID_EXT_DTES64 | CPUID_EXT_DSCPL | CPUID_EXT_PDCM;
		regs[R_EDX] |= CPUID_DTS;
	} else if (leaf == 7 && subleaf == 0) {
		regs[R_EBX] |= CPUID_7_0_EBX_INTEL_PT;
	} else if (leaf == 0xa) {
		/* Version 4, 48-bit counters, all seven architectural events. */
		set_result(regs, 7 << 24 | 48 << 16 | INTEL_COUNTERS << 8 | 4, 0, 0,
			   48 << 5 | INTEL_FIXED);
	} else if (leaf == 0x14 && subleaf == 0) {
		/* CR3 and IP filters, cycle mode, MTC; ToPA with many entries, one range. */
		set_result(regs, 1, 0xf, 0x7, 0);
	} else if (leaf == 0x14 && subleaf == 1) {
		/* Two address ranges; the MTC, cycle and PSB periods that QEMU gives KVM. */
		set_result(regs, 0x0249 << 16 | 2, 0x003f << 16 | 0x1fff, 0, 0);
	}
}

const struct pmu_unit intel_unit = {
	.cpuid = intel_cpuid,
	.rdmsr = intel_rdmsr,
	.wrmsr = intel_wrmsr,
	.rdpmc = intel_rdpmc,
	.advance = intel_advance,
};
