// SPDX-License-Identifier: GPL-2.0
/* A collection of live events, indexed by ID. */
#include "event-set.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "hashmap.h"
#include "strlist.h"

/* PID_NS_INIT_INO, which older UAPI headers lack. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

/* Keys point to the ID, which a long cannot hold everywhere. */
static size_t hash_id(long key, void *ctx __maybe_unused)
{
	return *(const u64 *)key;
}

static bool equal_id(long a, long b, void *ctx __maybe_unused)
{
	return *(const u64 *)a == *(const u64 *)b;
}

static void inspect_proc(struct event_set *set)
{
	struct stat namespace;
	char self[16] = "";

	if (readlinkat(set->walk.proc_fd, "self", self, sizeof(self) - 1) > 0)
		set->walk.proc_is_ours = atoi(self) == getpid();
	else if (errno == ENOENT && faccessat(set->walk.proc_fd, "1", F_OK, 0))
		set->walk.error = ENOENT;

	/* The hidepid mount option hides other users' processes, init among them. */
	if (!set->walk.error && faccessat(set->walk.proc_fd, "1", F_OK, 0))
		set->walk.denied = true;

	if (!fstatat(set->walk.proc_fd, "self/ns/pid", &namespace, 0))
		set->in_pid_namespace = namespace.st_ino != INITIAL_PID_NAMESPACE;
}

/* @proc_root may be NULL, or unusable: the kernel's listing does not need it. */
int event_set__init(struct event_set *set, const char *proc_root)
{
	struct hashmap *by_id = hashmap__new(hash_id, equal_id, NULL);

	*set = (struct event_set) {
		.by_id = IS_ERR(by_id) ? NULL : by_id,
		.strings = strlist__new(NULL, NULL),
		.walk.proc_fd = open(proc_root ?: "", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
	};
	INIT_LIST_HEAD(&set->events);

	if (set->walk.proc_fd < 0)
		set->walk.error = errno;
	else
		inspect_proc(set);

	if (set->by_id && set->strings)
		return 0;
	event_set__exit(set);
	return -ENOMEM;
}

static void remove_all(struct event_set *set)
{
	struct live_event *event, *tmp;

	list_for_each_entry_safe(event, tmp, &set->events, node) {
		while (event->holders) {
			struct event_holder *holder = event->holders;

			event->holders = holder->next;
			free(holder);
		}
		free(event);
	}
	INIT_LIST_HEAD(&set->events);
	if (set->by_id)
		hashmap__clear(set->by_id);
}

void event_set__exit(struct event_set *set)
{
	remove_all(set);
	hashmap__free(set->by_id);
	strlist__delete(set->strings);
	if (set->walk.proc_fd >= 0)
		close(set->walk.proc_fd);
}

struct live_event *event_set__find(const struct event_set *set, u64 id)
{
	struct live_event *event = NULL;

	hashmap__find(set->by_id, &id, &event);
	return event;
}

/* Returns the event with the ID of @info, new or not. Without an ID it is always new. */
struct live_event *event_set__add(struct event_set *set, const struct event_info *info)
{
	struct live_event *event = event_set__find(set, info->id);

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
	if (info->id && hashmap__add(set->by_id, &event->info.id, event)) {
		free(event);
		return NULL;
	}
	list_add_tail(&event->node, &set->events);
	return event;
}

/* Turn the IDs of parents and leaders into pointers, once all events are in. */
void event_set__link(struct event_set *set)
{
	struct live_event *event;

	event_set__for_each(set, event) {
		event->leader = event_set__find(set, event->info.group_leader) ?: event;
		event->root = event_set__find(set, event->info.parent) ?: event;

		/* The original is being closed, and takes its copies with it. */
		if (event->info.parent && event->root->info.parent)
			event->info.state = EVENT_STATE__DEAD;
	}
}

/* All or nothing: half a listing would clear those that it lacks. */
int event_set__read_listing(struct event_set *set, FILE *file)
{
	struct event_info info;
	int ret;

	while ((ret = event_info__read(&info, file, set->strings)) > 0) {
		if (!event_set__add(set, &info)) {
			ret = -ENOMEM;
			break;
		}
	}
	if (ret)
		remove_all(set);
	event_set__link(set);
	set->listed = !ret;
	return ret;
}
