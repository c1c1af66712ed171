// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the core does with the events of a PMU that is unloaded, moves to another
 * CPU or cannot sample. Not selftests: they need the modules of tests/module.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "../kselftest_harness.h"
#include "ibs_helpers.h"
#include "rig_helpers.h"

#define MODULE		"removable_pmu"
#define MIGRATE_TO	"/sys/module/" MODULE "/parameters/migrate_to"

static struct perf_event_attr removable(void)
{
	return (struct perf_event_attr){ .type = pmu_type("removable") };
}

/* Returns whether the PMU is gone in the end, and @software is never left on it. */
static bool outlive_pmu(bool software_leads)
{
	int hardware, software;
	bool unloaded;

	if (!load_module(MODULE, ""))
		return false;
	if (software_leads) {
		software = open_event(software_event(), -1, 0);
		hardware = open_member(removable(), -1, 0, software, 0);
	} else {
		hardware = open_event(removable(), -1, 0);
		software = open_member(software_event(), -1, 0, hardware, 0);
	}
	if (software < 0 || close(hardware))
		return false;

	/* The kernel may refuse to unload the PMU, or else end the event. */
	unloaded = unload_module(MODULE);
	close(open_event(software_event(), -1, 0));
	if (strcmp(string_of(software, "state"), unloaded ? "exit" : "active"))
		return false;
	return !close(software) && (unloaded || unload_module(MODULE));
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
	if (!kernel_revokes_events())
		SKIP(return, "needs a kernel that revokes events");

	for (int round = 0; round < 10; round++) {
		pid_t forker;
		int status;

		ASSERT_TRUE(load_module(MODULE, "revocable=1"));
		forker = fork();
		if (!forker)
			fork_for_ever();
		waitpid(forker, &status, WUNTRACED);
		ASSERT_TRUE(WIFSTOPPED(status));
		kill(forker, SIGCONT);
		EXPECT_TRUE(unload_module(MODULE));
		EXPECT_EQ(0, waitpid(forker, NULL, WNOHANG));
		end_process(forker);
	}
}

/* The leader's PMU goes while fork() is busy with members whose PMU stays. */
TEST(leader_revoked_during_fork)
{
	struct perf_event_attr leader_attr, member = { .inherit = 1 };
	pid_t remover, child;
	int leader;

	if (!kernel_revokes_events())
		SKIP(return, "needs a kernel that revokes events");
	ASSERT_TRUE(load_module(MODULE, "revocable=1 software=1") && load_module("slow_pmu", ""));

	remover = fork();
	if (!remover)
		_exit(usleep(200000) || !unload_module(MODULE));

	leader_attr = removable();
	leader_attr.inherit = 1;
	leader = open_event(leader_attr, 0, -1);
	member.type = pmu_type("slow");
	for (int i = 0; i < 40; i++)
		ASSERT_GE(open_member(member, 0, -1, leader, 0), 0);
	child = fork();
	if (!child)
		_exit(0);

	EXPECT_TRUE(exits_cleanly(child));
	EXPECT_TRUE(exits_cleanly(remover));
	closefrom(leader);
	EXPECT_TRUE(unload_module("slow_pmu"));
}

/* The listing is taken when it is opened, and printed when it is read. */
TEST(listing_outlives_modules)
{
	char *text = NULL;
	FILE *listing;
	size_t size;
	int fd;

	ASSERT_TRUE(load_module(MODULE, ""));
	ASSERT_TRUE(load_module("data_breakpoint", "ksym=init_uts_ns"));
	fd = open_event(removable(), -1, 0);
	EXPECT_STREQ("removable_class", string_of(fd, "exclusive_class"));
	listing = fopen("/sys/kernel/debug/perf_events", "r");
	close(fd);
	ASSERT_TRUE(unload_module(MODULE) && unload_module("data_breakpoint"));

	ASSERT_GT(getdelim(&text, &size, '\0', listing), 0);
	EXPECT_NE(NULL, strstr(text, "class:\tremovable_class\nconflicts_with:\tother_class\n"));
	EXPECT_NE(NULL, strstr(text, "creator:\tsample_hbp_handler [data_breakpoint]\n"));
}

/* A group of a software leader and an uncore event, which has just moved to CPU 0. */
static int migrated_group(void)
{
	const int leader = open_event(software_event(), -1, 1);

	return open_member(removable(), -1, 1, leader, 0) >= 0 && write_text(MIGRATE_TO, "0") ?
		leader : -1;
}

/* Moving makes the core take such a group for one of software events only. */
TEST(migrated_group_keeps_its_pmu)
{
	int leader;

	ASSERT_TRUE(load_module(MODULE, ""));
	leader = migrated_group();
	ASSERT_GE(leader, 0);
	EXPECT_EQ(-EINVAL, open_member(user_event(PERF_TYPE_HARDWARE, 0), -1, 0, leader, 0));
	closefrom(leader);
	EXPECT_TRUE(unload_module(MODULE));
}

static atomic_int go;

static void spin_for(long ns)
{
	for (const uint64_t end = now_ns() + ns; now_ns() < end;)
		;
}

static void *migrate_to_cpu1_after(void *ns)
{
	pin_to_cpu(0);
	go++;
	while (go < 2)
		;
	spin_for((long)ns);
	return (void *)(long)write_text(MIGRATE_TO, "1");
}

/* The kernel warns if a member is put in the context that its leader has just left. */
TEST(join_a_group_that_migrates)
{
	struct perf_event_attr attr;
	int leader, joined = 0;

	ASSERT_TRUE(load_module(MODULE, ""));
	attr = removable();
	leader = migrated_group();
	ASSERT_GE(leader, 0);
	ASSERT_EQ(0, pin_to_cpu(1));

	/* The migration starts a little later each time, from before the open to after it. */
	for (long delay = 0; delay < 600000; delay += 6000) {
		pthread_t thread;
		void *moved;
		int fd;

		go = 0;
		pthread_create(&thread, NULL, migrate_to_cpu1_after, (void *)delay);
		while (!go)
			sched_yield();
		go++;
		spin_for(300000);
		fd = open_member(attr, -1, 0, leader, 0);
		EXPECT_TRUE(fd >= 0 || fd == -EINVAL);
		pthread_join(thread, &moved);
		joined += !close(fd);
		ASSERT_TRUE(moved && write_text(MIGRATE_TO, "0"));
	}
	EXPECT_GT(joined, 0);
	closefrom(leader);
	EXPECT_TRUE(unload_module(MODULE));
}

/* The samples that @attr takes in 300 ms, as the leader of an uncore event. */
static int samples_beside_uncore(struct perf_event_attr attr)
{
	const int leader = open_event(attr, -1, 0);
	struct ring ring;
	int samples = 0;

	if (open_member(removable(), -1, 0, leader, 0) < 0 || !ring_open(&ring, leader))
		return -1;
	burn_cpu(300);
	while (ring_next(&ring))
		samples++;
	munmap(ring.page, (RING_PAGES + 1) * getpagesize());
	closefrom(leader);
	return samples;
}

/* The rate can be set only while the kernel is free to lower it. */
static bool set_max_sample_rate(const char *rate)
{
	return write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "99") &&
	       write_text("/proc/sys/kernel/perf_event_max_sample_rate", rate) &&
	       write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

TEST(sampler_in_uncore_group_is_unthrottled)
{
	const struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 500000,
	};

	ASSERT_EQ(0, pin_to_cpu(0));
	ASSERT_TRUE(load_module(MODULE, ""));
	/* Four samples a tick, of the eight that it asks for. */
	EXPECT_TRUE(set_max_sample_rate("1000"));
	EXPECT_GT(samples_beside_uncore(clock), 40);
	EXPECT_TRUE(set_max_sample_rate("100000"));
	EXPECT_TRUE(unload_module(MODULE));
}

TEST_HARNESS_MAIN
