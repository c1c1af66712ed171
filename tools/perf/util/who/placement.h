/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_PLACEMENT_H
#define __PERF_WHO_PLACEMENT_H

#include "diagnosis.h"

#define WHO_MAX_COUNTERS	64
#define WHO_MAX_REG_VALUES	16

/**
 * struct who_placement - one CPU's PMU, as the kernel would fill it
 * @pmu_type: which PMU. Events of others, such as software ones, take no room.
 * @taken: the counters that have an event
 * @alternatives: for each of those, the counters that its event may use
 * @regs: the values in the shared registers
 * @nr_regs: how many
 * @exclusive: for who_placement__add_list_group(): an exclusive group is on
 * @list_started: likewise: so is a group of the list that is being added
 *
 * Set the type, and zero the rest.
 */
struct who_placement {
	u32 pmu_type;
	u64 taken;
	u64 alternatives[WHO_MAX_COUNTERS];
	struct who_shared_reg regs[WHO_MAX_REG_VALUES];
	int nr_regs;
	bool exclusive;
	bool list_started;
};

#define who_placement__for_each_member(placement, leader, member) \
	for (member = who_placement__member(placement, leader); member; \
	     member = who_placement__member(placement, member->next_member))

const struct who_event *who_placement__member(const struct who_placement *placement,
					      const struct who_event *member);
struct who_shortage who_placement__add_group(struct who_placement *placement,
					     const struct who_event *leader);
void who_placement__add_what_fits(struct who_placement *placement, const struct who_event *leader);
struct who_shortage who_placement__add_list_group(struct who_placement *placement,
						  const struct who_event *leader);
bool who_shortage__is_eased_by(const struct who_shortage *shortage, const struct who_event *event,
			       bool same_list);

static inline void who_placement__start_list(struct who_placement *placement)
{
	placement->list_started = false;
}

#endif /* __PERF_WHO_PLACEMENT_H */
