// SPDX-License-Identifier: GPL-2.0
/* Whose a holder is: its user and its cgroup. */
#include "process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>

#include "proc-text.h"

/* Container runtimes name a cgroup by 64 digits, and show their users the first 12. */
#define LONG_ID		32
#define SHORT_ID	12

/* Call @fn for each line of a file of the process, without its newline. */
static void read_lines(struct who_process *process, int proc_fd, const char *name,
		       void (*fn)(struct who_process *process, char *line))
{
	char path[64], *line = NULL;
	size_t size = 0;
	FILE *file;
	int fd;

	snprintf(path, sizeof(path), "%d/%s", process->pid, name);
	fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
	file = fd < 0 ? NULL : fdopen(fd, "r");
	while (file && getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		fn(process, line);
	}
	free(line);
	if (file)
		fclose(file);
	else if (fd >= 0)
		close(fd);
}

static void take_uid(struct who_process *process, char *line)
{
	unsigned int real, effective;

	if (strstarts(line, "Uid:") && sscanf(line, "Uid: %u %u", &real, &effective) == 2)
		process->uid = effective;
}

/* Each line is HIERARCHY:CONTROLLERS:PATH. That of perf_event counts, or else the unified one. */
static void take_cgroup(struct who_process *process, char *line)
{
	const char *controllers = strsep(&line, ":") && line ? strsep(&line, ":") : NULL;

	if (!line || (!strstr(controllers, "perf_event") && (*controllers || process->cgroup)))
		return;
	free(process->cgroup);
	process->cgroup = printable_text(line, strlen(line), PATH_MAX);
}

void who_process__exit(struct who_process *process)
{
	free(process->comm);
	free(process->command);
	free(process->cgroup);
	*process = (struct who_process) { .uid = -1 };
}

/* This does nothing if @process has @pid already. Rows come sorted by holder. */
void who_process__look_up(struct who_process *process, int proc_fd, pid_t pid, bool detailed)
{
	if (pid != process->pid || pid <= 0) {
		who_process__exit(process);
		process->pid = pid;
		process->comm = pid > 0 ? proc__comm(proc_fd, pid) : NULL;
	}
	if (pid <= 0 || !detailed || process->detailed)
		return;
	process->detailed = true;
	process->command = proc__command(proc_fd, pid, SIZE_MAX);
	read_lines(process, proc_fd, "status", take_uid);
	read_lines(process, proc_fd, "cgroup", take_cgroup);
}

/* Whether @inner is @outer or below it. Slashes at either end do not count. */
bool who_cgroup__contains(const char *outer, const char *inner)
{
	size_t len;

	outer += strspn(outer, "/");
	inner += strspn(inner, "/");
	for (len = strlen(outer); len && outer[len - 1] == '/';)
		len--;
	return !len || (!strncmp(inner, outer, len) && (!inner[len] || inner[len] == '/'));
}

/* The end of a path says which container it is. The caller frees the result. */
char *who_cgroup__shorten(const char *path, size_t max_len)
{
	char *text = strdup(path), *end = text;

	if (!text || strlen(text) <= max_len)
		return text;
	while (*path) {
		const size_t digits = strspn(path, "0123456789abcdef");

		end = mempcpy(end, path, digits >= LONG_ID ? SHORT_ID : digits ?: 1);
		path += digits ?: 1;
	}
	*end = '\0';
	if (end > text + max_len) {
		memmove(text + 3, end - (max_len - 3), max_len - 3 + 1);
		memcpy(text, "...", 3);
	}
	return text;
}
