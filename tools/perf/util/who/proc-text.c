// SPDX-License-Identifier: GPL-2.0
/* Read text that another process controls, without trusting it or waiting for it. */
#include "proc-text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/refcount.h>
#include <linux/zalloc.h>

#define COMMAND_BYTES		4096
#define READ_TIMEOUT_SEC	1

/*
 * A copy of @bytes in printable ASCII, with any other byte as \xNN. It has at
 * most @max_len characters, and ends in "..." if that was not enough.
 */
char *printable_text(const char *bytes, size_t len, size_t max_len)
{
	char *text = malloc(4 * len + 1);
	size_t end = 0, cut = 0;

	if (!text)
		return NULL;

	for (size_t i = 0; i < len; i++) {
		const unsigned char c = bytes[i];

		if (c >= ' ' && c <= '~')
			text[end++] = c;
		else
			end += sprintf(text + end, "\\x%02x", c);
		if (end + strlen("...") <= max_len)
			cut = end;
	}
	text[end] = '\0';
	if (end > max_len)
		snprintf(text + cut, max_len - cut + 1, "...");
	return text;
}

static int open_in_process(int proc_fd, pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "%d/%s", pid, name);
	return openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
}

/* Shared with a thread that may never finish, so the last user frees it. */
struct timed_read {
	refcount_t users;
	void (*read)(struct timed_read *job);
	FILE *file;
	size_t len;
	char bytes[COMMAND_BYTES];
};

static void timed_read__put(struct timed_read *job)
{
	if (job && refcount_dec_and_test(&job->users)) {
		fclose(job->file);
		free(job);
	}
}

static void *timed_read__thread(void *data)
{
	struct timed_read *job = data;

	job->read(job);
	timed_read__put(job);
	return NULL;
}

/* For files that wait for the mmap lock of a process, which may be stuck with it. Sets errno. */
static struct timed_read *timed_read(int proc_fd, pid_t pid, const char *name,
				     void (*read)(struct timed_read *job))
{
	struct timed_read *job = zalloc(sizeof(*job));
	const int fd = open_in_process(proc_fd, pid, name);
	struct timespec deadline;
	pthread_t thread;
	int err;

	if (job && fd >= 0)
		job->file = fdopen(fd, "r");
	if (!job || !job->file) {
		if (fd >= 0)
			close(fd);
		free(job);
		return NULL;
	}

	job->read = read;
	refcount_set(&job->users, 2);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += READ_TIMEOUT_SEC;

	err = pthread_create(&thread, NULL, timed_read__thread, job);
	if (err) {
		timed_read__put(job);
	} else {
		err = pthread_timedjoin_np(thread, NULL, &deadline);
		if (!err)
			return job;
		pthread_detach(thread);
	}
	timed_read__put(job);
	errno = err;
	return NULL;
}

/* NULL if the process is gone. */
char *proc__comm(int proc_fd, pid_t pid)
{
	const int fd = open_in_process(proc_fd, pid, "comm");
	char bytes[64];
	ssize_t len;

	if (fd < 0)
		return NULL;
	len = read(fd, bytes, sizeof(bytes));
	close(fd);
	return len > 0 ? printable_text(bytes, len - 1, 4 * sizeof(bytes)) : NULL;
}

static void read_command(struct timed_read *job)
{
	/* Not through stdio, whose buffer would cost this thread a heap of its own. */
	const ssize_t len = read(fileno(job->file), job->bytes, sizeof(job->bytes));

	job->len = len > 0 ? len : 0;
	while (job->len && !job->bytes[job->len - 1])
		job->len--;
	for (size_t i = 0; i < job->len; i++)
		job->bytes[i] = job->bytes[i] ?: ' ';
}

/* The command line, or the name of a process whose command line cannot be had. */
char *proc__command(int proc_fd, pid_t pid, size_t max_len)
{
	struct timed_read *job = timed_read(proc_fd, pid, "cmdline", read_command);
	char *command;

	if (job && job->len)
		command =
			printable_text(job->bytes, job->len, min(max_len, sizeof(job->bytes) - 1));
	else
		command = proc__comm(proc_fd, pid);
	timed_read__put(job);
	return command;
}

static void add_up_perf_mappings(struct timed_read *job)
{
	unsigned long start, end;
	char *line = NULL;
	size_t size = 0;

	/* A file could have the same name, but its path would have a slash. */
	while (getline(&line, &size, job->file) > 0) {
		if (strstr(line, " anon_inode:[perf_event]\n") && !strchr(line, '/') &&
		    sscanf(line, "%lx-%lx", &start, &end) == 2)
			job->len += end - start;
	}
	free(line);
}

/* How many bytes of ring buffers the process has mapped, or a negative errno. */
ssize_t proc__perf_mapping_size(int proc_fd, pid_t pid)
{
	struct timed_read *job = timed_read(proc_fd, pid, "maps", add_up_perf_mappings);
	const ssize_t size = job ? (ssize_t)job->len : -errno;

	timed_read__put(job);
	return size;
}
