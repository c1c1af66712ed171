// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever was done with events, once all are closed the PMUs are as free as
 * they were: each CPU runs a group that needs every counter, and an IBS event.
 *
 * The sequences are random, with fixed seeds.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../kselftest_harness.h"
#include "ibs_helpers.h"

#define SEEDS		60
#define STEPS		60
#define SLOTS		6
#define MAX_GROUP	64

struct slot {
	int fd;
	pid_t pid;
	int cpu;
	bool inherit;
};

/* Software, the CPU PMU, and the two of IBS, which fail to open where there is none. */
static struct perf_event_attr kinds[4];

static bool one_in(int n)
{
	return rand() % n == 0;
}

/* Returns whether it opened. A member must agree with its leader in all but the PMU. */
static bool open_random(struct slot *slot, const struct slot *leader)
{
	struct perf_event_attr attr = kinds[one_in(3) ? 0 : rand() % ARRAY_SIZE(kinds)];

	close(slot->fd);
	if (leader) {
		*slot = *leader;
	} else {
		slot->pid = one_in(2) ? 0 : -1;
		slot->cpu = slot->pid || one_in(2) ? sched_getcpu() : -1;
		slot->inherit = one_in(2);
		attr.pinned = one_in(4);
		attr.exclusive = one_in(3);
	}
	attr.inherit = slot->inherit;
	attr.disabled = one_in(4);
	slot->fd = open_member(attr, slot->pid, slot->cpu, leader ? leader->fd : -1, 0);
	return slot->fd >= 0;
}

/* The child runs with its copies for a moment, and does not keep the descriptors. */
static void fork_briefly(void)
{
	const pid_t child = fork();

	if (!child)
		_exit(sched_yield());
	waitpid(child, NULL, 0);
}

static int nth_cpu(const cpu_set_t *cpus, int n)
{
	int cpu = -1;

	while (n >= 0)
		n -= !!CPU_ISSET(++cpu, cpus);
	return cpu;
}

/* Returns the number of events that joined a group. They are closed by the exit. */
static int run_sequence(const cpu_set_t *cpus)
{
	struct slot slots[SLOTS];
	int members = 0;

	memset(slots, -1, sizeof(slots));
	for (int step = 0; step < STEPS; step++) {
		struct slot *slot = &slots[rand() % SLOTS], *other = &slots[rand() % SLOTS];
		const int whole_group = one_in(2) ? PERF_IOC_FLAG_GROUP : 0;

		switch (rand() % 12) {
		case 0 ... 2:
			open_random(slot, NULL);
			break;
		case 3 ... 6:
			members += other != slot && other->fd >= 0 && open_random(slot, other);
			break;
		case 7:
			ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, whole_group);
			break;
		case 8:
			ioctl(slot->fd, PERF_EVENT_IOC_DISABLE, whole_group);
			break;
		case 9:
			close(slot->fd);
			slot->fd = -1;
			break;
		case 10:
			fork_briefly();
			break;
		case 11:
			pin_to_cpu(nth_cpu(cpus, rand() % CPU_COUNT(cpus)));
			break;
		}
	}
	return members;
}

/* Whether a group of @size such events goes on @cpu. Pinned, it says so at once. */
static bool group_runs(struct perf_event_attr attr, int size, int cpu)
{
	struct perf_event_attr leader = attr;
	int fds[MAX_GROUP], opened = 1;
	uint64_t values[2] = {};
	bool runs;

	leader.pinned = 1;
	leader.disabled = 1;
	leader.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	fds[0] = open_event(leader, -1, cpu);
	while (opened < size && (fds[opened] = open_member(attr, -1, cpu, fds[0], 0)) >= 0)
		opened++;

	runs = opened == size && !ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) &&
	       read(fds[0], values, sizeof(values)) > 0 && values[1];
	while (opened--)
		close(fds[opened]);
	return runs;
}

/* Less than the number of counters if some are pinned, as by the NMI watchdog. */
static int widest_group(struct perf_event_attr attr, int cpu)
{
	int size = 0;

	while (size < MAX_GROUP && group_runs(attr, size + 1, cpu))
		size++;
	return size;
}

FIXTURE(sequences) {
	cpu_set_t cpus;
	int widths[CPU_SETSIZE][ARRAY_SIZE(kinds)];
};

FIXTURE_SETUP(sequences)
{
	NEED_ROOT();
	kinds[0] = software_event();
	kinds[1] = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	if (try_event(kinds[1]))
		kinds[1].config = PERF_COUNT_HW_CPU_CYCLES;
	kinds[2] = ibs_event("ibs_op");
	kinds[3] = ibs_event("ibs_fetch");
	if (try_event(kinds[1]))
		SKIP(return, "no CPU PMU");

	ASSERT_EQ(0, sched_getaffinity(0, sizeof(self->cpus), &self->cpus));
	for (int i = 0; i < CPU_COUNT(&self->cpus); i++) {
		for (size_t kind = 1; kind < ARRAY_SIZE(kinds); kind++)
			self->widths[i][kind] = widest_group(kinds[kind], nth_cpu(&self->cpus, i));
	}
	ASSERT_GT(self->widths[0][1], 0);
	ASSERT_EQ(pmu_type("ibs_op") >= 0, self->widths[0][2]);
}

FIXTURE_TEARDOWN(sequences)
{
}

TEST_F_TIMEOUT(sequences, leave_the_pmus_free, 300)
{
	int members = 0, status;

	for (int seed = 1; seed <= SEEDS; seed++) {
		srand(seed);
		if (!fork())
			_exit(run_sequence(&self->cpus));
		ASSERT_GT(wait(&status), 0);
		ASSERT_TRUE(WIFEXITED(status));
		members += WEXITSTATUS(status);

		for (int i = 0; i < CPU_COUNT(&self->cpus); i++) {
			const int cpu = nth_cpu(&self->cpus, i), *widths = self->widths[i];

			for (size_t kind = 1; kind < ARRAY_SIZE(kinds); kind++) {
				if (!widths[kind])
					continue;
				ASSERT_TRUE(group_runs(kinds[kind], widths[kind], cpu))
					TH_LOG("seed %d: type %u is stuck on CPU %d", seed,
					       kinds[kind].type, cpu);
			}
		}
	}
	EXPECT_GT(members, SEEDS);
}

TEST_HARNESS_MAIN
