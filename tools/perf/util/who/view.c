// SPDX-License-Identifier: GPL-2.0
/*
 * Find the perf events of this machine and the processes that hold them.
 *
 * The kernel's listing says who opened each event and how many references it
 * has, so /proc is walked only for those that the opener does not account for.
 * Without the listing, the walk is also how the events are found.
 */
#include "view.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>

#include "intlist.h"
#include "proc-text.h"
#include "selection.h"

/* PID_NS_INIT_INO, which older UAPI headers lack. */
#define INITIAL_PID_NAMESPACE	0xeffffffcU

#define FDINFO_PATH_SIZE	64

struct holder_search {
	struct who_holder *holders;
	int refs_found;
	bool started;
};

static void inspect_proc(struct who_view *view)
{
	struct stat namespace;
	char self[16] = "";

	if (readlinkat(view->walk.proc_fd, "self", self, sizeof(self) - 1) > 0)
		view->walk.proc_is_ours = atoi(self) == getpid();
	else if (errno == ENOENT && faccessat(view->walk.proc_fd, "1", F_OK, 0))
		view->walk.error = ENOENT;

	/* The hidepid mount option hides other users' processes, init among them. */
	if (!view->walk.error && faccessat(view->walk.proc_fd, "1", F_OK, 0))
		view->walk.denied = true;

	if (!fstatat(view->walk.proc_fd, "self/ns/pid", &namespace, 0))
		view->in_pid_namespace = namespace.st_ino != INITIAL_PID_NAMESPACE;
}

/* @proc_root may be NULL, or unusable: the kernel's listing does not need it. */
int who_view__init(struct who_view *view, const char *proc_root)
{
	*view = (struct who_view) { .own_fdinfo = -1 };
	if (who_snapshot__init(&view->snapshot))
		return -ENOMEM;

	view->walk.proc_fd = open(proc_root ?: "", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (view->walk.proc_fd < 0)
		view->walk.error = errno;
	else
		inspect_proc(view);
	return 0;
}

void who_view__exit(struct who_view *view)
{
	for (size_t i = 0; i < view->nr_searches; i++) {
		struct who_holder *holder = view->searches[i].holders, *next;

		for (; holder; holder = next) {
			next = holder->next;
			free(holder);
		}
	}
	free(view->searches);
	who_snapshot__exit(&view->snapshot);
	if (view->walk.proc_fd >= 0)
		close(view->walk.proc_fd);
	if (view->own_fdinfo >= 0)
		close(view->own_fdinfo);
}

const char *who_listing_path(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/perf_events",
		 debugfs__mountpoint() ?: "/sys/kernel/debug");
	return path;
}

/* Returns false if there is no memory for a search for each event. */
static bool make_room(struct who_view *view)
{
	const size_t old = view->nr_searches, nr = max(view->snapshot.nr_events, 2 * old);
	struct holder_search *searches;

	if (view->snapshot.nr_events <= old)
		return true;
	searches = reallocarray(view->searches, nr, sizeof(*searches));
	if (!searches) {
		view->walk.error = ENOMEM;
		return false;
	}
	memset(searches + old, 0, (nr - old) * sizeof(*searches));
	view->searches = searches;
	view->nr_searches = nr;
	return true;
}

static struct holder_search *search_for(const struct who_view *view, const struct who_event *event)
{
	return &view->searches[event->index];
}

/* Those found so far. A copy has the holders of its original. */
const struct who_holder *who_view__holders(const struct who_view *view,
					   const struct who_event *event)
{
	return event->root->index < view->nr_searches ? search_for(view, event->root)->holders :
							 NULL;
}

static void add_holder(struct who_view *view, const struct who_event *event, enum hold_kind kind,
		       pid_t pid, int fd)
{
	struct who_holder *holder = event && make_room(view) ? malloc(sizeof(*holder)) : NULL;

	if (!holder) {
		view->walk.error = ENOMEM;
		return;
	}
	*holder = (struct who_holder) { search_for(view, event)->holders, kind, pid, fd };
	search_for(view, event)->holders = holder;
}

static const char *fdinfo_path(char path[static FDINFO_PATH_SIZE], const struct fd_found *where)
{
	if (where->tid == where->pid)
		snprintf(path, FDINFO_PATH_SIZE, "%d/fdinfo/%d", where->pid, where->fd);
	else
		snprintf(path, FDINFO_PATH_SIZE, "%d/task/%d/fdinfo/%d", where->pid, where->tid,
			 where->fd);
	return path;
}

/* Returns 0 if @info has been filled in. */
static int read_info_at(struct who_view *view, int dir_fd, const char *path, struct who_info *info)
{
	const int ret = who_info__read_at(info, dir_fd, path, view->snapshot.strings);

	if (ret < 0)
		fd_walk__note_error(&view->walk, -ret);

	/* Such a PID cannot be compared with ours. */
	if (!view->walk.proc_is_ours && who_info__has_target(info)) {
		info->target = WHO_PID__UNKNOWN;
		info->ctx_task = WHO_PID__NONE;
	}
	return ret > 0 ? 0 : -1;
}

static int read_fdinfo(struct who_view *view, const struct fd_found *where, struct who_info *info)
{
	char path[FDINFO_PATH_SIZE];

	return read_info_at(view, view->walk.proc_fd, fdinfo_path(path, where), info);
}

/* Describe a descriptor of this process. It does not join the snapshot. Returns 0 or -1. */
int who_view__read_own(struct who_view *view, int fd, struct who_info *info)
{
	char name[16];

	if (view->own_fdinfo < 0 && view->walk.proc_fd >= 0) {
		view->own_fdinfo = openat(view->walk.proc_fd, "self/fdinfo", O_PATH | O_CLOEXEC);
		if (view->own_fdinfo < 0)
			fd_walk__note_error(&view->walk, errno);
	}
	snprintf(name, sizeof(name), "%d", fd);
	return view->own_fdinfo < 0 ? -1 : read_info_at(view, view->own_fdinfo, name, info);
}

static bool has_unfound_refs(const struct who_view *view, const struct who_event *event)
{
	const struct holder_search *search = search_for(view, event);

	return search->started && search->refs_found < event->info.file_refs;
}

/* @info describes an event that @where holds. */
static void found_reference(struct who_view *view, const struct fd_found *where,
			    const struct who_info *info)
{
	static const enum hold_kind kinds[] = {
		[FD_KIND__PERF_EVENT]	= HOLD__FD,
		[FD_KIND__BPF_MAP]	= HOLD__BPF_MAP,
		[FD_KIND__BPF_LINK]	= HOLD__BPF_LINK,
	};
	const struct who_holder *holder;
	const struct who_event *event;

	if (view->asking) {
		who_query__add(view->asking, "id", info->id);
		return;
	}
	if (!view->snapshot.listed) {
		struct who_event *new = who_snapshot__add(&view->snapshot, info);

		/* The first holder to be found stands in for the opener. */
		if (new && new->info.opener == WHO_PID__UNKNOWN && view->walk.proc_is_ours)
			new->info.opener = where->pid;
		add_holder(view, new, kinds[where->kind], where->pid, where->fd);
		if (new && where->kind == FD_KIND__PERF_EVENT && view->walk.proc_is_ours &&
		    where->pid == getpid())
			new->own_fd = where->fd;
		return;
	}

	event = who_snapshot__find(&view->snapshot, info->id);
	if (!event || !search_for(view, event)->started)
		return;
	for (holder = who_view__holders(view, event); holder; holder = holder->next) {
		if (holder->pid == where->pid && holder->fd == where->fd)
			return;
	}
	add_holder(view, event, kinds[where->kind], where->pid, where->fd);
	if (has_unfound_refs(view, event) &&
	    ++search_for(view, event)->refs_found == event->info.file_refs)
		view->pending--;
}

static void visit_bpf_object(struct who_view *view, const struct fd_found *where)
{
	char path[FDINFO_PATH_SIZE], *line = NULL;
	const int fd = openat(view->walk.proc_fd, fdinfo_path(path, where), O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct who_info info;
	size_t size = 0;

	if (!file) {
		fd_walk__note_error(&view->walk, errno);
		if (fd >= 0)
			close(fd);
		return;
	}
	who_info__init(&info);
	while (getline(&line, &size, file) > 0) {
		if (sscanf(line, "perf_event_id: %" SCNu64, &info.id) == 1)
			found_reference(view, where, &info);
	}
	free(line);
	fclose(file);
}

static bool visit_fd(const struct fd_found *where, void *data)
{
	struct who_view *view = data;
	struct who_info info;

	if (where->kind != FD_KIND__PERF_EVENT)
		visit_bpf_object(view, where);
	else if (!read_fdinfo(view, where, &info))
		found_reference(view, where, &info);
	return !view->snapshot.listed || view->pending;
}

static void walk_proc(struct who_view *view, struct intlist *first)
{
	view->walk.visit = visit_fd;
	view->walk.data = view;
	if (view->walk.proc_fd >= 0)
		fd_walk__run(&view->walk, first);
}

/* The view is partial if the maps cannot be read, as when the process is stuck. */
static bool has_mapping(struct who_view *view, pid_t pid)
{
	const ssize_t size = proc__perf_mapping_size(view->walk.proc_fd, pid);

	if (size < 0)
		fd_walk__note_error(&view->walk, -size);
	return size > 0;
}

/* Add to @query what the processes @pids may hold. Returns false if that could be any event. */
bool who_view__ask_for_holders(struct who_view *view, struct who_query *query, struct intlist *pids)
{
	struct int_node *pid;
	bool known = view->walk.proc_is_ours;

	view->asking = query;
	view->walk.only_first = true;
	walk_proc(view, pids);
	view->walk.only_first = false;
	view->asking = NULL;

	intlist__for_each_entry(pid, pids) {
		/* Without a descriptor, a mapping can be of an event that another has opened. */
		known = known && (query->selectors.len || !has_mapping(view, pid->i));
	}
	intlist__for_each_entry(pid, pids)
		who_query__add(query, "opener", pid->i);
	return known;
}

/* The listing lacks this key, so ask a holder. Returns NULL if that fails. */
const char *who_view__turned_away_cpus(struct who_view *view, const struct who_event *event)
{
	const struct who_info *root = &event->root->info;
	const struct fd_found where = {
		root->opener, root->opener, root->opener_fd, FD_KIND__PERF_EVENT
	};
	struct who_info now;

	return root->opener_holds && !read_fdinfo(view, &where, &now) && now.id == root->id ?
	       now.turned_away_cpus : NULL;
}

/*
 * Fill the snapshot from the listing at path @listing, or failing that from /proc. It
 * gets at least the events of @query, or all if that is NULL.
 */
void who_view__collect(struct who_view *view, const char *listing, const struct who_query *query)
{
	struct who_event *event;

	view->listing_error = -who_query__run(query, listing, &view->snapshot);
	if (!view->snapshot.listed) {
		walk_proc(view, NULL);
		if (who_snapshot__link(&view->snapshot))
			view->walk.error = ENOMEM;
	} else if (!view->walk.proc_is_ours && !view->walk.error) {
		/* The listing has our PIDs, and /proc would show other processes under them. */
		who_snapshot__for_each(&view->snapshot, event) {
			if (event->info.opener > 0)
				event->info.opener = WHO_PID__UNKNOWN;
		}
	}
}

static bool is_held_by(const struct who_holder *holder, pid_t pid)
{
	for (; holder; holder = holder->next) {
		if (holder->pid == pid)
			return true;
	}
	return false;
}

struct mapping_search {
	struct who_view *view;
	/* Processes whose mappings something else explains. */
	struct intlist *explained;
	struct intlist *found;
};

static bool check_mappings(pid_t pid, void *data)
{
	struct mapping_search *search = data;

	if (!intlist__has_entry(search->explained, pid) &&
	    has_mapping(search->view, pid))
		intlist__add(search->found, pid);
	return true;
}

/* Which event a mapping is of cannot be seen, so find those that no known holder explains. */
static struct intlist *find_unexplained_mappers(struct who_view *view)
{
	struct mapping_search search = { view, intlist__new(NULL), intlist__new(NULL) };
	const struct who_holder *holder;
	const struct who_event *event;

	if (search.explained && search.found) {
		who_snapshot__for_each(&view->snapshot, event) {
			if (event->info.mapped && event->info.opener > 0)
				intlist__add(search.explained, event->info.opener);
			for (holder = who_view__holders(view, event); holder; holder = holder->next)
				intlist__add(search.explained, holder->pid);
		}
		proc__walk_pids(view->walk.proc_fd, ".", check_mappings, &search);
	}
	intlist__delete(search.explained);
	return search.found;
}

/* Without the listing: add an unknown event for each process that has only a mapping. */
void who_view__collect_bare_mappings(struct who_view *view)
{
	struct intlist *mappers = view->snapshot.listed ? NULL : find_unexplained_mappers(view);
	struct who_info info;
	struct int_node *pid;

	if (!mappers)
		return;
	who_info__init(&info);
	intlist__for_each_entry(pid, mappers) {
		add_holder(view, who_snapshot__add(&view->snapshot, &info), HOLD__MAPPING, pid->i,
			   -1);
	}
	intlist__delete(mappers);
}

/* Reading the maps of a process once is enough for all its events. */
static bool opener_has_mapping(struct who_view *view, struct intlist *checked, pid_t opener)
{
	struct int_node *node = intlist__find(checked, opener);

	if (!node) {
		node = intlist__findnew(checked, opener);
		if (node && has_mapping(view, opener))
			node->priv = node;
	}
	return node && node->priv;
}

static void find_mappings(struct who_view *view)
{
	struct intlist *checked = intlist__new(NULL), *mappers = NULL;
	const struct who_event *event;
	struct int_node *pid;

	who_snapshot__for_each(&view->snapshot, event) {
		const pid_t opener = event->info.opener;

		if (!checked || !search_for(view, event)->started || !event->info.mapped ||
		    is_held_by(who_view__holders(view, event), opener))
			continue;

		/* A mapping is not inherited, so it is most likely the opener's. */
		if (opener > 0 && opener_has_mapping(view, checked, opener)) {
			add_holder(view, event, HOLD__MAPPING, opener, -1);
		} else if (!who_view__holders(view, event)) {
			mappers = mappers ?: find_unexplained_mappers(view);
			if (!mappers)
				break;
			intlist__for_each_entry(pid, mappers)
				add_holder(view, event, HOLD__POSSIBLE_MAPPING, pid->i, -1);
		}
	}
	intlist__delete(mappers);
	intlist__delete(checked);
}

static void ask_opener(struct who_view *view, const struct who_event *event)
{
	const struct who_info *info = &event->info;
	const struct fd_found where = {
		info->opener, info->opener, info->opener_fd, FD_KIND__PERF_EVENT
	};
	struct who_info now;

	search_for(view, event)->started = true;
	if (info->creator) {
		add_holder(view, event, HOLD__KERNEL, info->opener, -1);
	} else if (info->file_refs > 0) {
		const int error = view->walk.error;

		view->pending++;
		if (info->opener > 0 &&
		    (info->opener_holds || (!read_fdinfo(view, &where, &now) &&
					    now.detail == WHO_DETAIL__FULL && now.id == info->id)))
			found_reference(view, &where, info);
		/* The descriptor may be some other file by now, which need not parse. */
		view->walk.error = error;
	}
}

/* Find the holders of the events in @selection. Without the listing they are known. */
void who_view__find_holders(struct who_view *view, const struct who_selection *selection)
{
	const struct who_pick *pick;
	struct intlist *openers;

	if (!view->snapshot.listed || !selection->nr || !make_room(view))
		return;

	openers = intlist__new(NULL);
	who_selection__for_each(selection, pick) {
		const struct who_event *root = pick->event->root;

		if (search_for(view, root)->started)
			continue;
		ask_opener(view, root);
		if (openers && has_unfound_refs(view, root) && root->info.opener > 0)
			intlist__add(openers, root->info.opener);
	}
	if (view->pending)
		walk_proc(view, openers);
	intlist__delete(openers);

	find_mappings(view);
	who_selection__for_each(selection, pick) {
		const struct who_event *root = pick->event->root;

		if (!who_view__holders(view, root))
			add_holder(view, root, HOLD__OPENER, root->info.opener, -1);
		/* What a whole walk has not found, the next one will not either. */
		search_for(view, root)->refs_found = root->info.file_refs;
	}
	view->pending = 0;
}

enum who_blind_spot who_view__blind_spot(const struct who_view *view)
{
	if (view->walk.error == ENOENT)
		return WHO_BLIND__NO_PROC;
	if (view->walk.error == EMFILE || view->walk.error == ENFILE)
		return WHO_BLIND__TOO_MANY_FILES;
	if (view->walk.error)
		return WHO_BLIND__PROC_FAILED;
	if (view->walk.denied)
		return WHO_BLIND__PROCESSES_DENIED;
	if (view->snapshot.listed)
		return WHO_BLIND__NONE;
	if (view->in_pid_namespace)
		return WHO_BLIND__PID_NAMESPACE;
	if (view->listing_error == EACCES || view->listing_error == EPERM)
		return WHO_BLIND__LISTING_DENIED;
	return WHO_BLIND__NO_LISTING;
}
