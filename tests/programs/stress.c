// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SECONDS: open, use and close events in every way, while other
 * processes read their fdinfo and the listing. The kernel is the judge.
 */
#include <pthread.h>

#include "../kselftest.h"
#include "ibs_helpers.h"

#define SLOTS	24
#define CHURNERS	3

static time_t deadline;
static int fds[SLOTS];

static bool time_is_left(void)
{
	return time(NULL) < deadline;
}

static struct perf_event_attr random_attr(void)
{
	static long variable;
	static const char *const pmus[] = {
		"ibs_op", "ibs_fetch", "sample_pmu", "removable",
		"test_cap_NONE", "test_cap_EXCLUSIVE",
	};
	struct perf_event_attr attr = software_event();

	switch (rand() % 5) {
	case 0:
		attr = user_event(PERF_TYPE_HARDWARE, rand() % 2);
		break;
	case 1:
		attr = watchpoint((uintptr_t)&variable);
		break;
	case 2:
	case 3:
		attr = ibs_event(pmus[rand() % ARRAY_SIZE(pmus)]);
		attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT_STRUCT |
				   PERF_SAMPLE_CALLCHAIN;
		/* Seldom, or the slow NMIs of this kernel would leave time for nothing else. */
		attr.sample_period = attr.type > pmu_type("ibs_op") ? 0 : 0x800000;
		break;
	}
	attr.inherit = rand() % 2;
	attr.pinned = rand() % 4 == 0;
	attr.exclusive = rand() % 16 == 0;
	attr.disabled = rand() % 2;
	attr.remove_on_exec = rand() % 4 == 0;
	return attr;
}

static int open_somewhere(pid_t child)
{
	const int leader = rand() % 3 ? -1 : fds[rand() % SLOTS];
	int cgroup, fd;

	switch (rand() % 4) {
	case 0:
		return open_member(random_attr(), -1, rand() % 2, leader, 0);
	case 1:
		cgroup = open("/sys/fs/cgroup/stress", O_RDONLY);
		fd = open_member(random_attr(), cgroup, rand() % 2, -1, PERF_FLAG_PID_CGROUP);
		close(cgroup);
		return fd;
	default:
		return open_member(random_attr(), rand() % 2 ? child : 0, rand() % 3 - 1, leader,
				   0);
	}
}

static void *briefly(void *unused)
{
	sched_yield();
	return NULL;
}

static void use(int fd)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
	};
	struct perf_event_attr moved = watchpoint(0x1000 + rand() % 64);
	const uint64_t period = 0x900000;
	uint64_t count;

	ioctl(fd, requests[rand() % ARRAY_SIZE(requests)], rand() % 2);
	ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
	moved.size = sizeof(moved);
	ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &moved);
	if (read(fd, &count, sizeof(count)) > 0) {
		void *ring =
			mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		sched_yield();
		munmap(ring, 2 * getpagesize());
	}
}

static long churn(void)
{
	pid_t child = 0;
	long opened = 0;

	memset(fds, -1, sizeof(fds));
	while (time_is_left()) {
		int *fd = &fds[rand() % SLOTS];
		pthread_t thread;

		close(*fd);
		*fd = open_somewhere(child);
		opened += *fd >= 0;
		*fd = *fd < 0 ? -1 : *fd;
		use(fds[rand() % SLOTS]);

		if (rand() % 16 == 0 && !pthread_create(&thread, NULL, briefly, NULL))
			pthread_join(thread, NULL);
		if (rand() % 16)
			continue;
		if (child > 0)
			waitpid(child, NULL, 0);
		child = fork();
		if (!child) {
			execl("/bin/true", "true", NULL);
			_exit(0);
		}
	}
	return opened;
}

static long read_fdinfo(const pid_t *churners)
{
	long described = 0;

	while (time_is_left()) {
		const char *text = fdinfo_of(churners[rand() % CHURNERS], rand() % (SLOTS + 4));

		described += !!*value_in(text, "id");
	}
	return described;
}

static long read_listing(void)
{
	long lists = 0;

	while (time_is_left())
		lists += !!*read_text("/sys/kernel/debug/perf_events");
	return lists;
}

/* A worker that got nothing done has tested nothing. */
static void finish(const char *what, long count)
{
	printf("%ld %s\n", count, what);
	exit(!count);
}

int main(int argc, char **argv)
{
	pid_t churners[CHURNERS];
	int status, failed = 0;

	deadline = time(NULL) + (argc > 1 ? atoi(argv[1]) : 0);
	for (int i = 0; i < CHURNERS; i++) {
		srand(i + 1);
		churners[i] = fork();
		if (!churners[i])
			finish("events opened", churn());
	}
	if (!fork())
		finish("fdinfo reads", read_fdinfo(churners));
	if (!fork())
		finish("listings", read_listing());
	while (wait(&status) > 0)
		failed |= status;
	return failed != 0;
}
