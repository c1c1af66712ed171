// SPDX-License-Identifier: GPL-2.0-only
/*
 * PEBS records, so that perf's default event has samples. A record has the
 * instruction pointer, flags, counter and time, and is otherwise zero. Layouts
 * are those of Linux's arch/x86/events/intel/ds.c and asm/intel_ds.h.
 */
#include "qemu/osdep.h"
#include "model.h"

#define MSR_PEBS_DATA_CONFIG	0x3f2
#define MSR_DS_AREA		0x600

#define DATA_MEMORY	BIT(0)
#define DATA_REGISTERS	BIT(1)
#define DATA_XMM	BIT(2)
#define DATA_LBR	BIT(3)

/* Sizes are in 64-bit words. The largest record has every group, and 256 branches. */
#define MAX_WORDS	(4 + 4 + 18 + 32 + 3 * 256)

struct debug_store {
	uint64_t bts[4];
	uint64_t base, index, maximum, threshold;
	uint64_t reset[INTEL_COUNTERS + INTEL_FIXED];
};

static int fill_format_3(const struct pmu_cpu *cpu, uint64_t status_bit, uint64_t *record)
{
	record[0] = cpu->env->eflags;
	record[1] = cpu->env->eip;
	record[18] = status_bit;
	record[22] = cpu->env->eip;
	record[24] = cpu_get_tsc(cpu->env);
	return 25;
}

static int fill_format_4(const struct pmu_cpu *cpu, uint64_t status_bit, uint64_t *record)
{
	const uint64_t groups = cpu->intel.storage[MSR_PEBS_DATA_CONFIG];
	int words = groups & DATA_MEMORY ? 8 : 4;

	if (groups & DATA_REGISTERS) {
		record[words] = cpu->env->eflags;
		record[words + 1] = cpu->env->eip;
		words += 18;
	}
	if (groups & DATA_XMM)
		words += 32;
	if (groups & DATA_LBR)
		words += 3 * (extract64(groups, 24, 8) + 1);

	record[0] = (uint64_t)words * sizeof(*record) << 48 | groups;
	record[1] = cpu->env->eip;
	record[2] = status_bit;
	record[3] = cpu_get_tsc(cpu->env);
	return words;
}

/* Record an overflow and reload the counter. Returns whether the buffer wants an interrupt. */
bool intel_pebs_record(struct pmu_cpu *cpu, int format, int counter, uint64_t status_bit)
{
	const uint64_t area = cpu->intel.storage[MSR_DS_AREA];
	CPUState *cs = env_cpu(cpu->env);
	uint64_t record[MAX_WORDS] = {};
	struct debug_store ds;
	size_t size;

	if (cpu_memory_rw_debug(cs, area, &ds, sizeof(ds), false))
		return false;
	cpu->intel.counters[counter].value = ds.reset[counter] & COUNTER_MASK;

	size = (format == 3 ? fill_format_3 : fill_format_4)(cpu, status_bit, record) * 8;
	if (ds.index + size <= ds.maximum) {
		cpu_memory_rw_debug(cs, ds.index, record, size, true);
		ds.index += size;
		cpu_memory_rw_debug(cs, area + offsetof(struct debug_store, index), &ds.index,
				    sizeof(ds.index), true);
	}
	return ds.index >= ds.threshold;
}
