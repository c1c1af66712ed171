// SPDX-License-Identifier: GPL-2.0
/* A collection of live events, indexed by ID and by where they run. */
#include "snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "hashmap.h"
#include "strlist.h"

/* Keys point to the ID, which a long cannot hold everywhere. */
static size_t hash_id(long key, void *ctx __maybe_unused)
{
	return *(const u64 *)key;
}

static bool equal_id(long a, long b, void *ctx __maybe_unused)
{
	return *(const u64 *)a == *(const u64 *)b;
}

static size_t hash_place(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool equal_place(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

/* A place is a thread's ID, or for a CPU a number below those of enum who_pid. */
static long place_of_cpu(int cpu)
{
	return (long)WHO_PID__NONE - 2 - cpu;
}

/* Returns 0 or -ENOMEM. */
int who_snapshot__init(struct who_snapshot *snapshot)
{
	*snapshot = (struct who_snapshot) {
		.by_id = hashmap__new(hash_id, equal_id, NULL),
		.by_place = hashmap__new(hash_place, equal_place, NULL),
		.strings = strlist__new(NULL, NULL),
	};
	INIT_LIST_HEAD(&snapshot->events);

	if (!IS_ERR(snapshot->by_id) && !IS_ERR(snapshot->by_place) && snapshot->strings)
		return 0;
	who_snapshot__exit(snapshot);
	return -ENOMEM;
}

static void free_events(struct who_snapshot *snapshot)
{
	struct who_event *event, *tmp;

	list_for_each_entry_safe(event, tmp, &snapshot->events, node)
		free(event);
	INIT_LIST_HEAD(&snapshot->events);
	snapshot->nr_events = 0;
}

void who_snapshot__exit(struct who_snapshot *snapshot)
{
	free_events(snapshot);
	hashmap__free(snapshot->by_id);
	hashmap__free(snapshot->by_place);
	strlist__delete(snapshot->strings);
}

static struct who_event *find(const struct who_snapshot *snapshot, u64 id)
{
	struct who_event *event = NULL;

	if (id)
		hashmap__find(snapshot->by_id, &id, &event);
	return event;
}

const struct who_event *who_snapshot__find(const struct who_snapshot *snapshot, u64 id)
{
	return find(snapshot, id);
}

static const struct who_event *first_in_place(const struct who_snapshot *snapshot, long place)
{
	struct who_event *event = NULL;

	hashmap__find(snapshot->by_place, place, &event);
	return event;
}

/* The first of the CPU-wide and cgroup leaders of @cpu. */
const struct who_event *who_snapshot__on_cpu(const struct who_snapshot *snapshot, int cpu)
{
	return first_in_place(snapshot, place_of_cpu(cpu));
}

/* The first of the leaders that follow thread @tid. */
const struct who_event *who_snapshot__on_task(const struct who_snapshot *snapshot, pid_t tid)
{
	return first_in_place(snapshot, tid);
}

/* Returns the event with the ID of @info, new or not. Without an ID it is always new. */
struct who_event *who_snapshot__add(struct who_snapshot *snapshot, const struct who_info *info)
{
	struct who_event *event = find(snapshot, info->id);

	if (event) {
		if (event->info.detail < info->detail)
			event->info = *info;
		return event;
	}

	event = zalloc(sizeof(*event));
	if (!event)
		return NULL;
	event->info = *info;
	event->root = event;
	event->leader = event;
	event->own_fd = -1;
	if (info->id && hashmap__add(snapshot->by_id, &event->info.id, event)) {
		free(event);
		return NULL;
	}
	event->index = snapshot->nr_events++;
	list_add_tail(&event->node, &snapshot->events);
	return event;
}

/*
 * An original and a copy can trade places. If the copies are unseen, the one
 * that is on the original's target stands for it.
 */
static long place_of(const struct who_snapshot *snapshot, const struct who_info *info)
{
	if (!who_info__has_target(info))
		return place_of_cpu(info->cpu);
	return snapshot->listed ? who_info__task(info) : info->target;
}

static int link_event(struct who_snapshot *snapshot, struct who_event *event)
{
	struct who_event *leader = find(snapshot, event->info.group_leader);
	struct who_event *root = find(snapshot, event->info.parent);
	const struct who_info *info = &event->info;

	/* The original is being closed, and takes its copies with it. */
	if (info->parent && (!root || root->info.parent))
		event->info.state = WHO_STATE__DEAD;
	else if (root)
		event->root = root;

	event->family_state = max(event->family_state, info->state);
	if (root && root->info.state == WHO_STATE__EXIT)
		root->family_state = max(root->family_state, info->state);
	else if (!snapshot->listed && info->state == WHO_STATE__EXIT && info->has_copies)
		event->family_state = WHO_STATE__INHERITED;

	/* The keys are read one by one, so a group that breaks up can look nested. */
	if (leader && !leader->info.group_leader) {
		event->leader = leader;
		event->next_member = leader->next_member;
		leader->next_member = event;
		return 0;
	}
	if (info->detail != WHO_DETAIL__FULL)
		return 0;
	event->next_here = first_in_place(snapshot, place_of(snapshot, info));
	return hashmap__set(snapshot->by_place, place_of(snapshot, info), event, NULL, NULL);
}

/* Turn IDs into pointers, once all events that have an ID are in. Returns 0 or -ENOMEM. */
int who_snapshot__link(struct who_snapshot *snapshot)
{
	struct who_event *event;
	int err = 0;

	who_snapshot__for_each(snapshot, event) {
		if (who_event__is_own_and_never_ran(event))
			err = err ?: link_event(snapshot, event);
	}
	who_snapshot__for_each(snapshot, event) {
		if (!who_event__is_own_and_never_ran(event))
			err = err ?: link_event(snapshot, event);
	}
	return err;
}

/* This overwrites @text. Returns 0 or a negative errno. */
int who_snapshot__add_records(struct who_snapshot *snapshot, char *text, size_t len)
{
	const char *end = text + len;
	const pid_t self = getpid();
	struct who_info info;
	int ret;

	while ((ret = who_info__parse(&info, &text, end, snapshot->strings)) > 0) {
		struct who_event *event = who_snapshot__add(snapshot, &info);

		if (!event)
			return -ENOMEM;
		if (info.opener == self)
			event->own_fd = info.opener_fd;
	}
	return ret;
}

/* All or nothing: half a listing would clear those that it lacks. @err is that of the records. */
int who_snapshot__end_listing(struct who_snapshot *snapshot, int err)
{
	snapshot->listed = true;
	err = err ?: who_snapshot__link(snapshot);
	if (err) {
		free_events(snapshot);
		hashmap__clear(snapshot->by_id);
		hashmap__clear(snapshot->by_place);
		snapshot->listed = false;
	}
	return err;
}
