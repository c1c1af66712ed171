// SPDX-License-Identifier: GPL-2.0
/*
 * Find the descriptors in /proc that can hold a perf event.
 *
 * Descriptor tables are read in ranges, by several threads. The first range of
 * every table comes first, so a walk that ends early rarely pays for a large one.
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
#include <linux/string.h>

#include "intlist.h"
#include "mutex.h"

#define FDS_PER_RANGE	128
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
	int readers;
};

struct walker {
	struct fd_walk *walk;
	struct intlist *done;
	struct mutex lock;	/* for @walk and all that follows */
	struct io_dir processes;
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

/* The next entry of @dir that is a number, or -1. */
static long next_number(struct io_dir *dir)
{
	const struct io_dirent64 *entry;

	while ((entry = io_dir__readdir(dir))) {
		if (isdigit(entry->d_name[0]))
			return atol(entry->d_name);
	}
	return -1;
}

static int open_dir(int dir_fd, const char *path)
{
	return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Call @fn for each numbered entry of a directory until it returns false. Returns an errno. */
int proc__walk_pids(int dir_fd, const char *path, pid_fn fn, void *data)
{
	struct io_dir dir;
	pid_t pid;

	io_dir__init(&dir, open_dir(dir_fd, path));
	if (dir.dirfd < 0)
		return errno;
	while ((pid = next_number(&dir)) >= 0 && fn(pid, data))
		;
	close(dir.dirfd);
	return 0;
}

/* Returns 0 if the descriptor is open, or an errno. */
static int check_fd(struct walker *walker, const struct fd_table *table, int dir_fd, int fd)
{
	char link[32], name[16];
	ssize_t len;

	snprintf(name, sizeof(name), "%d", fd);
	len = readlinkat(dir_fd, name, link, sizeof(link) - 1);
	if (len < 0)
		return errno;
	link[len] = '\0';

	for (enum fd_kind kind = 0; kind < ARRAY_SIZE(links); kind++) {
		const struct fd_found found = { table->pid, table->tid, fd, kind };

		if (strcmp(link, links[kind]))
			continue;
		mutex_lock(&walker->lock);
		if (!walker->stopped)
			walker->stopped = !walker->walk->visit(&found, walker->walk->data);
		mutex_unlock(&walker->lock);
	}
	return 0;
}

/*
 * Read the range at *@next, and leave there the first descriptor after it that
 * may be open. Returns an errno.
 */
static int read_range(struct walker *walker, const struct fd_table *table, int dir_fd, long *next)
{
	const long end = *next + FDS_PER_RANGE;
	struct io_dir dir;
	long fd = *next;
	int err = 0;

	/* Tables are dense: guessing the names, up to the first gap, saves reading them. */
	while (!err && fd < end)
		err = check_fd(walker, table, dir_fd, fd++);
	*next = end;
	if (!err)
		return 0;

	/*
	 * procfs puts descriptor N at position N + 2, after "." and "..".
	 * Kernel threads have empty tables, with nothing to skip.
	 */
	if (fd > 1)
		lseek(dir_fd, fd + 2, SEEK_SET);
	io_dir__init(&dir, dir_fd);
	while (err != EACCES && (fd = next_number(&dir)) >= 0 && fd < end)
		err = check_fd(walker, table, dir_fd, fd);
	*next = err == EACCES || fd < 0 ? TABLE_END : fd;
	return err;
}

static int walk_range(struct walker *walker, const struct fd_table *table, long *next)
{
	char path[64];
	int dir_fd, err;

	if (table->tid == table->pid)
		snprintf(path, sizeof(path), "%d/fd", table->pid);
	else
		snprintf(path, sizeof(path), "%d/task/%d/fd", table->pid, table->tid);

	dir_fd = open_dir(walker->walk->proc_fd, path);
	if (dir_fd < 0) {
		*next = TABLE_END;
		return errno;
	}
	err = read_range(walker, table, dir_fd, next);
	close(dir_fd);
	return err;
}

static int start_table(struct walker *walker, pid_t pid, pid_t tid)
{
	struct fd_table first = { .pid = pid, .tid = tid }, *table;
	const int err = walk_range(walker, &first, &first.next);

	if (first.next == TABLE_END)
		return err;

	table = memdup(&first, sizeof(first));
	if (!table)
		return errno;
	mutex_lock(&walker->lock);
	list_add_tail(&table->node, &walker->tables);
	mutex_unlock(&walker->lock);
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

/* Called with the lock held, which is dropped meanwhile. */
static void start_process(struct walker *walker, pid_t pid)
	EXCLUSIVE_LOCKS_REQUIRED(walker->lock)
{
	struct process process = { .walker = walker, .pid = pid };
	const int proc_fd = walker->walk->proc_fd;
	struct stat task_dir;
	char path[32];
	int err = 0;

	mutex_unlock(&walker->lock);
	process.err = start_table(walker, pid, pid);

	/* The directory has a link for each thread, and two of its own. */
	snprintf(path, sizeof(path), "%d/task", pid);
	if (!fstatat(proc_fd, path, &task_dir, 0) && task_dir.st_nlink > 3)
		err = proc__walk_pids(proc_fd, path, start_thread, &process);

	mutex_lock(&walker->lock);
	fd_walk__note_error(walker->walk, err);
	fd_walk__note_error(walker->walk, process.err);
}

/* Likewise. Tables take turns, since two threads in one contend for its locks. */
static void continue_table(struct walker *walker, struct fd_table *table)
	EXCLUSIVE_LOCKS_REQUIRED(walker->lock)
{
	long next = table->next;
	int err;

	table->next += FDS_PER_RANGE;
	table->readers++;
	list_move_tail(&table->node, &walker->tables);
	mutex_unlock(&walker->lock);

	err = walk_range(walker, table, &next);

	mutex_lock(&walker->lock);
	fd_walk__note_error(walker->walk, err);
	if (next == TABLE_END)
		list_del_init(&table->node);
	table->next = max(table->next, next);
	if (!--table->readers && list_empty(&table->node))
		free(table);
}

static void finish_tables(struct walker *walker)
{
	mutex_lock(&walker->lock);
	while (!walker->stopped && !list_empty(&walker->tables))
		continue_table(walker, list_first_entry(&walker->tables, struct fd_table, node));
	mutex_unlock(&walker->lock);
}

static void *work(void *data)
{
	struct walker *walker = data;
	pid_t pid;

	mutex_lock(&walker->lock);
	while (!walker->stopped && (pid = next_number(&walker->processes)) >= 0) {
		if (!walker->done || !intlist__has_entry(walker->done, pid))
			start_process(walker, pid);
	}
	mutex_unlock(&walker->lock);
	finish_tables(walker);
	return NULL;
}

static void work_in_parallel(struct walker *walker)
{
	const long wanted = min_t(long, sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS) - 1;
	pthread_t threads[MAX_THREADS - 1];
	long started = 0;

	io_dir__init(&walker->processes, open_dir(walker->walk->proc_fd, "."));
	if (walker->processes.dirfd < 0) {
		fd_walk__note_error(walker->walk, errno);
		return;
	}

	while (started < wanted && !pthread_create(&threads[started], NULL, work, walker))
		started++;
	work(walker);
	while (started--)
		pthread_join(threads[started], NULL);
	close(walker->processes.dirfd);
}

/* Visit the processes in @first, which may be NULL, and then all others. */
void fd_walk__run(struct fd_walk *walk, struct intlist *first)
{
	struct walker walker = { .walk = walk, .done = first };
	struct fd_table *table, *tmp;
	struct int_node *pid;

	mutex_init(&walker.lock);
	INIT_LIST_HEAD(&walker.tables);

	if (first) {
		mutex_lock(&walker.lock);
		intlist__for_each_entry(pid, first)
			start_process(&walker, pid->i);
		mutex_unlock(&walker.lock);
	}
	if (walk->only_first)
		finish_tables(&walker);
	else if (!walker.stopped)
		work_in_parallel(&walker);

	list_for_each_entry_safe(table, tmp, &walker.tables, node)
		free(table);
	mutex_destroy(&walker.lock);
}
