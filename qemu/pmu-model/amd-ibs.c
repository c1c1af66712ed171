// SPDX-License-Identifier: GPL-2.0-only
/*
 * AMD Instruction-Based Sampling. Register layouts are those of Linux's
 * arch/x86/include/asm/amd/ibs.h.
 */
#include "qemu/osdep.h"
#include "model.h"

#define MSR_IBS_FIRST		0xc0011030
/* Not on real hardware: see take_op_sample(). */
#define MSR_IBS_SCRIPT_FIRST	0x4000f030

#define IBS_CTL_LVT_OFFSET_VALID	BIT_ULL(8)

#define FETCH_ENABLE		BIT_ULL(48)
#define FETCH_VALID		BIT_ULL(49)
#define FETCH_COMPLETE		BIT_ULL(50)
#define FETCH_PHYSICAL_VALID	BIT_ULL(52)

#define OP_ENABLE		BIT_ULL(17)
#define OP_VALID		BIT_ULL(18)
#define OP_MAX_COUNT_EXTENDED	MAKE_64BIT_MASK(20, 7)

#define DATA3_LOAD		BIT_ULL(0)
#define DATA3_STORE		BIT_ULL(1)
#define DATA3_LINEAR_VALID	BIT_ULL(17)
#define DATA3_PHYSICAL_VALID	BIT_ULL(18)

static uint64_t physical_address(const struct pmu_cpu *cpu, uint64_t linear)
{
	const hwaddr page = cpu_get_phys_page_debug(env_cpu(cpu->env), linear & TARGET_PAGE_MASK);

	return page == -1 ? 0 : page | (linear & ~TARGET_PAGE_MASK);
}

static void take_fetch_sample(struct pmu_cpu *cpu)
{
	uint64_t *regs = cpu->ibs.regs;

	regs[FETCH_LINEAR] = cpu->env->eip;
	regs[FETCH_PHYSICAL] = physical_address(cpu, cpu->env->eip);
	regs[FETCH_CTL] |= FETCH_VALID | FETCH_COMPLETE;
	if (regs[FETCH_PHYSICAL])
		regs[FETCH_CTL] |= FETCH_PHYSICAL_VALID;
}

/*
 * The RIP is the guest's. The op is not decoded: samples take turns at being a
 * load and a store that hit the top of the stack in the L1 cache.
 *
 * A test can dictate the rest. Each IBS register has a twin in the script
 * range, and while the twin of IbsOpCtl is not zero, the twins of the data
 * registers are what an op sample holds. So is that of the RIP, unless it is 0.
 */
static void take_op_sample(struct pmu_cpu *cpu)
{
	const uint64_t *script = cpu->ibs.script;
	uint64_t *regs = cpu->ibs.regs;

	regs[OP_CTL] |= OP_VALID;
	regs[OP_RIP] = cpu->env->eip;

	if (script[OP_CTL]) {
		regs[OP_RIP] = script[OP_RIP] ?: regs[OP_RIP];
		for (enum ibs_register reg = OP_DATA; reg < IBS_REGISTERS; reg++)
			regs[reg] = script[reg];
		return;
	}

	memset(&regs[OP_DATA], 0, (IBS_REGISTERS - OP_DATA) * sizeof(*regs));
	regs[OP_LINEAR] = cpu->env->regs[R_ESP];
	regs[OP_PHYSICAL] = physical_address(cpu, regs[OP_LINEAR]);
	regs[OP_DATA3] = DATA3_LINEAR_VALID | (cpu->ibs.samples++ % 2 ? DATA3_STORE : DATA3_LOAD);
	if (regs[OP_PHYSICAL])
		regs[OP_DATA3] |= DATA3_PHYSICAL_VALID;
}

static uint64_t fetch_period(uint64_t ctl)
{
	return extract64(ctl, 0, 16) << 4;
}

static uint64_t op_period(uint64_t ctl)
{
	return extract64(ctl, 0, 16) << 4 | (ctl & OP_MAX_COUNT_EXTENDED);
}

static int64_t advance_fetch(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	struct ibs_state *ibs = &cpu->ibs;
	const uint64_t ctl = ibs->regs[FETCH_CTL], period = fetch_period(ctl);

	if (!(ctl & FETCH_ENABLE) || ctl & FETCH_VALID || !period)
		return PMU_NEVER;

	ibs->fetches += ns;
	if (ibs->fetches < period)
		return period - ibs->fetches;
	if (!may_interrupt) {
		ibs->fetches = period - 1;
		return 1;
	}
	ibs->fetches = period;
	take_fetch_sample(cpu);
	pmu_interrupt(cpu);
	return PMU_NEVER;
}

static int64_t advance_op(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	struct ibs_state *ibs = &cpu->ibs;
	const uint64_t ctl = ibs->regs[OP_CTL], period = op_period(ctl);

	if (!(ctl & OP_ENABLE) || ctl & OP_VALID || !period)
		return PMU_NEVER;

	ibs->ops += ns;
	if (ibs->ops < period)
		return period - ibs->ops;
	if (!may_interrupt) {
		ibs->ops = period - 1;
		return 1;
	}
	ibs->ops = 0;
	take_op_sample(cpu);
	pmu_interrupt(cpu);
	return PMU_NEVER;
}

static int64_t ibs_advance(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt)
{
	const int64_t fetch = advance_fetch(cpu, ns, may_interrupt);
	const int64_t op = advance_op(cpu, ns, may_interrupt);

	return MIN(fetch, op);
}

static void ibs_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
	target_ulong *regs = cpu->env->regs;

	if (leaf == 0x80000001)
		regs[R_ECX] |= CPUID_EXT3_IBS;
	else if (leaf == 0x8000001b)
		regs[R_EAX] = cpu->ibs_caps;
}

static uint64_t *find_register(struct pmu_cpu *cpu, uint32_t msr)
{
	static const uint32_t needed_caps[IBS_REGISTERS] = {
		[BRANCH_TARGET] = BIT(5), [FETCH_CTL_EXTENDED] = BIT(9), [OP_DATA4] = BIT(10),
	};
	const uint32_t reg = msr - MSR_IBS_FIRST;

	if (reg < IBS_REGISTERS)
		return needed_caps[reg] & ~cpu->ibs_caps ? NULL : &cpu->ibs.regs[reg];
	if (msr - MSR_IBS_SCRIPT_FIRST < IBS_REGISTERS)
		return &cpu->ibs.script[msr - MSR_IBS_SCRIPT_FIRST];
	return NULL;
}

static bool ibs_rdmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val)
{
	const uint64_t *reg = find_register(cpu, msr);

	if (!reg)
		return false;

	if (msr == MSR_IBS_FIRST + FETCH_CTL)
		*val = deposit64(*reg, 16, 16, cpu->ibs.fetches >> 4);
	else if (msr == MSR_IBS_FIRST + OP_CTL)
		*val = deposit64(*reg, 32, 27, cpu->ibs.ops);
	else if (msr == MSR_IBS_FIRST + IBS_CTL)
		*val = IBS_CTL_LVT_OFFSET_VALID;	/* offset 0 */
	else
		*val = *reg;
	return true;
}

static void ibs_wrmsr(struct pmu_cpu *cpu, uint32_t msr, uint64_t val)
{
	*find_register(cpu, msr) = val;
	if (msr == MSR_IBS_FIRST + FETCH_CTL)
		cpu->ibs.fetches = extract64(val, 16, 16) << 4;
	else if (msr == MSR_IBS_FIRST + OP_CTL)
		cpu->ibs.ops = extract64(val, 32, 27);
}

const struct pmu_unit amd_ibs_unit = {
	.cpuid = ibs_cpuid,
	.rdmsr = ibs_rdmsr,
	.wrmsr = ibs_wrmsr,
	.advance = ibs_advance,
};
