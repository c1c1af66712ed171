// SPDX-License-Identifier: GPL-2.0-only
/* A 48-bit counter and its event select register, as both vendors have them. */
#include "qemu/osdep.h"
#include "model.h"

static bool counts_at_current_level(const struct pmu_cpu *cpu, uint64_t select)
{
	return select & (cpu->env->hflags & HF_CPL_MASK ? SELECT_USR : SELECT_OS);
}

/*
 * Returns true if the counter overflowed and that must be reported, and lowers
 * *next to the time until it does so again.
 *
 * The model does not see changes of privilege level, so USR and OS do not
 * affect the count. They do decide where an overflow lands: the counter waits
 * at its maximum until the CPU is found at a level that it counts.
 */
bool pmu_counter_advance(const struct pmu_cpu *cpu, struct pmu_counter *counter,
			 int64_t ns, bool may_interrupt, int64_t *next)
{
	const uint64_t select = counter->select;

	if (!(select & SELECT_ENABLE) || !(select & (SELECT_USR | SELECT_OS)))
		return false;

	counter->value += ns;
	if (!(select & SELECT_INT) && !counter->precise) {
		counter->value &= COUNTER_MASK;
		return false;
	}
	if (counter->value > COUNTER_MASK) {
		if (may_interrupt && counts_at_current_level(cpu, select)) {
			counter->value &= COUNTER_MASK;
			return true;
		}
		counter->value = COUNTER_MASK;
	}
	*next = MIN(*next, COUNTER_MASK + 1 - counter->value);
	return false;
}
