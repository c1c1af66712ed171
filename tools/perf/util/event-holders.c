// SPDX-License-Identifier: GPL-2.0
/*
 * Find the perf events of this machine and the processes that hold them.
 *
 * The kernel's listing says who opened each event and how many references it
 * has, so /proc is walked only for those that the opener does not account for.
 * Without the listing, the walk is also how the events are found.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>

#include "event-set.h"
#include "intlist.h"
#include "proc-text.h"

const char *event_listing_path(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/perf_events",
		 debugfs__mountpoint() ?: "/sys/kernel/debug");
	return path;
}

static void add_holder(struct event_set *set, struct live_event *event, enum hold_kind kind,
		       pid_t pid, int fd)
{
	struct event_holder *holder = event ? malloc(sizeof(*holder)) : NULL;

	if (!holder) {
		set->walk.error = ENOMEM;
		return;
	}
	*holder = (struct event_holder) { event->holders, kind, pid, fd };
	event->holders = holder;
}

static FILE *open_fdinfo(struct event_set *set, const struct fd_found *where)
{
	FILE *file = NULL;
	char path[64];
	int fd;

	if (where->tid == where->pid)
		snprintf(path, sizeof(path), "%d/fdinfo/%d", where->pid, where->fd);
	else
		snprintf(path, sizeof(path), "%d/task/%d/fdinfo/%d", where->pid, where->tid,
			 where->fd);

	fd = openat(set->walk.proc_fd, path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		file = fdopen(fd, "r");
	if (!file) {
		fd_walk__note_error(&set->walk, errno);
		if (fd >= 0)
			close(fd);
	}
	return file;
}

/* Returns 0 if @info has been filled in. */
int event_set__read_fdinfo(struct event_set *set, const struct fd_found *where,
			   struct event_info *info)
{
	FILE *file = open_fdinfo(set, where);
	int ret;

	if (!file)
		return -1;
	ret = event_info__read(info, file, set->strings);
	fclose(file);
	if (ret < 0)
		fd_walk__note_error(&set->walk, -ret);

	/* Such a PID cannot be compared with ours. */
	if (!set->walk.proc_is_ours && event_info__has_target(info)) {
		info->target = EVENT_PID__UNKNOWN;
		info->ctx_task = EVENT_PID__NONE;
	}
	return ret > 0 ? 0 : -1;
}

static bool has_unfound_refs(const struct live_event *event)
{
	return event->searched && event->refs_found < event->info.file_refs;
}

/* @info describes an event that @where holds. */
static void found_reference(struct event_set *set, const struct fd_found *where,
			    const struct event_info *info)
{
	static const enum hold_kind kinds[] = {
		[FD_KIND__PERF_EVENT]	= HOLD__FD,
		[FD_KIND__BPF_MAP]	= HOLD__BPF_MAP,
		[FD_KIND__BPF_LINK]	= HOLD__BPF_LINK,
	};
	struct live_event *event;

	if (!set->listed) {
		add_holder(set, event_set__add(set, info), kinds[where->kind], where->pid,
			   where->fd);
		return;
	}

	event = event_set__find(set, info->id);
	if (!event || !event->searched)
		return;
	for (const struct event_holder *holder = event->holders; holder; holder = holder->next) {
		if (holder->pid == where->pid && holder->fd == where->fd)
			return;
	}
	add_holder(set, event, kinds[where->kind], where->pid, where->fd);
	if (has_unfound_refs(event) && ++event->refs_found == event->info.file_refs)
		set->pending--;
}

static void visit_bpf_object(struct event_set *set, const struct fd_found *where)
{
	FILE *file = open_fdinfo(set, where);
	struct event_info info;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	event_info__init(&info);
	while (getline(&line, &size, file) > 0) {
		if (sscanf(line, "perf_event_id: %" SCNu64, &info.id) == 1)
			found_reference(set, where, &info);
	}
	free(line);
	fclose(file);
}

static bool visit_fd(const struct fd_found *where, void *data)
{
	struct event_set *set = data;
	struct event_info info;

	if (where->kind != FD_KIND__PERF_EVENT)
		visit_bpf_object(set, where);
	else if (!event_set__read_fdinfo(set, where, &info))
		found_reference(set, where, &info);
	return !set->listed || set->pending;
}

static void walk_proc(struct event_set *set, struct intlist *first)
{
	set->walk.visit = visit_fd;
	set->walk.data = set;
	if (set->walk.proc_fd >= 0)
		fd_walk__run(&set->walk, first);
}

/* Fill @set from the listing at path @listing, or failing that from /proc. */
void event_set__collect(struct event_set *set, const char *listing)
{
	FILE *file = fopen(listing, "re");
	struct live_event *event;

	set->listing_error = file ? -event_set__read_listing(set, file) : errno;
	if (file)
		fclose(file);

	if (!set->listed) {
		walk_proc(set, NULL);
		event_set__link(set);
	} else if (!set->walk.proc_is_ours && !set->walk.error) {
		/* The listing has our PIDs, and /proc would show other processes under them. */
		event_set__for_each(set, event) {
			if (event->info.opener > 0)
				event->info.opener = EVENT_PID__UNKNOWN;
		}
	}
}

static bool is_held_by(const struct live_event *event, pid_t pid)
{
	for (const struct event_holder *holder = event->holders; holder; holder = holder->next) {
		if (holder->pid == pid)
			return true;
	}
	return false;
}

struct mapping_search {
	struct event_set *set;
	/* Processes whose mappings something else explains. */
	struct intlist *explained;
	struct intlist *found;
};

static bool check_mappings(pid_t pid, void *data)
{
	struct mapping_search *search = data;

	if (!intlist__has_entry(search->explained, pid) &&
	    proc__maps_perf_event(search->set->walk.proc_fd, pid))
		intlist__add(search->found, pid);
	return true;
}

/* Which event a mapping is of cannot be seen, so find those that no known holder explains. */
static struct intlist *find_unexplained_mappers(struct event_set *set)
{
	struct mapping_search search = { set, intlist__new(NULL), intlist__new(NULL) };
	const struct event_holder *holder;
	struct live_event *event;

	if (search.explained && search.found) {
		event_set__for_each(set, event) {
			if (event->info.mapped && event->info.opener > 0)
				intlist__add(search.explained, event->info.opener);
			for (holder = event->holders; holder; holder = holder->next)
				intlist__add(search.explained, holder->pid);
		}
		proc__walk_pids(set->walk.proc_fd, ".", check_mappings, &search);
	}
	intlist__delete(search.explained);
	return search.found;
}

/* Without the listing: add an unknown event for each process that has only a mapping. */
void event_set__find_bare_mappings(struct event_set *set)
{
	struct intlist *mappers = set->listed ? NULL : find_unexplained_mappers(set);
	struct event_info info;
	struct int_node *pid;

	if (!mappers)
		return;
	event_info__init(&info);
	intlist__for_each_entry(pid, mappers)
		add_holder(set, event_set__add(set, &info), HOLD__MAPPING, pid->i, -1);
	intlist__delete(mappers);
}

/* Reading the maps of a process once is enough for all its events. */
static bool opener_has_mapping(struct event_set *set, struct intlist *checked, pid_t opener)
{
	struct int_node *node = intlist__find(checked, opener);

	if (!node) {
		node = intlist__findnew(checked, opener);
		if (node && proc__maps_perf_event(set->walk.proc_fd, opener))
			node->priv = node;
	}
	return node && node->priv;
}

static void find_mappings(struct event_set *set)
{
	struct intlist *checked = intlist__new(NULL), *mappers = NULL;
	struct live_event *event;
	struct int_node *pid;

	event_set__for_each(set, event) {
		const pid_t opener = event->info.opener;

		if (!checked || !event->searched || !event->info.mapped ||
		    is_held_by(event, opener))
			continue;

		/* A mapping is not inherited, so it is most likely the opener's. */
		if (opener > 0 && opener_has_mapping(set, checked, opener)) {
			add_holder(set, event, HOLD__MAPPING, opener, -1);
		} else if (!event->holders) {
			mappers = mappers ?: find_unexplained_mappers(set);
			if (!mappers)
				break;
			intlist__for_each_entry(pid, mappers)
				add_holder(set, event, HOLD__POSSIBLE_MAPPING, pid->i, -1);
		}
	}
	intlist__delete(mappers);
	intlist__delete(checked);
}

static void ask_opener(struct event_set *set, struct live_event *event)
{
	const struct event_info *info = &event->info;
	const struct fd_found where = {
		info->opener, info->opener, info->opener_fd, FD_KIND__PERF_EVENT
	};
	struct event_info now;

	event->searched = true;
	if (info->creator) {
		add_holder(set, event, HOLD__KERNEL, info->opener, -1);
	} else if (info->file_refs > 0) {
		const int error = set->walk.error;

		set->pending++;
		if (info->opener > 0 && !event_set__read_fdinfo(set, &where, &now) &&
		    now.detail == EVENT_DETAIL__FULL && now.id == info->id)
			found_reference(set, &where, info);
		/* The descriptor may be some other file by now, which need not parse. */
		set->walk.error = error;
	}
}

/* Find the holders of the events that have a verdict. Without the listing they are known. */
void event_set__find_holders(struct event_set *set)
{
	struct intlist *openers;
	struct live_event *event;

	if (!set->listed)
		return;

	openers = intlist__new(NULL);
	event_set__for_each(set, event) {
		struct live_event *root = event->root;

		if (!event->verdict || root->searched)
			continue;
		ask_opener(set, root);
		if (openers && has_unfound_refs(root) && root->info.opener > 0)
			intlist__add(openers, root->info.opener);
	}
	if (set->pending)
		walk_proc(set, openers);
	intlist__delete(openers);

	find_mappings(set);
	event_set__for_each(set, event) {
		if (event->searched && !event->holders)
			add_holder(set, event, HOLD__OPENER, event->info.opener, -1);
		/* What a whole walk has not found, the next one will not either. */
		if (event->searched)
			event->refs_found = event->info.file_refs;
	}
	set->pending = 0;
}

/* A sentence about what could not be seen, or NULL. */
const char *event_set__blind_spot(const struct event_set *set)
{
	if (set->walk.error == ENOENT)
		return "Processes could not be inspected: /proc is not mounted.";
	if (set->walk.error == EMFILE || set->walk.error == ENFILE)
		return "Some processes could not be inspected: too many files are open.";
	if (set->walk.error)
		return "Some processes could not be inspected: reading /proc failed.";
	if (set->walk.denied)
		return "Some processes could not be inspected for lack of privilege; try as root.";
	if (set->listed)
		return NULL;
	if (set->in_pid_namespace)
		return "Processes outside this PID namespace cannot be seen.";
	if (set->listing_error == EACCES || set->listing_error == EPERM)
		return "Events without a descriptor cannot be seen for lack of privilege.";
	return "Events without a descriptor cannot be seen: debugfs has no perf_events.";
}
