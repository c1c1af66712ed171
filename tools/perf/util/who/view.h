/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_VIEW_H
#define __PERF_WHO_VIEW_H

#include "fd-walk.h"
#include "query.h"
#include "snapshot.h"

struct who_selection;

enum hold_kind {
	HOLD__FD,
	HOLD__BPF_MAP,
	HOLD__BPF_LINK,
	HOLD__MAPPING,
	HOLD__POSSIBLE_MAPPING,	/* it maps some event that nothing else explains */
	HOLD__OPENER,		/* it opened the event; who has it now is unknown */
	HOLD__KERNEL,		/* the PID is whoever was running when it was created */
};

/**
 * struct who_holder - a process that keeps an event open
 * @next: another holder of the same event
 * @kind: how it does that
 * @pid: the process, or an enum who_pid
 * @fd: its descriptor, or -1
 */
struct who_holder {
	struct who_holder *next;
	enum hold_kind kind;
	pid_t pid;
	int fd;
};

/* What a view cannot show. If several apply, it is the first. */
enum who_blind_spot {
	WHO_BLIND__NONE,
	WHO_BLIND__NO_PROC,
	WHO_BLIND__TOO_MANY_FILES,
	WHO_BLIND__PROC_FAILED,
	WHO_BLIND__PROCESSES_DENIED,
	WHO_BLIND__PID_NAMESPACE,
	WHO_BLIND__LISTING_DENIED,
	WHO_BLIND__NO_LISTING,
};

/**
 * struct who_view - a snapshot, and the holders that have been found for its events
 * @snapshot: the events
 * @walk: the proc mount, and what went wrong in it
 * @searches: for each event, by its index
 * @nr_searches: how many there is room for
 * @pending: while searching, how many events have a holder that is not found yet
 * @asking: while the descriptors of some processes are read to make a query, that
 * @own_fdinfo: the fdinfo directory of this process, or -1 until it is needed
 * @listing_error: why the kernel's listing was not read
 * @in_pid_namespace: there are processes that /proc does not show
 */
struct who_view {
	struct who_snapshot snapshot;
	struct fd_walk walk;
	struct holder_search *searches;
	size_t nr_searches;
	size_t pending;
	struct who_query *asking;
	int own_fdinfo;
	int listing_error;
	bool in_pid_namespace;
};

int who_view__init(struct who_view *view, const char *proc_root);
void who_view__exit(struct who_view *view);
int who_view__read_own(struct who_view *view, int fd, struct who_info *info);
void who_view__collect(struct who_view *view, const char *listing, const struct who_query *query);
bool who_view__ask_for_holders(struct who_view *view, struct who_query *query,
			       struct intlist *pids);
const char *who_view__turned_away_cpus(struct who_view *view, const struct who_event *event);
void who_view__collect_bare_mappings(struct who_view *view);
void who_view__find_holders(struct who_view *view, const struct who_selection *selection);
const struct who_holder *who_view__holders(const struct who_view *view,
					   const struct who_event *event);
enum who_blind_spot who_view__blind_spot(const struct who_view *view);
const char *who_listing_path(void);

#endif /* __PERF_WHO_VIEW_H */
