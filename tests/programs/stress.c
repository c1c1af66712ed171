// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SECONDS: open, group, use, inherit and close events in every way, while
 * other processes read their fdinfo and the listing. The kernel is the judge.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "../kselftest.h"
#include "ibs_helpers.h"

#define SLOTS		12
#define CHURNERS	3

enum operation {
	OPENED,
	REFUSED,
	JOINED,
	MOVED,
	USED,
	FORKED,
	DESCRIBED,
	LISTED,
	OPERATIONS,
};

static const char *const operation_names[] = {
	[OPENED]	= "events opened",
	[REFUSED]	= "events refused",
	[JOINED]	= "events joined a group",
	[MOVED]		= "software groups moved to a hardware PMU",
	[USED]		= "ioctls, reads and mappings",
	[FORKED]	= "forks and threads",
	[DESCRIBED]	= "fdinfo reads",
	[LISTED]	= "listings",
};

/* The first two sample. The last three are revoked when their module is unloaded. */
static const char *const pmus[] = {
	"ibs_op", "ibs_fetch", "amd_l3", "sample_pmu",
	"removable", "test_cap_NONE", "test_cap_EXCLUSIVE",
};

struct slot {
	int fd;
	pid_t pid;
	int cpu;
	bool inherit;
	bool only_software;
};

static atomic_long *done;
static time_t deadline;
static int pmu_types[ARRAY_SIZE(pmus)];
static struct slot slots[SLOTS];

static bool time_is_left(void)
{
	return time(NULL) < deadline;
}

static bool one_in(int n)
{
	return rand() % n == 0;
}

static struct perf_event_attr random_attr(void)
{
	static long variable;
	const size_t pmu = rand() % ARRAY_SIZE(pmus);

	if (one_in(3) || pmu_types[pmu] < 0)
		return software_event();
	if (one_in(8))
		return watchpoint((uintptr_t)&variable);
	if (one_in(4))
		return user_event(PERF_TYPE_HARDWARE, rand() % 2);
	return (struct perf_event_attr) {
		.type = pmu_types[pmu],
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_CALLCHAIN,
		/* Seldom, or the slow NMIs of this kernel would leave time for nothing else. */
		.sample_period = pmu < 2 ? 0x4000000 : 0,
	};
}

static int open_alone(struct perf_event_attr attr, struct slot *slot, pid_t child)
{
	int cgroup, fd;

	slot->pid = one_in(3) ? -1 : one_in(4) ? child : 0;
	slot->cpu = slot->pid < 0 ? rand() % 2 : rand() % 3 - 1;
	slot->inherit = one_in(2);
	slot->only_software = attr.type == PERF_TYPE_SOFTWARE;
	attr.inherit = slot->inherit;
	attr.pinned = one_in(4);
	attr.exclusive = one_in(8);
	if (slot->pid >= 0 || !one_in(3))
		return open_event(attr, slot->pid, slot->cpu);

	cgroup = open("/sys/fs/cgroup/stress", O_RDONLY);
	fd = open_member(attr, cgroup, slot->cpu, -1, PERF_FLAG_PID_CGROUP);
	close(cgroup);
	return fd;
}

static int join(struct perf_event_attr attr, struct slot *slot, struct slot *leader)
{
	int fd;

	*slot = *leader;
	attr.inherit = leader->inherit;
	fd = open_member(attr, leader->pid, leader->cpu, leader->fd, 0);
	if (fd < 0)
		return fd;

	done[JOINED]++;
	if (attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_BREAKPOINT) {
		done[MOVED] += leader->only_software;
		leader->only_software = false;
	}
	slot->only_software = false;
	return fd;
}

/* Closing a leader breaks up its group, whose members can then lead others. */
static void replace(struct slot *slot, pid_t child)
{
	struct slot *leader = &slots[rand() % SLOTS];
	struct perf_event_attr attr = random_attr();

	close(slot->fd);
	slot->fd = -1;
	attr.disabled = one_in(2);
	attr.remove_on_exec = one_in(4);
	slot->fd = leader->fd >= 0 && one_in(2) ? join(attr, slot, leader) :
						  open_alone(attr, slot, child);
	done[slot->fd >= 0 ? OPENED : REFUSED]++;
}

static void use(int fd)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
	};
	struct perf_event_attr moved = watchpoint(0x1000 + rand() % 64);
	const uint64_t period = 0x4100000;
	uint64_t count;

	moved.size = sizeof(moved);
	switch (rand() % 16) {
	case 0:
		ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
		break;
	case 1:
		ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &moved);
		break;
	case 2:
		munmap(mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		       2 * getpagesize());
		break;
	case 3 ... 6:
		if (read(fd, &count, sizeof(count)) < 0)
			return;
		break;
	default:
		ioctl(fd, requests[rand() % ARRAY_SIZE(requests)], rand() % 2);
	}
	done[USED]++;
}

static void *briefly(void *unused)
{
	sched_yield();
	return NULL;
}

/* Returns the new child, which is a target for events until it exits. */
static pid_t inherit(pid_t child)
{
	const bool exec = one_in(16);
	pthread_t thread;

	done[FORKED]++;
	if (!one_in(4)) {
		if (!pthread_create(&thread, NULL, briefly, NULL))
			pthread_join(thread, NULL);
		return child;
	}
	if (child > 0)
		waitpid(child, NULL, 0);
	child = fork();
	if (!child)
		_exit(exec ? execl("/bin/true", "true", NULL) : usleep(20000));
	return child;
}

static void churn(void)
{
	pid_t child = 0;

	memset(slots, -1, sizeof(slots));
	for (long step = 0; time_is_left(); step++) {
		/* PMUs come and go. */
		for (size_t i = 0; i < ARRAY_SIZE(pmus) && step % 256 == 0; i++)
			pmu_types[i] = pmu_type(pmus[i]);

		replace(&slots[rand() % SLOTS], child);
		use(slots[rand() % SLOTS].fd);
		if (one_in(16))
			child = inherit(child);
	}
	exit(0);
}

/* The readers rest, or they would take a third of the time. */
static void read_fdinfo(const pid_t *churners)
{
	while (time_is_left()) {
		const pid_t pid = churners[rand() % CHURNERS];

		for (int fd = 0; fd < SLOTS + 4; fd++)
			done[DESCRIBED] += !!*value_in(fdinfo_of(pid, fd), "id");
		usleep(100000);
	}
	exit(0);
}

static void read_listing(void)
{
	while (time_is_left()) {
		done[LISTED] += !!*read_text("/sys/kernel/debug/perf_events");
		usleep(50000);
	}
	exit(0);
}

int main(int argc, char **argv)
{
	struct perf_event_attr anchor = software_event();
	pid_t churners[CHURNERS];
	int status, failed = 0;

	done = mmap(NULL, OPERATIONS * sizeof(*done), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	deadline = time(NULL) + (argc > 1 ? atoi(argv[1]) : 0);
	for (int i = 0; i < CHURNERS; i++) {
		srand(i + 1);
		churners[i] = fork();
		if (!churners[i])
			churn();
	}
	if (!fork())
		read_fdinfo(churners);
	if (!fork())
		read_listing();

	/* The first and last event of a kind patch the kernel's code, which is slow here. */
	anchor.disabled = 1;
	failed = open_event(anchor, 0, -1) < 0;
	while (wait(&status) > 0)
		failed |= status;

	/* What was never done has not been tested. */
	for (enum operation op = 0; op < OPERATIONS; op++) {
		printf("%ld %s\n", done[op], operation_names[op]);
		failed |= !done[op];
	}
	return failed != 0;
}
