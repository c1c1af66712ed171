/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What TCG and the APIC call in the PMU model. Each hook runs on the vCPU's
 * thread. Those that return bool return false for a register that is not the
 * model's, which is all of them without "-device x86-pmu-model". They raise #GP
 * for a monitoring register that this CPU lacks.
 */
#ifndef PMU_MODEL_HOOKS_H
#define PMU_MODEL_HOOKS_H

#include "cpu.h"

void pmu_model_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf);
bool pmu_model_rdmsr(CPUX86State *env, uintptr_t return_address);
bool pmu_model_wrmsr(CPUX86State *env, uintptr_t return_address);
bool pmu_model_rdpmc(CPUX86State *env, uintptr_t return_address);
bool pmu_model_apic_read(int index, uint32_t *val);
bool pmu_model_apic_write(int index, uint32_t val);

#endif
