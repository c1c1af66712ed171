// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reproducers for the core's bugs in groups and contexts. Not selftests: they
 * take a CPU offline, and hang or crash an unpatched kernel.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "../kselftest_harness.h"
#include "event_helpers.h"

static bool set_cpu1(const char *online)
{
	const int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);

	return write(fd, online, 1) == 1 && !close(fd);
}

/* A leader that has left its context must take no members. */
TEST(after_hotplug)
{
	const int leader = open_event(software_event(), -1, 1);

	ASSERT_GE(leader, 0);
	ASSERT_TRUE(set_cpu1("0") && set_cpu1("1"));
	EXPECT_EQ(-ENODEV, open_member(software_event(), -1, 1, leader, 0));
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
	EXPECT_EQ(-ENODEV, open_member(software_event(), child, -1, leader, 0));
	end_process(child);
}

static atomic_int arrived, running;

/* The window is short, so the two threads start together, on a CPU each. */
static void *join_group(void *leader)
{
	pin_to_cpu(arrived++);
	running++;
	while (running < 2)
		;
	return (void *)(long)open_member(user_event(PERF_TYPE_HARDWARE, 0), getpid(), -1,
					 *(const int *)leader, 0);
}

static bool both_join(void)
{
	int leader = open_event(software_event(), 0, -1);
	pthread_t threads[2];
	bool joined = true;
	void *fd;

	arrived = 0;
	running = 0;
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, join_group, &leader);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		joined &= !pthread_join(threads[i], &fd) && !close((long)fd);
	return !close(leader) && joined;
}

TEST(race_to_move_a_group)
{
	const pid_t child = fork();
	int status = -1;

	if (!child) {
		/* If it hangs for good, nobody must wait for its output. */
		closefrom(0);
		for (const time_t end = time(NULL) + 4; time(NULL) < end;) {
			if (!both_join())
				_exit(1);
		}
		_exit(0);
	}
	for (int tries = 0; tries < 200 && !waitpid(child, &status, WNOHANG); tries++)
		usleep(50000);
	EXPECT_EQ(0, status);
}

TEST(enable_beside_idle_cgroup)
{
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE, .disabled = 1 };
	uint64_t count = 0;
	char path[64];
	int fd;

	ASSERT_GE(open_member(software_event(), make_cgroup(path), 1, -1, PERF_FLAG_PID_CGROUP), 0);
	fd = open_event(clock, -1, 1);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	usleep(50000);
	ASSERT_GT(read(fd, &count, sizeof(count)), 0);
	EXPECT_GT(count, 0);
	rmdir(path);
}

static bool unload_pmu(void)
{
	return !syscall(SYS_delete_module, "removable_pmu", O_NONBLOCK);
}

/* Returns whether the PMU is gone in the end, and @software is never left on it. */
static bool outlive_pmu(bool software_leads)
{
	struct perf_event_attr uncore = {};
	int hardware, software;
	bool unloaded;

	if (system("insmod /modules/removable_pmu.ko"))
		return false;
	uncore.type = pmu_type("removable");
	if (software_leads) {
		software = open_event(software_event(), -1, 0);
		hardware = open_member(uncore, -1, 0, software, 0);
	} else {
		hardware = open_event(uncore, -1, 0);
		software = open_member(software_event(), -1, 0, hardware, 0);
	}
	if (software < 0 || close(hardware))
		return false;

	/* The kernel may refuse to unload the PMU, or else end the event. */
	unloaded = unload_pmu();
	close(open_event(software_event(), -1, 0));
	if (strcmp(string_of(software, "state"), unloaded ? "exit" : "active"))
		return false;
	return !close(software) && (unloaded || unload_pmu());
}

TEST(software_member_outlives_pmu)
{
	EXPECT_TRUE(outlive_pmu(false));
}

TEST(software_leader_outlives_pmu)
{
	EXPECT_TRUE(outlive_pmu(true));
}

static void fork_for_ever(void)
{
	struct perf_event_attr hardware = { .type = pmu_type("removable"), .inherit = 1 };
	struct perf_event_attr software = software_event();

	software.inherit = 1;
	for (int i = 0; i < 100; i++) {
		if (open_member(software, 0, -1, open_event(hardware, 0, -1), 0) < 0)
			_exit(1);
	}
	raise(SIGSTOP);
	for (;;) {
		const pid_t child = fork();

		if (!child || !exits_cleanly(child))
			_exit(0);
	}
}

TEST(fork_races_with_revocation)
{
	if (strverscmp(read_text("/proc/sys/kernel/osrelease"), "6.16") < 0)
		SKIP(return, "needs a kernel that revokes events");

	for (int round = 0; round < 10; round++) {
		pid_t forker;
		int status;

		ASSERT_EQ(0, system("insmod /modules/removable_pmu.ko revocable=1"));
		forker = fork();
		if (!forker)
			fork_for_ever();
		waitpid(forker, &status, WUNTRACED);
		ASSERT_TRUE(WIFSTOPPED(status));
		kill(forker, SIGCONT);
		EXPECT_TRUE(unload_pmu());
		EXPECT_EQ(0, waitpid(forker, NULL, WNOHANG));
		end_process(forker);
	}
}

TEST_HARNESS_MAIN
