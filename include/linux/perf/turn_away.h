/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's record of the groups that it could not put on a PMU. */
#ifndef _LINUX_PERF_TURN_AWAY_H
#define _LINUX_PERF_TURN_AWAY_H

#include <linux/bits.h>
#include <linux/perf_event.h>

/**
 * enum perf_turn_away - why a group that could run on this CPU was not put on the PMU
 * @PERF_AWAY_DRIVER: pmu::add() or pmu::commit_txn() failed
 * @PERF_AWAY_REGISTER: they failed since a shared register had another value
 * @PERF_AWAY_EXCLUSIVE: an exclusive group was on
 * @PERF_AWAY_NOT_ALONE: the group is exclusive, and another was on
 * @PERF_AWAY_BEHIND: it was not tried, since a group before it had failed
 * @PERF_AWAY_FIRST: with another reason: the group was the first of its list,
 *	so rotating that list could not help it
 */
enum perf_turn_away {
	PERF_AWAY_DRIVER	= BIT(0),
	PERF_AWAY_REGISTER	= BIT(1),
	PERF_AWAY_EXCLUSIVE	= BIT(2),
	PERF_AWAY_NOT_ALONE	= BIT(3),
	PERF_AWAY_BEHIND	= BIT(4),
	PERF_AWAY_FIRST		= BIT(5),
};

/* Where @event or a copy of it was turned away. The mask follows the event in memory. */
static inline struct cpumask *perf_turned_away_cpus(struct perf_event *event)
{
	return to_cpumask((unsigned long *)(event + 1));
}

/**
 * perf_note_turn_away() - record a reason for which a group is being turned away
 * @leader: the leader of the group
 * @why: bits of &enum perf_turn_away
 *
 * A driver calls this from pmu::add() or pmu::commit_txn() if it knows more than
 * that it refuses. The record is in the original event, for its owner to read.
 * Thousands of copies can share that, so it is written only when it changes.
 */
static inline void perf_note_turn_away(struct perf_event *leader, unsigned int why)
{
	struct perf_event *original = leader->parent ?: leader;

	if (why & ~atomic_read(&original->turned_away_by))
		atomic_or(why, &original->turned_away_by);
}

/*
 * For the core, which also counts and notes the CPU. A copy counts only once.
 * @newest_id is the last ID that any event has been given. Returns whether this is
 * the first time for the original and all its copies.
 */
static inline bool perf_turn_away(struct perf_event *leader, unsigned int why, u64 newest_id)
{
	struct perf_event *original = leader->parent ?: leader;
	struct cpumask *cpus = perf_turned_away_cpus(original);

	perf_note_turn_away(leader, why);
	if (!cpumask_test_cpu(smp_processor_id(), cpus))
		cpumask_set_cpu(smp_processor_id(), cpus);
	if (atomic64_read(&original->turned_away_newest_id) < newest_id)
		atomic64_set(&original->turned_away_newest_id, newest_id);

	if (leader != original) {
		if (atomic_long_read(&leader->turned_away))
			return false;
		atomic_long_set(&leader->turned_away, 1);
	}
	return atomic_long_inc_return(&original->turned_away) == 1;
}

#endif /* _LINUX_PERF_TURN_AWAY_H */
