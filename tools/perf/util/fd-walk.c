// SPDX-License-Identifier: GPL-2.0
/*
 * Find the descriptors in /proc that can hold a perf event.
 *
 * Descriptor tables are read in ranges. The first range of every table comes
 * first, so a walk that ends early rarely pays for a large one. The remaining
 * ranges are shared out among threads.
 */
#include "fd-walk.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <api/io_dir.h>
#include <linux/ctype.h>
#include <linux/kcmp.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include "intlist.h"
#include "mutex.h"

#define FDS_PER_RANGE	512
#define MAX_THREADS	8
#define TABLE_END	(-1)

static const char *const links[] = {
	[FD_KIND__PERF_EVENT]	= "anon_inode:[perf_event]",
	[FD_KIND__BPF_MAP]	= "anon_inode:bpf-map",
	[FD_KIND__BPF_LINK]	= "anon_inode:bpf_link",
};

/* A table with more than one range. */
struct fd_table {
	struct list_head node;
	pid_t pid;
	pid_t tid;
	long next;	/* the first descriptor that no thread has claimed */
};

struct walker {
	struct fd_walk *walk;
	struct intlist *done;
	struct mutex lock;	/* for @walk, @tables and @stopped */
	struct list_head tables;
	bool stopped;
};

/* A process that has exited or closed a file meanwhile is no error. */
void fd_walk__note_error(struct fd_walk *walk, int err)
{
	if (err == EACCES || err == EPERM)
		walk->denied = true;
	else if (err && err != ENOENT && err != ESRCH)
		walk->error = err;
}

/* Call @fn for each numbered entry of a directory until it returns false. Returns an errno. */
int proc__walk_pids(int dir_fd, const char *path, pid_fn fn, void *data)
{
	const struct io_dirent64 *entry;
	struct io_dir dir;

	io_dir__init(&dir, openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	if (dir.dirfd < 0)
		return errno;
	while ((entry = io_dir__readdir(&dir))) {
		if (isdigit(entry->d_name[0]) && !fn(atoi(entry->d_name), data))
			break;
	}
	close(dir.dirfd);
	return 0;
}

/* Returns 0 if the descriptor is open, or an errno. */
static int check_fd(struct walker *walker, const struct fd_table *table, int dir_fd,
		    const char *name)
{
	char link[32];
	const ssize_t len = readlinkat(dir_fd, name, link, sizeof(link) - 1);

	if (len < 0)
		return errno;
	link[len] = '\0';

	for (enum fd_kind kind = 0; kind < ARRAY_SIZE(links); kind++) {
		const struct fd_found found = { table->pid, table->tid, atoi(name), kind };

		if (strcmp(link, links[kind]))
			continue;
		mutex_lock(&walker->lock);
		if (!walker->stopped)
			walker->stopped = !walker->walk->visit(&found, walker->walk->data);
		mutex_unlock(&walker->lock);
	}
	return 0;
}

struct fd_range {
	long start;
	/* In: the last range was full, so this one probably is. Out: this one was. */
	bool full;
	/* Out: there is no descriptor from the end of the range up to this. */
	long next;
};

static int read_range(struct walker *walker, const struct fd_table *table, int dir_fd,
		      struct fd_range *range)
{
	const long end = range->start + FDS_PER_RANGE;
	const struct io_dirent64 *entry;
	struct io_dir dir;
	long fd = range->start;
	int open_fds = 0;

	/* Guessing the names, up to the first gap, saves reading the directory. */
	for (; range->full && fd < end; fd++) {
		char name[24];

		snprintf(name, sizeof(name), "%ld", fd);
		range->full = !check_fd(walker, table, dir_fd, name);
	}
	range->next = end;
	if (range->full)
		return 0;

	/* procfs puts descriptor N at position N + 2, after "." and "..". */
	if (fd)
		lseek(dir_fd, fd + 2, SEEK_SET);
	io_dir__init(&dir, dir_fd);
	range->next = TABLE_END;
	while ((entry = io_dir__readdir(&dir))) {
		int err;

		if (!isdigit(entry->d_name[0]))
			continue;
		if (atol(entry->d_name) >= end) {
			range->next = atol(entry->d_name);
			break;
		}
		err = check_fd(walker, table, dir_fd, entry->d_name);
		if (err == EACCES)
			return err;
		open_fds += !err;
	}
	range->full = open_fds == FDS_PER_RANGE;
	return 0;
}

static int walk_range(struct walker *walker, const struct fd_table *table, struct fd_range *range)
{
	char path[64];
	int dir_fd, err;

	if (table->tid == table->pid)
		snprintf(path, sizeof(path), "%d/fd", table->pid);
	else
		snprintf(path, sizeof(path), "%d/task/%d/fd", table->pid, table->tid);

	range->next = TABLE_END;
	dir_fd = openat(walker->walk->proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir_fd < 0)
		return errno;
	err = read_range(walker, table, dir_fd, range);
	close(dir_fd);
	return err;
}

static int start_table(struct walker *walker, pid_t pid, pid_t tid)
{
	const struct fd_table first = { .pid = pid, .tid = tid };
	struct fd_range range = {};
	const int err = walk_range(walker, &first, &range);
	struct fd_table *table;

	if (range.next == TABLE_END)
		return err;

	table = malloc(sizeof(*table));
	if (!table)
		return errno;
	*table = first;
	table->next = range.next;
	list_add_tail(&table->node, &walker->tables);
	return 0;
}

struct process {
	struct walker *walker;
	pid_t pid;
	pid_t last_tid;
	int err;
};

static bool shares_table(const struct process *process, pid_t tid, pid_t other)
{
	return process->walker->walk->proc_is_ours &&
	       !syscall(SYS_kcmp, tid, other, KCMP_FILES, 0, 0);
}

static bool start_thread(pid_t tid, void *data)
{
	struct process *process = data;

	if (tid == process->pid || shares_table(process, tid, process->pid) ||
	    (process->last_tid && shares_table(process, tid, process->last_tid)))
		return true;

	/* Only root may open the table of a leader that has exited, so this counts instead. */
	process->err = start_table(process->walker, process->pid, tid);
	process->last_tid = tid;
	return process->err != EACCES;
}

static bool start_process(pid_t pid, void *data)
{
	struct process process = { .walker = data, .pid = pid };
	struct walker *walker = data;
	const int proc_fd = walker->walk->proc_fd;
	struct stat task_dir;
	char path[32];

	if (walker->done && intlist__has_entry(walker->done, pid))
		return true;

	process.err = start_table(walker, pid, pid);

	/* The directory has a link for each thread, and two of its own. */
	snprintf(path, sizeof(path), "%d/task", pid);
	if (!fstatat(proc_fd, path, &task_dir, 0) && task_dir.st_nlink > 3)
		fd_walk__note_error(walker->walk,
				    proc__walk_pids(proc_fd, path, start_thread, &process));

	fd_walk__note_error(walker->walk, process.err);
	return !walker->stopped;
}

static void *finish_tables(void *data)
{
	struct walker *walker = data;
	struct fd_table *table;

	mutex_lock(&walker->lock);
	list_for_each_entry(table, &walker->tables, node) {
		struct fd_range range = {};

		while (!walker->stopped && table->next != TABLE_END) {
			int err;

			range.start = table->next;
			table->next += FDS_PER_RANGE;
			mutex_unlock(&walker->lock);

			err = walk_range(walker, table, &range);

			mutex_lock(&walker->lock);
			fd_walk__note_error(walker->walk, err);
			if (range.next == TABLE_END ||
			    (table->next != TABLE_END && table->next < range.next))
				table->next = range.next;
		}
	}
	mutex_unlock(&walker->lock);
	return NULL;
}

static void finish_tables_in_parallel(struct walker *walker)
{
	pthread_t threads[MAX_THREADS - 1];
	struct fd_table *table, *tmp;
	long wanted, started = 0;

	if (list_empty(&walker->tables))
		return;

	wanted = walker->stopped ? 0 : min_t(long, sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS) - 1;
	while (started < wanted && !pthread_create(&threads[started], NULL, finish_tables, walker))
		started++;
	finish_tables(walker);
	while (started--)
		pthread_join(threads[started], NULL);

	list_for_each_entry_safe(table, tmp, &walker->tables, node) {
		list_del(&table->node);
		free(table);
	}
}

/* Visit the processes in @first, which may be NULL, and then all others. */
void fd_walk__run(struct fd_walk *walk, struct intlist *first)
{
	struct walker walker = { .walk = walk };
	struct int_node *pid;

	mutex_init(&walker.lock);
	INIT_LIST_HEAD(&walker.tables);

	if (first) {
		intlist__for_each_entry(pid, first)
			start_process(pid->i, &walker);
	}
	walker.done = first;
	if (!walker.stopped)
		fd_walk__note_error(walk,
				    proc__walk_pids(walk->proc_fd, ".", start_process, &walker));
	finish_tables_in_parallel(&walker);
	mutex_destroy(&walker.lock);
}
