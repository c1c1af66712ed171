// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tests of the fixes to groups and contexts. They take a CPU offline, and so are
 * not selftests. On an unpatched kernel they fail, without crashing it.
 */
#include "../kselftest_harness.h"
#include "rig_helpers.h"

/* If the kernel takes the member, it must not outlive its leader. */
static int try_to_join(int leader, pid_t pid, int cpu)
{
	const int fd = open_member(software_event(), pid, cpu, leader, 0);

	return fd < 0 ? fd : close(fd);
}

/* A leader that has left its context must take no members. */
TEST(after_hotplug)
{
	const int leader = open_event(software_event(), -1, 1);

	ASSERT_GE(leader, 0);
	ASSERT_TRUE(set_cpu1("0") && set_cpu1("1"));
	EXPECT_EQ(-ENODEV, try_to_join(leader, -1, 1));
}

/* It ends as the events of a task do, and cannot be made to look alive again. */
TEST(exits_with_its_cpu)
{
	const int fd = open_event(software_event(), -1, 1);
	uint64_t count;

	ASSERT_TRUE(set_cpu1("0") && set_cpu1("1"));
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_STREQ("exit", string_of(fd, "state"));
	EXPECT_EQ(sizeof(count), read(fd, &count, sizeof(count)));
}

/* A software event, or the first of any kind, would wait for the hotplug lock. */
static int open_as_cpu1_comes_up(int target, unsigned long flags)
{
	const struct perf_event_attr cycles = user_event(PERF_TYPE_HARDWARE, 0);
	const int first = open_event(cycles, 0, -1);
	pid_t child;
	int fd;

	if (first < 0 || pin_to_cpu(0) || !set_cpu1("0"))
		return -1;
	child = fork();
	if (!child)
		_exit(!set_cpu1("1"));
	while ((fd = open_member(cycles, target, 1, -1, flags)) == -ENODEV)
		sched_yield();
	return exits_cleanly(child) && !close(first) ? fd : -1;
}

/* An event that opens must run, however early in the CPU's bring-up that is. */
TEST(open_during_bringup)
{
	for (int round = 0; round < 3; round++) {
		const int fd = open_as_cpu1_comes_up(-1, 0);

		ASSERT_GE(fd, 0);
		EXPECT_STREQ("active", string_of(fd, "state"));
		close(fd);
	}
}

/* Nor may closing it keep later events from running. */
TEST(cgroup_after_bringup)
{
	const int root = open("/sys/fs/cgroup", O_RDONLY);
	uint64_t count = 0;
	int fd;

	for (int round = 0; round < 3; round++)
		ASSERT_EQ(0, close(open_as_cpu1_comes_up(root, PERF_FLAG_PID_CGROUP)));

	ASSERT_EQ(0, pin_to_cpu(1));
	fd = open_member(user_event(PERF_TYPE_HARDWARE, 0), root, 1, -1, PERF_FLAG_PID_CGROUP);
	burn_cpu(20);
	ASSERT_GT(read(fd, &count, sizeof(count)), 0);
	EXPECT_GT(count, 0);
}

TEST(after_exec)
{
	struct perf_event_attr attr = software_event();
	int go[2], leader;
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(go));
	child = fork();
	if (!child)
		_exit(read(go[0], &byte, 1) != 1 || execlp("sleep", "sleep", "30", NULL));

	attr.remove_on_exec = 1;
	leader = open_event(attr, child, -1);
	ASSERT_EQ(1, write(go[1], "", 1));
	sleep(1);
	EXPECT_EQ(-ENODEV, try_to_join(leader, child, -1));
	end_process(child);
}

/* The first member moves the group to its context, where the second finds it. */
TEST(members_join_a_moved_group)
{
	const struct perf_event_attr cycles = user_event(PERF_TYPE_HARDWARE, 0);
	const int leader = open_event(software_event(), 0, -1);
	const int first = open_member(cycles, 0, -1, leader, 0);
	const int second = open_member(cycles, 0, -1, leader, 0);

	ASSERT_GE(first, 0);
	ASSERT_GE(second, 0);
	EXPECT_STREQ("active", string_of(second, "state"));
}

TEST(enable_beside_idle_cgroup)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE, .disabled = 1 };
	uint64_t count = 0;
	char path[64];
	int fd;

	/* The cgroup's event must be the first of its CPU. */
	ASSERT_TRUE(set_watchdog("0"));
	ASSERT_GE(open_member(software_event(), make_cgroup(path), 1, -1, PERF_FLAG_PID_CGROUP), 0);
	fd = open_event(clock, -1, 1);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	usleep(50000);
	ASSERT_GT(read(fd, &count, sizeof(count)), 0);
	EXPECT_GT(count, 0);
	rmdir(path);
	EXPECT_TRUE(set_watchdog("1"));
}

/* The switch to its cgroup takes the last cgroup event off a PMU, which must go on counting. */
TEST(pinned_event_fails_at_cgroup_switch)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, 0);
	uint64_t before, after;
	char path[64], procs[80];
	int bystander, loser;

	ASSERT_EQ(0, pin_to_cpu(1));
	attr.pinned = 1;
	bystander = open_event(attr, -1, 1);
	attr.exclusive = 1;
	loser = open_member(attr, make_cgroup(path), 1, -1, PERF_FLAG_PID_CGROUP);
	ASSERT_GE(loser, 0);

	snprintf(procs, sizeof(procs), "%s/cgroup.procs", path);
	ASSERT_TRUE(write_text(procs, "0"));
	ASSERT_TRUE(write_text("/sys/fs/cgroup/cgroup.procs", "0"));
	rmdir(path);
	ASSERT_EQ(0, read(loser, &before, sizeof(before)));

	ASSERT_GT(read(bystander, &before, sizeof(before)), 0);
	burn_cpu(20);
	ASSERT_GT(read(bystander, &after, sizeof(after)), 0);
	EXPECT_GT(after, before);
}

TEST_HARNESS_MAIN
