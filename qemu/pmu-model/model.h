/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include "cpu.h"
#include "qemu/timer.h"

#define PMU_NEVER	INT64_MAX

#define AMD_COUNTERS	6
/* The most that any Intel core has. */
#define INTEL_COUNTERS	8
#define INTEL_FIXED	4

struct pmu_counter {
	uint64_t select;	/* in the layout that both vendors share */
	uint64_t value;
	bool precise;		/* an overflow matters even without SELECT_INT */
};

struct amd_state {
	struct pmu_counter counters[AMD_COUNTERS];
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t debug_ctl;
	uint64_t lbr_config[2];
	uint64_t lbr[32];
};

/* In the order of their MSRs. */
enum ibs_register {
	FETCH_CTL,
	FETCH_LINEAR,
	FETCH_PHYSICAL,
	OP_CTL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	OP_LINEAR,
	OP_PHYSICAL,
	IBS_CTL,
	BRANCH_TARGET,
	FETCH_CTL_EXTENDED,
	OP_DATA4,
	IBS_REGISTERS,
};

struct ibs_state {
	uint64_t regs[IBS_REGISTERS];
	uint64_t script[IBS_REGISTERS];	/* what a test wants op samples to hold */
	uint64_t fetches;
	uint64_t ops;
	unsigned int samples;
};

struct intel_state {
	const struct intel_core *core;
	struct pmu_counter counters[INTEL_COUNTERS + INTEL_FIXED];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t storage[0x1620];	/* indexed by MSR */
};

struct pmu_cpu {
	CPUX86State *env;
	QEMUTimer *timer;
	int64_t now;		/* the time up to which events are counted */
	int64_t quiet_until;	/* no interrupt is raised before this */
	uint32_t ibs_caps;
	bool perfmon_v2;
	uint32_t ext_lvt[4];
	struct amd_state amd;
	struct ibs_state ibs;
	struct intel_state intel;
};

/* One block of monitoring hardware. init, rdpmc and advance are optional. */
struct pmu_unit {
	void (*init)(struct pmu_cpu *cpu);
	/* Amend the result of CPUID, which is in the guest's registers. */
	void (*cpuid)(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf);
	bool (*rdmsr)(struct pmu_cpu *cpu, uint32_t msr, uint64_t *val);
	/* Called only for an MSR that rdmsr accepts. */
	void (*wrmsr)(struct pmu_cpu *cpu, uint32_t msr, uint64_t val);
	bool (*rdpmc)(const struct pmu_cpu *cpu, uint32_t index, uint64_t *val);
	/* Let @ns pass. Return the time to the next interrupt, or PMU_NEVER. */
	int64_t (*advance)(struct pmu_cpu *cpu, int64_t ns, bool may_interrupt);
};

extern const struct pmu_unit amd_core_unit, amd_ibs_unit, amd_uncore_unit, intel_unit;

#define SELECT_USR	BIT_ULL(16)
#define SELECT_OS	BIT_ULL(17)
#define SELECT_INT	BIT_ULL(20)
#define SELECT_ENABLE	BIT_ULL(22)
#define COUNTER_MASK	MAKE_64BIT_MASK(0, 48)

/* Whose monitoring hardware has an MSR at some address. */
enum msr_vendor {
	MSR_VENDOR_NONE,
	MSR_VENDOR_AMD,
	MSR_VENDOR_INTEL,
};

enum msr_vendor pmu_msr_vendor(uint32_t msr);
bool pmu_counter_advance(const struct pmu_cpu *cpu, struct pmu_counter *counter,
			 int64_t ns, bool may_interrupt, int64_t *next);
void pmu_interrupt(struct pmu_cpu *cpu);
void pmu_set_cpuid(const struct pmu_cpu *cpu, uint32_t eax, uint32_t ebx, uint32_t ecx,
		   uint32_t edx);
bool intel_pebs_record(struct pmu_cpu *cpu, int format, int counter, uint64_t status_bit);

#endif
