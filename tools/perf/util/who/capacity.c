// SPDX-License-Identifier: GPL-2.0
/*
 * Work out how full a PMU is, by filling it as the kernel does. The states in a
 * snapshot cannot say: they are read one by one, while the events take turns.
 */
#include "capacity.h"

#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "intlist.h"
#include "names.h"
#include "placement.h"
#include "pmu.h"
#include "queue.h"
#include "survey.h"
#include "view.h"

static int count_members(const struct who_placement *placement, const struct who_event *leader)
{
	const struct who_event *member;
	int nr = 0;

	who_placement__for_each_member(placement, leader, member)
		nr++;
	return nr;
}

static bool is_resident(const struct who_event *leader)
{
	return !leader->info.cgroup_id && leader->info.state >= WHO_STATE__INACTIVE;
}

static struct who_load load_counters(const struct who_capacity *capacity,
				     const struct who_snapshot *snapshot, int cpu, u64 watchdog)
{
	const struct who_event *first = who_snapshot__on_cpu(snapshot, cpu), *leader;
	const struct who_starved subject = { .watchdog_counters = watchdog };
	const struct who_resources *pmu = &capacity->pmu;
	struct who_placement placement = { .pmu_type = pmu->type };
	struct who_load load = {};
	struct who_event unseen;

	if (who_starved__watchdog(&subject, pmu, &unseen))
		who_placement__add_group(&placement, &unseen);
	for (leader = first; leader; leader = leader->next_here) {
		if (!is_resident(leader) || !leader->info.pinned)
			continue;
		who_placement__add_what_fits(&placement, leader);
		placement.exclusive |= leader->info.exclusive && count_members(&placement, leader);
	}
	load.pinned = hweight64(placement.taken);

	for (leader = first; leader; leader = leader->next_here) {
		if (!is_resident(leader) || leader->info.pinned)
			continue;
		load.flexible += count_members(&placement, leader);
		if (!who_placement__add_list_group(&placement, leader).cause)
			continue;
		load.take_turns = true;
		who_placement__add_what_fits(&placement, leader);
	}
	if (placement.exclusive)
		return load;
	load.free = max(pmu->counters - (int)hweight32((u32)placement.taken), 0);
	load.free_other = max(pmu->fixed_counters -
			      (int)hweight32(placement.taken >> WHO_FIRST_FIXED_COUNTER), 0);
	return load;
}

/* A breakpoint has its slot whatever its state. */
static struct who_load load_slots(const struct who_capacity *capacity,
				  const struct who_snapshot *snapshot, int cpu)
{
	const struct who_resources *pmu = &capacity->pmu;
	struct who_load load = { .free = pmu->data_slots };
	const struct who_event *leader, *member;

	load.free_other = pmu->slots_separate ? pmu->instruction_slots : 0;
	for (leader = who_snapshot__on_cpu(snapshot, cpu); leader; leader = leader->next_here) {
		who_event__for_each_member(leader, member) {
			const bool on_code = !(member->info.bp_type & HW_BREAKPOINT_RW);

			if (member->info.pmu_type != pmu->type)
				continue;
			load.pinned++;
			--*(on_code && pmu->slots_separate ? &load.free_other : &load.free);
		}
	}
	return load;
}

static void add_load(struct who_capacity *capacity, struct who_load load, int cpu)
{
	struct who_load *same = capacity->loads, *end = capacity->loads + capacity->nr_loads;

	while (same < end &&
	       (same->pinned != load.pinned || same->flexible != load.flexible ||
		same->take_turns != load.take_turns || same->free != load.free ||
		same->free_other != load.free_other))
		same++;
	load.cpus = perf_cpu_map__new_int(cpu);
	if (same == end) {
		capacity->loads[capacity->nr_loads++] = load;
		return;
	}
	perf_cpu_map__merge(&same->cpus, load.cpus);
	perf_cpu_map__put(load.cpus);
}

/* The most events that any task or cgroup has on one CPU. */
static int count_visitors(const struct who_snapshot *snapshot, const struct who_resources *pmu,
			  int cpu)
{
	struct intlist *places = intlist__new(NULL);
	const struct who_event *event;
	long most = 0;

	who_snapshot__for_each(snapshot, event) {
		const struct who_info *info = &event->info;
		const bool holds = pmu->type == PERF_TYPE_BREAKPOINT ?
					   info->state > WHO_STATE__EXIT :
					   min(info->state, event->leader->info.state) >=
						   WHO_STATE__INACTIVE;
		struct int_node *node = NULL;

		if (places && info->pmu_type == pmu->type && holds &&
		    (info->cpu < 0 || info->cpu == cpu) &&
		    (info->cgroup_id || who_info__has_target(info)))
			node = intlist__findnew(places, info->cgroup_id ?
								~info->cgroup_id :
								(u64)who_info__task(info));
		if (!node)
			continue;
		node->priv = (void *)((long)node->priv + 1);
		most = max_t(long, most, (long)node->priv);
	}
	intlist__delete(places);
	return most;
}

static const char *find_blocker(const struct who_snapshot *snapshot,
				const struct who_resources *pmu)
{
	const struct who_event *event;

	/* Most events of a core PMU take no class. */
	if (!pmu->exclusive_class || pmu->is_core)
		return NULL;
	who_snapshot__for_each(snapshot, event) {
		if (who_info__conflicts_with(&event->info, pmu->exclusive_class))
			return who_info__pmu_name(&event->info);
	}
	return NULL;
}

/* With a NULL @view, only what it has. Otherwise also its load on the CPUs @only, or all. */
void who_capacity__measure(struct who_capacity *capacity, const struct perf_pmu *pmu,
			   const struct who_view *view, struct perf_cpu_map *only)
{
	const struct who_snapshot *snapshot = view ? &view->snapshot : NULL;
	struct perf_cpu_map *cpus;
	struct perf_cpu cpu;
	unsigned int idx;
	u64 watchdog;
	bool described;

	*capacity = (struct who_capacity) {};
	who_resources__read(&capacity->pmu, pmu);
	described = capacity->pmu.counters > 0 || capacity->pmu.data_slots > 0;
	if (!described && pmu->is_core)
		capacity->pmu.counters = who__count_general_counters(pmu);
	if (!view)
		return;

	watchdog = snapshot->listed ? 0 : who__watchdog_counters(pmu);
	capacity->unseen_watchdog = watchdog;
	capacity->at_most = !snapshot->listed;
	capacity->blocked_by = find_blocker(snapshot, &capacity->pmu);
	if (!described)
		return;

	cpus = cpu_map__online();
	capacity->loads = calloc(perf_cpu_map__nr(cpus), sizeof(*capacity->loads));
	perf_cpu_map__for_each_cpu(cpu, idx, cpus) {
		if (!capacity->loads || (only && !perf_cpu_map__has(only, cpu)) ||
		    ((pmu->is_core || pmu->is_uncore) && pmu->cpus &&
		     !perf_cpu_map__has(pmu->cpus, cpu)))
			continue;
		if (!capacity->nr_loads)
			capacity->visitors = count_visitors(snapshot, &capacity->pmu, cpu.cpu);
		add_load(capacity, pmu->type == PERF_TYPE_BREAKPOINT ?
			 load_slots(capacity, snapshot, cpu.cpu) :
			 load_counters(capacity, snapshot, cpu.cpu, watchdog), cpu.cpu);
	}
	perf_cpu_map__put(cpus);
}

void who_capacity__exit(struct who_capacity *capacity)
{
	for (int i = 0; i < capacity->nr_loads; i++)
		perf_cpu_map__put(capacity->loads[i].cpus);
	free(capacity->loads);
}
