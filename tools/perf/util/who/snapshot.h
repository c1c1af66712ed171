/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_SNAPSHOT_H
#define __PERF_WHO_SNAPSHOT_H

#include <linux/list.h>

#include "info.h"

struct hashmap;

/**
 * struct who_event - an event in a snapshot
 * @node: in the snapshot's list
 * @info: what the kernel says about it
 * @root: for an inherited copy the original, which has the holders; else itself
 * @leader: the leader of its group, or itself
 * @next_member: leads from a leader through the other events of its group
 * @next_here: from a leader, the next one on the same CPU or thread; ours that
 *	       never ran come last
 * @index: its position in the snapshot, for data that others keep about it
 * @own_fd: its descriptor if this process opened it, or else -1
 * @family_state: its state or, once it has exited, that of the copies that go on
 */
struct who_event {
	struct list_head node;
	struct who_info info;
	const struct who_event *root;
	const struct who_event *leader;
	const struct who_event *next_member;
	const struct who_event *next_here;
	size_t index;
	int own_fd;
	enum who_state family_state;
};

/**
 * struct who_snapshot - the perf events of this machine, as far as they can be seen
 * @events: in no particular order
 * @nr_events: how many
 * @by_id: an index of those that have an ID
 * @by_place: an index of the leaders, for who_snapshot__on_cpu() and __on_task()
 * @strings: the strings of all the events
 * @listed: it is the kernel's listing, so no event that was asked for is missing
 *
 * Only collecting events changes a snapshot. The rules take a const one.
 */
struct who_snapshot {
	struct list_head events;
	size_t nr_events;
	struct hashmap *by_id;
	struct hashmap *by_place;
	struct strlist *strings;
	bool listed;
};

#define who_snapshot__for_each(snapshot, event) \
	list_for_each_entry(event, &(snapshot)->events, node)
#define who_event__for_each_member(leader, member) \
	for (member = (leader); member; member = member->next_member)

int who_snapshot__init(struct who_snapshot *snapshot);
void who_snapshot__exit(struct who_snapshot *snapshot);
struct who_event *who_snapshot__add(struct who_snapshot *snapshot, const struct who_info *info);
int who_snapshot__link(struct who_snapshot *snapshot);
int who_snapshot__add_records(struct who_snapshot *snapshot, char *text, size_t len);
int who_snapshot__end_listing(struct who_snapshot *snapshot, int err);

const struct who_event *who_snapshot__find(const struct who_snapshot *snapshot, u64 id);
const struct who_event *who_snapshot__on_cpu(const struct who_snapshot *snapshot, int cpu);
const struct who_event *who_snapshot__on_task(const struct who_snapshot *snapshot, pid_t tid);

/* Such an event was in nobody's way, and a command can have thousands. */
static inline bool who_event__is_own_and_never_ran(const struct who_event *event)
{
	return event->own_fd >= 0 && !event->info.group_leader && !event->info.parent &&
	       !event->info.total_time_running && event->info.state != WHO_STATE__ACTIVE;
}

static inline bool who_event__is_own(const struct who_event *event)
{
	return event->root->own_fd >= 0;
}

static inline bool who_event__has_same_opener(const struct who_event *a, const struct who_event *b)
{
	const struct who_info *x = &a->root->info, *y = &b->root->info;

	/* For an in-kernel counter, the opener may be a bystander. */
	return (who_event__is_own(a) && who_event__is_own(b)) ||
	       (x->opener > 0 && x->opener == y->opener && !x->creator && !y->creator);
}

#endif /* __PERF_WHO_SNAPSHOT_H */
