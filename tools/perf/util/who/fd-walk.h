/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_FD_WALK_H
#define __PERF_WHO_FD_WALK_H

#include <stdbool.h>
#include <sys/types.h>

struct intlist;

/* The files through which a process can hold a perf event. */
enum fd_kind {
	FD_KIND__PERF_EVENT,
	FD_KIND__BPF_MAP,
	FD_KIND__BPF_LINK,
};

struct fd_found {
	pid_t pid;
	pid_t tid;	/* a thread that uses the descriptor table */
	int fd;
	enum fd_kind kind;
};

struct fd_walk {
	int proc_fd;
	/* Whether the PIDs of @proc_fd are those that system calls take. */
	bool proc_is_ours;
	/* Visit only the processes that are to come first. */
	bool only_first;
	/* Return false to end the walk. Calls come from several threads, one at a time. */
	bool (*visit)(const struct fd_found *found, void *data);
	void *data;

	/* Results */
	bool denied;	/* some process could not be inspected */
	int error;	/* an errno, if the walk is incomplete for another reason */
};

void fd_walk__run(struct fd_walk *walk, struct intlist *first);
void fd_walk__note_error(struct fd_walk *walk, int err);

typedef bool (*pid_fn)(pid_t pid, void *data);
int proc__walk_pids(int dir_fd, const char *path, pid_fn fn, void *data);

#endif /* __PERF_WHO_FD_WALK_H */
