// SPDX-License-Identifier: GPL-2.0
/* Say who has the locked memory, when the kernel denies a ring buffer. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/log2.h>

#include "command.h"
#include "evlist.h"
#include "fd-walk.h"
#include "proc-text.h"
#include "strbuf.h"
#include "who.h"

#define MAX_HOLDERS	5
#define COMMAND_WIDTH	48

struct holders {
	int proc_fd;
	struct strbuf lines;
	u64 bytes;
	int nr;
};

/* The budget is for each user. */
static bool add_holder(pid_t pid, void *data)
{
	struct holders *holders = data;
	struct stat process;
	char name[16], *command;
	ssize_t bytes;

	snprintf(name, sizeof(name), "%d", pid);
	if (pid == getpid() || fstatat(holders->proc_fd, name, &process, 0) ||
	    process.st_uid != getuid())
		return true;
	bytes = proc__perf_mapping_size(holders->proc_fd, pid);
	holders->bytes += bytes > 0 ? bytes : 0;
	if (bytes <= 0 || holders->nr++ >= MAX_HOLDERS)
		return true;

	command = proc__command(holders->proc_fd, pid, COMMAND_WIDTH);
	strbuf_addf(&holders->lines, "\n  PID %d  %s  %zd KiB", pid, command ?: "?", bytes / 1024);
	free(command);
	return true;
}

/* Each buffer has one page more than -m says. Returns whether smaller ones would fit. */
static bool add_smaller_buffers(struct strbuf *sb, struct evlist *evlist, u64 available)
{
	const u64 each = available / page_size / max(evlist__core(evlist)->nr_mmaps, 1);
	struct who_command *command;
	char pages[24], *line;

	if (each < 2 || each * page_size >= evlist__core(evlist)->mmap_len)
		return false;
	snprintf(pages, sizeof(pages), "%lu", rounddown_pow_of_two(each - 1));
	command = who_command__new();
	who_command__add_option(command, "mmap-pages", pages);
	line = who_command__finish(command);
	if (line)
		strbuf_addf(sb, "\nTry: %s", line);
	else
		strbuf_addf(sb, "\nUse -m %s.", pages);
	free(line);
	return true;
}

bool who__mmap_strerror(struct evlist *evlist, int err, char *msg, size_t size)
{
	const u64 wanted = (u64)evlist__core(evlist)->mmap_len * evlist__core(evlist)->nr_mmaps;
	struct holders holders = { .lines = STRBUF_INIT };
	struct strbuf sb = STRBUF_INIT;
	u64 budget, available;
	struct rlimit limit;
	int per_cpu_kb;

	if (err != EPERM || sysctl__read_int("kernel/perf_event_mlock_kb", &per_cpu_kb) ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return false;
	budget = per_cpu_kb * 1024ULL / page_size * page_size * sysconf(_SC_NPROCESSORS_ONLN);

	holders.proc_fd = open(procfs__mountpoint() ?: "", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	proc__walk_pids(holders.proc_fd, ".", add_holder, &holders);
	close(holders.proc_fd);
	available = budget - min(holders.bytes, budget) + limit.rlim_cur;

	/* Otherwise it is an AUX buffer, or a holder that cannot be seen. */
	if (available < wanted) {
		strbuf_addf(&sb, "The buffers need %" PRIu64 " KiB of locked memory.\n",
			    wanted / 1024);
		strbuf_addf(&sb, "Each user has %" PRIu64 " KiB (%s),\n", budget / 1024,
			    "kernel.perf_event_mlock_kb for each CPU");
		strbuf_addf(&sb, "and this process %" PRIu64 " KiB more (ulimit -l).%s",
			    (u64)limit.rlim_cur / 1024, holders.nr ? " Yours is held by:" : "");
		strbuf_addstr(&sb, holders.nr ? holders.lines.buf : "");
		if (holders.nr > MAX_HOLDERS)
			strbuf_addf(&sb, "\n  and %d more", holders.nr - MAX_HOLDERS);
		if (!add_smaller_buffers(&sb, evlist, available))
			strbuf_addf(&sb, "\nRaise one of those limits%s.",
				    holders.nr ? ", or wait for a holder to end" : "");
		scnprintf(msg, size, "%s", sb.buf);
	}
	strbuf_release(&holders.lines);
	strbuf_release(&sb);
	errno = err;
	return available < wanted;
}
