// SPDX-License-Identifier: GPL-2.0
/* Find the groups that the scheduler considers before the subject, or by turns with it. */
#include "queue.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <perf/cpumap.h>

#include "intlist.h"

/* Visitors are tasks, cgroups and CPUs, whose numbers must not be confused. */
#define VISITOR_TASK	BIT_ULL(63)
#define VISITOR_CPU	BIT_ULL(62)

struct search {
	struct who_queue *queue;
	size_t size;
	bool failed;
	const struct who_snapshot *snapshot;
	const struct who_resources *pmu;
	const struct who_starved *subject;
	enum who_rank rank;
};

enum who_rank who_event__rank(const struct who_event *leader)
{
	if (who_info__has_target(&leader->info))
		return leader->info.pinned ? WHO_RANK__TASK_PINNED : WHO_RANK__TASK_FLEXIBLE;
	return leader->info.pinned ? WHO_RANK__CPU_PINNED : WHO_RANK__CPU_FLEXIBLE;
}

/* Make @event stand for the NMI watchdog, if that is on and cannot be seen. Else NULL. */
const struct who_event *who_starved__watchdog(const struct who_starved *subject,
					      const struct who_resources *pmu,
					      struct who_event *event)
{
	*event = (struct who_event) {
		.info = {
			.pmu_type = pmu->type, .pinned = true, .state = WHO_STATE__ACTIVE,
			.counters_usable = subject->watchdog_counters,
		},
		.root = event, .leader = event, .own_fd = -1,
	};
	return subject->watchdog_counters ? event : NULL;
}

static bool has_run(const struct who_event *leader)
{
	return leader->info.total_time_running || leader->info.state == WHO_STATE__ACTIVE;
}

/* Our own events have been disabled or have exited by now. */
static bool was_enabled(const struct who_event *leader)
{
	if (who_event__is_own(leader))
		return has_run(leader);
	return leader->info.state >= WHO_STATE__INACTIVE;
}

/* Whether @leader, or any after it in its place, can have been enabled. */
static bool more_here(const struct who_event *leader)
{
	return leader && !who_event__is_own_and_never_ran(leader);
}

static bool uses_pmu(const struct search *search, const struct who_event *leader)
{
	const struct who_event *member;

	who_event__for_each_member(leader, member) {
		if (member->info.pmu_type == search->pmu->type)
			return true;
	}
	return false;
}

static bool can_be_in_the_way(const struct search *search, const struct who_event *leader,
			      enum who_rank rank)
{
	const struct who_event *subject = search->subject->leader;

	if (leader->root == subject->root || rank > search->rank || !uses_pmu(search, leader))
		return false;
	/* It was created after the subject had last been turned away. */
	if (subject->root->info.turned_away_newest_id &&
	    leader->root->info.id > subject->root->info.turned_away_newest_id)
		return false;
	if (rank < search->rank)
		return true;
	/* Pinned groups are served in the order of their arrival. */
	if (leader->info.pinned)
		return leader->root->info.id < subject->root->info.id;
	/* That the events of one command take turns is nobody's fault. */
	return !who_event__has_same_opener(leader, subject);
}

static void add(struct search *search, const struct who_event *leader, enum who_rank rank,
		u64 visitor, bool resident)
{
	struct who_queue *queue = search->queue;

	if (!can_be_in_the_way(search, leader, rank))
		return;
	if (queue->nr == search->size) {
		const size_t size = 2 * search->size + 16;
		void *grown = reallocarray(queue->contenders, size, sizeof(*queue->contenders));

		search->failed |= !grown;
		if (!grown)
			return;
		queue->contenders = grown;
		search->size = size;
	}
	queue->contenders[queue->nr++] = (struct who_contender) {
		.leader = leader, .rank = rank, .visitor = visitor, .resident = resident,
	};
	queue->nr_residents += resident;
}

static void add_resident(struct search *search, const struct who_event *leader, u64 visitor)
{
	add(search, leader, who_event__rank(leader), visitor, /*resident=*/true);
}

static void add_visitor(struct search *search, const struct who_event *leader, u64 visitor)
{
	add(search, leader, who_event__rank(leader), visitor, /*resident=*/false);
}

static u64 task_visitor(const struct who_event *leader)
{
	return VISITOR_TASK | (u32)who_info__task(&leader->info);
}

static bool is_on_cpu(const struct search *search, const struct who_event *leader)
{
	return leader->info.cpu < 0 || leader->info.cpu == search->subject->cpu;
}

static bool is_inside_cgroup(const struct who_starved *subject, u64 id)
{
	return id == subject->leader->info.cgroup_id ||
	       (subject->cgroups && intlist__has_entry(subject->cgroups, id));
}

static bool is_contending(const struct who_event *leader)
{
	return leader->info.state == WHO_STATE__ACTIVE || leader->info.turned_away_by;
}

static bool is_running(const struct who_event *leader, u64 cgroup)
{
	for (; leader; leader = leader->next_here) {
		if (leader->info.cgroup_id == cgroup && leader->info.state == WHO_STATE__ACTIVE)
			return true;
	}
	return false;
}

static void add_cpu_groups(struct search *search, bool with_visitors)
{
	const struct who_starved *subject = search->subject;
	const bool on_task = who_info__has_target(&subject->leader->info);
	const bool whole_cpu = !on_task && !subject->leader->info.cgroup_id;
	/* A CPU-wide or cgroup event can see many come and go. */
	const bool in_one_cgroup = on_task && subject->cgroups;
	const struct who_event *first = who_snapshot__on_cpu(search->snapshot, subject->cpu);

	for (const struct who_event *leader = first; more_here(leader);
	     leader = leader->next_here) {
		const u64 cgroup = leader->info.cgroup_id;

		if (!was_enabled(leader))
			continue;
		if (!cgroup || is_inside_cgroup(subject, cgroup))
			add_resident(search, leader, 0);
		else if (whole_cpu && is_contending(leader))
			add(search, leader, who_event__rank(leader), cgroup,
			    is_running(first, cgroup));
		else if (with_visitors && has_run(leader) && !in_one_cgroup)
			add_visitor(search, leader, cgroup);
	}
}

static void add_task_groups(struct search *search)
{
	const struct who_starved *subject = search->subject;
	const pid_t tid = subject->leader->info.target;
	const struct who_event *leader;

	/* Of the events on tasks that have no PID, only our own are known to be on this one. */
	leader = who_snapshot__on_task(search->snapshot, tid);
	for (; more_here(leader); leader = leader->next_here) {
		if ((tid > 0 || who_event__is_own(leader)) && was_enabled(leader) &&
		    is_on_cpu(search, leader))
			add_resident(search, leader, 0);
	}

	/* The copies that the task inherited have gone with it. */
	if (tid > 0 && search->snapshot->listed && subject->leader->info.state > WHO_STATE__EXIT)
		return;
	leader = subject->forked_by ? who_snapshot__on_task(search->snapshot, subject->forked_by) :
				      NULL;
	for (; leader; leader = leader->next_here) {
		if (leader->info.inherit && was_enabled(leader) && is_on_cpu(search, leader))
			add_resident(search, leader, 0);
	}
}

static void add_running_tasks(struct search *search)
{
	const struct who_event *leader;
	struct int_node *tid;

	intlist__for_each_entry(tid, search->subject->running) {
		leader = who_snapshot__on_task(search->snapshot, tid->i);
		for (; leader; leader = leader->next_here) {
			if (was_enabled(leader) && is_on_cpu(search, leader))
				add_resident(search, leader, task_visitor(leader));
		}
	}
}

/* Some uncore drivers leave an event on any CPU of its device. */
static void add_if_elsewhere(struct search *search, const struct who_event *leader)
{
	const struct perf_cpu_map *domains = search->pmu->domain_cpus;
	const int cpu = leader->info.cpu;

	if (cpu < 0 || cpu > INT16_MAX || cpu == search->subject->cpu ||
	    leader->info.state != WHO_STATE__ACTIVE)
		return;

	if (perf_cpu_map__nr(domains) == 1)
		add(search, leader, WHO_RANK__ELSEWHERE, 0, /*resident=*/true);
	else if (!perf_cpu_map__has(domains, (struct perf_cpu){ cpu }))
		add(search, leader, WHO_RANK__ELSEWHERE, VISITOR_CPU | cpu, /*resident=*/false);
}

/* Whether the events of some other task can have been there when the subject was. */
static bool may_have_visited(const struct search *search, const struct who_event *leader)
{
	const struct who_info *subject = &search->subject->leader->info, *info = &leader->info;

	if (!who_info__has_target(info) || !is_on_cpu(search, leader))
		return false;
	if (search->subject->running &&
	    intlist__has_entry(search->subject->running, who_info__task(info)))
		return false;
	if (!who_info__has_target(subject))
		return was_enabled(leader) && has_run(leader);

	/* The subject's task may have a copy that cannot be seen. */
	return !search->snapshot->listed && info->has_copies && info->target != subject->target &&
	       info->target != search->subject->forked_by &&
	       (was_enabled(leader) || leader->family_state == WHO_STATE__INHERITED);
}

static void add_from_everywhere(struct search *search)
{
	const struct who_event *event;

	who_snapshot__for_each(search->snapshot, event) {
		if (event->leader != event)
			continue;
		if (search->pmu->domain_cpus)
			add_if_elsewhere(search, event);
		else if (may_have_visited(search, event))
			add_visitor(search, event, task_visitor(event));
	}
}

/* Within a rank, the order of arrival stands in for that of the kernel's list. */
int who_contender__compare_order(const void *a, const void *b)
{
	const struct who_contender *x = a, *y = b;
	const u64 first = x->leader->root->info.id, second = y->leader->root->info.id;

	return (int)x->rank - (int)y->rank ?: (first > second) - (first < second);
}

static int compare_visitors(const void *a, const void *b)
{
	const struct who_contender *x = a, *y = b;

	return y->resident - x->resident ?: (x->visitor > y->visitor) - (x->visitor < y->visitor) ?:
	       who_contender__compare_order(a, b);
}

/*
 * Visitors that show no sign of being there now are found only @with_visitors, which
 * takes a pass over all events. Returns 0 or -ENOMEM. The caller frees the array.
 */
int who_queue__find(struct who_queue *queue, const struct who_snapshot *snapshot,
		    const struct who_resources *pmu, const struct who_starved *subject,
		    bool with_visitors)
{
	struct search search = {
		.queue = queue, .snapshot = snapshot, .pmu = pmu, .subject = subject,
		.rank = who_event__rank(subject->leader),
	};

	*queue = (struct who_queue) {};
	add_cpu_groups(&search, with_visitors);
	if (who_info__has_target(&subject->leader->info))
		add_task_groups(&search);
	else if (subject->running)
		add_running_tasks(&search);
	if (with_visitors)
		add_from_everywhere(&search);
	if (queue->nr)
		qsort(queue->contenders, queue->nr, sizeof(*queue->contenders), compare_visitors);
	return search.failed ? -ENOMEM : 0;
}
