/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_PERF_EVENT_HELPERS_H
#define SELFTESTS_PERF_EVENT_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#define NOBODY		65534
#define ABSENT		INT64_MIN
#define TEXT_SIZE	4096

#define NEED_ROOT() \
	do { \
		if (geteuid()) \
			SKIP(return, "needs root"); \
	} while (0)

/* These return the descriptor, or a negative errno. */
static inline int open_member(struct perf_event_attr attr, pid_t pid, int cpu, int leader,
			      unsigned long flags)
{
	int fd;

	attr.size = sizeof(attr);
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
	return fd < 0 ? -errno : fd;
}

static inline int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return open_member(attr, pid, cpu, -1, 0);
}

/* Returns 0 if the event can be opened on this task. */
static inline int try_event(struct perf_event_attr attr)
{
	const int fd = open_event(attr, 0, -1);

	return fd < 0 ? fd : close(fd);
}

static inline struct perf_event_attr user_event(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr) {
		.type = type, .config = config, .exclude_kernel = 1, .exclude_hv = 1,
	};
}

static inline struct perf_event_attr software_event(void)
{
	return user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

static inline struct perf_event_attr watchpoint(uint64_t address)
{
	return (struct perf_event_attr) {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_1,
	};
}

static inline int64_t event_id(int fd)
{
	uint64_t id;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) ? -1 : (int64_t)id;
}

/* The contents of a small file, or "". Valid until the next call. */
static inline const char *read_text(const char *path)
{
	static char text[TEXT_SIZE];
	const int fd = open(path, O_RDONLY);
	const ssize_t len = read(fd, text, sizeof(text) - 1);

	text[len > 0 ? len : 0] = '\0';
	close(fd);
	return text;
}

static inline int pmu_type(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	return *read_text(path) ? atoi(read_text(path)) : -1;
}

static inline const char *fdinfo_of(pid_t pid, int fd)
{
	char path[64];

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", pid, fd);
	else
		snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return read_text(path);
}

/* The value of @key, or "". Valid until the next call. */
static inline const char *value_in(const char *text, const char *key)
{
	static char value[256];
	const size_t len = strlen(key);

	value[0] = '\0';
	for (const char *line = text; *line && *line != '\n'; line = strchr(line, '\n') + 1) {
		if (!strncmp(line, key, len) && !strncmp(line + len, ":\t", 2))
			sscanf(line + len + 2, "%255[^\n]", value);
	}
	return value;
}

static inline int64_t number_in(const char *text, const char *key)
{
	const char *value = value_in(text, key);

	return *value ? (int64_t)strtoull(value, NULL, 0) : ABSENT;
}

static inline const char *string_of(int fd, const char *key)
{
	return value_in(fdinfo_of(0, fd), key);
}

static inline int64_t number_of(int fd, const char *key)
{
	return number_in(fdinfo_of(0, fd), key);
}

static inline int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int64_t cpu_time_ms(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
}

static inline void burn_cpu(int ms)
{
	const int64_t end = cpu_time_ms() + ms;

	while (cpu_time_ms() < end)
		;
}

static inline pid_t start_sleeper(void)
{
	const pid_t pid = fork();

	if (!pid) {
		/* Not for ever, in case the test fails before it can end this. */
		sleep(30);
		_exit(0);
	}
	return pid;
}

static inline void end_process(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static inline bool exits_cleanly(pid_t pid)
{
	int status;

	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

/* Make a cgroup, whose path is left in @path. Returns its descriptor, or -1. */
static inline int make_cgroup(char path[static 64])
{
	snprintf(path, 64, "/sys/fs/cgroup/perf_selftest_%d", getpid());
	if (access("/sys/fs/cgroup/cgroup.procs", W_OK) || mkdir(path, 0755))
		return -1;
	return open(path, O_RDONLY);
}

#endif /* SELFTESTS_PERF_EVENT_HELPERS_H */
