// SPDX-License-Identifier: GPL-2.0
/*
 * Give out the counters and shared registers of a PMU.
 *
 * That an event cannot use a counter does not clear its holder, which may have
 * pushed a third event onto one that it can use. So this is a bipartite matching.
 * When that fails, the counters that the search has visited are the shortage:
 * their events can go nowhere else, and each makes room by leaving.
 */
#include "placement.h"

#include <linux/bitops.h>

/* Our own events have been disabled or have exited by the time that they are looked at. */
static bool needs_room(const struct who_placement *placement, const struct who_event *member)
{
	return member->info.pmu_type == placement->pmu_type &&
	       (member->info.state != WHO_STATE__OFF || who_event__is_own(member));
}

/* The first event from @member on, in its group, that takes room on the PMU; or NULL. */
const struct who_event *who_placement__member(const struct who_placement *placement,
					      const struct who_event *member)
{
	while (member && !needs_room(placement, member))
		member = member->next_member;
	return member;
}

/* Take one of the @usable counters, moving other events out of the way if need be. */
static bool take_counter(struct who_placement *placement, u64 usable, u64 *visited)
{
	const u64 free = usable & ~placement->taken;
	int counter = -1;

	if (free)
		counter = fls64(free) - 1;
	while (counter < 0 && usable & ~*visited) {
		const int other = fls64(usable & ~*visited) - 1;

		*visited |= BIT_ULL(other);
		if (take_counter(placement, placement->alternatives[other], visited))
			counter = other;
	}
	if (counter < 0)
		return false;

	placement->taken |= BIT_ULL(counter);
	placement->alternatives[counter] = usable;
	return true;
}

static bool take_register(struct who_placement *placement, const struct who_shared_reg *reg)
{
	u32 in_use = 0;

	for (int i = 0; i < placement->nr_regs; i++) {
		if (placement->regs[i].name != reg->name)
			continue;
		if (placement->regs[i].value == reg->value)
			return true;
		in_use++;
	}
	if (in_use >= reg->count)
		return false;
	if (placement->nr_regs < WHO_MAX_REG_VALUES)
		placement->regs[placement->nr_regs++] = *reg;
	return true;
}

/* A pair counts as two counters. Drivers that have pairs keep them together. */
static int counters_needed(const struct who_info *info)
{
	return info->counters_usable ? 1 + info->counter_pair : 0;
}

static struct who_shortage add_registers(struct who_placement *placement,
					 const struct who_info *info)
{
	for (int i = 0; i < WHO_INFO_REGS && info->shared_regs[i].name; i++) {
		if (!take_register(placement, &info->shared_regs[i])) {
			return (struct who_shortage) {
				.cause = WHO_CAUSE__REGISTER, .reg = info->shared_regs[i],
			};
		}
	}
	return (struct who_shortage) {};
}

static struct who_shortage add_counters(struct who_placement *placement,
					const struct who_info *info)
{
	for (int got = 0; got < counters_needed(info); got++) {
		u64 visited = 0;

		if (!take_counter(placement, info->counters_usable, &visited)) {
			return (struct who_shortage) {
				.cause = WHO_CAUSE__COUNTERS,
				.counters = visited,
				.usable = info->counters_usable,
				.needed = got,
				.pair = info->counter_pair,
				.precise = info->precise_ip,
			};
		}
	}
	return (struct who_shortage) {};
}

/* Say how many of the scarce counters the group needs, if it got some before @failed. */
static void count_needed(const struct who_placement *placement, const struct who_event *leader,
			 const struct who_event *failed, struct who_shortage *shortage)
{
	const struct who_event *member;
	bool got_some = shortage->needed;
	int needed = 0;

	who_placement__for_each_member(placement, leader, member) {
		got_some |= member == failed && needed;
		if (!(member->info.counters_usable & ~shortage->counters))
			needed += counters_needed(&member->info);
	}
	shortage->needed = got_some ? needed : 0;
}

/* Most of a placement is unused. */
static void copy_placement(struct who_placement *to, const struct who_placement *from)
{
	to->pmu_type = from->pmu_type;
	to->taken = from->taken;
	to->nr_regs = from->nr_regs;
	for (u64 left = from->taken; left; left &= left - 1)
		to->alternatives[__builtin_ctzll(left)] = from->alternatives[__builtin_ctzll(left)];
	for (int i = 0; i < from->nr_regs; i++)
		to->regs[i] = from->regs[i];
}

/* Add the whole group of @leader, or return what is lacking and leave @placement as it is. */
struct who_shortage who_placement__add_group(struct who_placement *placement,
					     const struct who_event *leader)
{
	struct who_shortage shortage = {};
	const struct who_event *member;
	struct who_placement tried;

	copy_placement(&tried, placement);
	who_placement__for_each_member(placement, leader, member) {
		shortage = add_registers(&tried, &member->info);
		if (shortage.cause)
			return shortage;
	}
	who_placement__for_each_member(placement, leader, member) {
		shortage = add_counters(&tried, &member->info);
		if (shortage.cause) {
			count_needed(placement, leader, member, &shortage);
			return shortage;
		}
	}
	copy_placement(placement, &tried);
	return shortage;
}

/* For groups that take turns, and so have every counter at one time or another. */
void who_placement__add_what_fits(struct who_placement *placement, const struct who_event *leader)
{
	const struct who_event *member;

	who_placement__for_each_member(placement, leader, member) {
		add_registers(placement, &member->info);
		add_counters(placement, &member->info);
	}
}

/* who_placement__add_group(), with the tests of the kernel's group_can_go_on() before it. */
struct who_shortage who_placement__add_list_group(struct who_placement *placement,
						  const struct who_event *leader)
{
	struct who_shortage shortage = {};

	if (!who_placement__member(placement, leader))
		return shortage;
	if (placement->exclusive)
		shortage.cause = WHO_CAUSE__EXCLUSIVE;
	else if (leader->info.exclusive && placement->list_started)
		shortage.cause = WHO_CAUSE__NOT_ALONE;
	else
		shortage = who_placement__add_group(placement, leader);

	placement->list_started |= !shortage.cause;
	placement->exclusive |= !shortage.cause && leader->info.exclusive;
	return shortage;
}

static bool has_other_value(const struct who_info *info, const struct who_shared_reg *reg)
{
	for (int i = 0; i < WHO_INFO_REGS; i++) {
		const struct who_shared_reg *other = &info->shared_regs[i];

		if (other->name && other->name == reg->name && other->value != reg->value)
			return true;
	}
	return false;
}

/* Whether the leaving of @event would. @same_list: it has the rank of the group that lacks. */
bool who_shortage__is_eased_by(const struct who_shortage *shortage, const struct who_event *event,
			       bool same_list)
{
	const u64 usable = event->info.counters_usable;

	switch (shortage->cause) {
	case WHO_CAUSE__EXCLUSIVE:
		return event->leader->info.exclusive;
	case WHO_CAUSE__NOT_ALONE:
		return same_list;
	case WHO_CAUSE__REGISTER:
		return has_other_value(&event->info, &shortage->reg);
	case WHO_CAUSE__COUNTERS:
		return usable && !(usable & ~shortage->counters);
	case WHO_CAUSE__TURNED_AWAY:
	case WHO_CAUSE__STUCK:
		return true;
	case WHO_CAUSE__NONE ... WHO_CAUSE__SLOTS:
	case WHO_CAUSE__BEHIND:
	case WHO_CAUSE__NO_AUX_BUFFER ... WHO_CAUSE__LAST:
	default:
		return false;
	}
}
