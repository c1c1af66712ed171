// SPDX-License-Identifier: GPL-2.0-only
/*
 * A functional model of x86 performance monitoring, enough for the unmodified
 * Linux drivers. It is not cycle-accurate: every event happens once per
 * nanosecond of virtual time.
 *
 * This file has the device, the clock and the dispatch to the units.
 */
#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "tcg/helper-tcg.h"
#include "hooks.h"
#include "model.h"

/* An emulated NMI handler is slow. Without this gap the guest would livelock. */
#define INTERRUPT_GAP_NS	200000
/* How soon to look again when an interrupt is due but cannot be raised. */
#define RETRY_NS		50000
#define IDLE_GAP_NS		1000000

#define APIC_EXT_LVT_INDEX	0x50
#define APIC_EXT_LVT_MASKED	BIT(16)

#define TYPE_PMU_MODEL "x86-pmu-model"

struct pmu_model {
	DeviceState parent;
	uint32_t ibs_caps;
	bool amd_core;
	bool amd_uncore;
	bool perfmon_v2;
	const struct pmu_unit *units[4];	/* ends in NULL */
	struct pmu_cpu *cpus;
};

static struct pmu_model *model;

static struct pmu_cpu *pmu_cpu_of(CPUState *cs)
{
	return &model->cpus[cs->cpu_index];
}

void pmu_interrupt(struct pmu_cpu *cpu)
{
	const bool locked = qemu_mutex_iothread_locked();

	cpu->quiet_until = cpu->now + INTERRUPT_GAP_NS;
	if (!locked)
		qemu_mutex_lock_iothread();
	cpu_interrupt(env_cpu(cpu->env), CPU_INTERRUPT_NMI);
	if (!locked)
		qemu_mutex_unlock_iothread();
}

/* Count what happened since the last call, and arm the timer for what is next. */
static void catch_up(struct pmu_cpu *cpu, bool may_interrupt)
{
	CPUState *cs = env_cpu(cpu->env);
	int64_t next = PMU_NEVER, ns;

	/* Under -icount, the clock may only be read where I/O is allowed. */
	cs->can_do_io = 1;
	ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - cpu->now;
	cpu->now += ns;

	for (const struct pmu_unit **unit = model->units; *unit; unit++) {
		const int64_t due =
			(*unit)->advance ? (*unit)->advance(cpu, ns, may_interrupt) : PMU_NEVER;

		next = MIN(next, due);
	}
	if (next == PMU_NEVER)
		timer_del(cpu->timer);
	else
		timer_mod(cpu->timer, MAX(cpu->now + MAX(next, RETRY_NS), cpu->quiet_until));
}

/*
 * Interrupts are raised only here, between two translation blocks, where the
 * guest's RIP and privilege level are exact.
 */
static void tick_on_vcpu(CPUState *cs, run_on_cpu_data data)
{
	struct pmu_cpu *cpu = data.host_ptr;
	const bool in_nmi = cpu->env->hflags2 & HF2_NMI_MASK ||
			    cs->interrupt_request & CPU_INTERRUPT_NMI;

	/* A halted CPU retires nothing, and is not worth waking often. */
	if (cs->halted)
		cpu->quiet_until = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + IDLE_GAP_NS;
	catch_up(cpu, !cs->halted && !in_nmi);
}

static void tick(void *opaque)
{
	struct pmu_cpu *cpu = opaque;

	async_run_on_cpu(env_cpu(cpu->env), tick_on_vcpu, RUN_ON_CPU_HOST_PTR(cpu));
}

static void set_edx_eax(CPUX86State *env, uint64_t val)
{
	env->regs[R_EAX] = (uint32_t)val;
	env->regs[R_EDX] = val >> 32;
}

void pmu_set_cpuid(const struct pmu_cpu *cpu, uint32_t eax, uint32_t ebx, uint32_t ecx,
		   uint32_t edx)
{
	cpu->env->regs[R_EAX] = eax;
	cpu->env->regs[R_EBX] = ebx;
	cpu->env->regs[R_ECX] = ecx;
	cpu->env->regs[R_EDX] = edx;
}

void pmu_model_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	if (!model)
		return;
	for (const struct pmu_unit **unit = model->units; *unit; unit++)
		(*unit)->cpuid(pmu_cpu_of(env_cpu(env)), leaf, subleaf);
}

/* A driver may hide the fault, so scripts/vm also looks for this line. */
static G_NORETURN void lacks_register(CPUX86State *env, const char *kind, uintptr_t return_address)
{
	qemu_log_mask(LOG_UNIMP, TYPE_PMU_MODEL ": CPU %d has no %s %#x\n",
		      env_cpu(env)->cpu_index, kind, (uint32_t)env->regs[R_ECX]);
	raise_exception_ra(env, EXCP0D_GPF, return_address);
}

/* The unit that has @msr, with its counts brought up to date. */
static const struct pmu_unit *claim_msr(CPUX86State *env, uint32_t msr, uintptr_t return_address)
{
	const enum msr_vendor vendor = pmu_msr_vendor(msr);
	uint64_t unused;

	if (!model)
		return NULL;
	for (const struct pmu_unit **unit = model->units; *unit; unit++) {
		struct pmu_cpu *cpu = pmu_cpu_of(env_cpu(env));

		if ((*unit)->rdmsr(cpu, msr, &unused)) {
			catch_up(cpu, false);
			return *unit;
		}
	}
	/* Without counters, be like a hypervisor that hides them: they read as 0. */
	if (!model->amd_core || vendor == MSR_VENDOR_NONE)
		return NULL;
	if (vendor == (IS_AMD_CPU(env) ? MSR_VENDOR_AMD : MSR_VENDOR_INTEL))
		lacks_register(env, "MSR", return_address);
	/* The other vendor's are no gap in the model. KVM probes for them. */
	raise_exception_ra(env, EXCP0D_GPF, return_address);
}

bool pmu_model_rdmsr(CPUX86State *env, uintptr_t return_address)
{
	const uint32_t msr = env->regs[R_ECX];
	const struct pmu_unit *unit = claim_msr(env, msr, return_address);
	uint64_t val;

	if (!unit)
		return false;
	unit->rdmsr(pmu_cpu_of(env_cpu(env)), msr, &val);
	set_edx_eax(env, val);
	return true;
}

bool pmu_model_wrmsr(CPUX86State *env, uintptr_t return_address)
{
	const uint64_t val = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);
	const uint32_t msr = env->regs[R_ECX];
	const struct pmu_unit *unit = claim_msr(env, msr, return_address);

	if (!unit)
		return false;
	unit->wrmsr(pmu_cpu_of(env_cpu(env)), msr, val);
	catch_up(pmu_cpu_of(env_cpu(env)), false);
	return true;
}

bool pmu_model_rdpmc(CPUX86State *env, uintptr_t return_address)
{
	struct pmu_cpu *cpu;
	uint64_t val;

	if (!model)
		return false;
	cpu = pmu_cpu_of(env_cpu(env));
	catch_up(cpu, false);
	for (const struct pmu_unit **unit = model->units; *unit; unit++) {
		if ((*unit)->rdpmc && (*unit)->rdpmc(cpu, env->regs[R_ECX], &val)) {
			set_edx_eax(env, val);
			return true;
		}
	}
	lacks_register(env, "counter", return_address);
}

/* AMD's extended LVT entries, through which Linux routes the IBS interrupt. */
static uint32_t *ext_lvt(int index)
{
	const unsigned int entry = index - APIC_EXT_LVT_INDEX;

	if (!model || entry >= ARRAY_SIZE(model->cpus->ext_lvt))
		return NULL;
	return &pmu_cpu_of(current_cpu)->ext_lvt[entry];
}

bool pmu_model_apic_read(int index, uint32_t *val)
{
	const uint32_t *entry = ext_lvt(index);

	if (entry)
		*val = *entry;
	return entry;
}

bool pmu_model_apic_write(int index, uint32_t val)
{
	uint32_t *entry = ext_lvt(index);

	if (entry)
		*entry = val;
	return entry;
}

static void pmu_model_realize(DeviceState *dev, Error **errp)
{
	const struct pmu_unit **unit;
	CPUState *cs;

	model = container_of(dev, struct pmu_model, parent);
	unit = model->units;
	if (!IS_AMD_CPU(&X86_CPU(first_cpu)->env))
		*unit++ = &intel_unit;
	else if (model->amd_core)
		*unit++ = &amd_core_unit;
	if (model->amd_core && model->amd_uncore)
		*unit++ = &amd_uncore_unit;
	if (model->ibs_caps)
		*unit++ = &amd_ibs_unit;

	model->cpus = g_new0(struct pmu_cpu, current_machine->smp.max_cpus);
	CPU_FOREACH(cs) {
		struct pmu_cpu *cpu = pmu_cpu_of(cs);

		cpu->env = cs->env_ptr;
		cpu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, tick, cpu);
		cpu->ibs_caps = model->ibs_caps;
		cpu->perfmon_v2 = model->perfmon_v2;
		for (size_t i = 0; i < ARRAY_SIZE(cpu->ext_lvt); i++)
			cpu->ext_lvt[i] = APIC_EXT_LVT_MASKED;
		for (unit = model->units; *unit; unit++) {
			if ((*unit)->init)
				(*unit)->init(cpu);
		}
	}
}

static Property pmu_model_properties[] = {
	/* CPUID leaf 0x8000001b, EAX. 0 leaves IBS out. */
	DEFINE_PROP_UINT32("ibs-caps", struct pmu_model, ibs_caps, 0),
	DEFINE_PROP_BOOL("amd-core", struct pmu_model, amd_core, true),
	DEFINE_PROP_BOOL("amd-uncore", struct pmu_model, amd_uncore, false),
	/* With it come LBRv2, more data fabric counters and those of the memory controllers. */
	DEFINE_PROP_BOOL("perfmon-v2", struct pmu_model, perfmon_v2, false),
	DEFINE_PROP_END_OF_LIST(),
};

static void pmu_model_class_init(ObjectClass *klass, void *data)
{
	DeviceClass *dc = DEVICE_CLASS(klass);

	dc->desc = "Functional model of x86 performance monitoring";
	dc->realize = pmu_model_realize;
	dc->hotpluggable = false;
	device_class_set_props(dc, pmu_model_properties);
}

static const TypeInfo pmu_model_types[] = {
	{
		.name = TYPE_PMU_MODEL,
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct pmu_model),
		.class_init = pmu_model_class_init,
	},
};

DEFINE_TYPES(pmu_model_types)
