// SPDX-License-Identifier: GPL-2.0
/* Test the fdinfo keys on counters and on being turned away, and the totals in sysfs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <poll.h>

#include "../kselftest_harness.h"
#include "event_helpers.h"

#define PMUS			"/sys/bus/event_source/devices"
#define LAST_LOSS		"/sys/kernel/perf_event_last_loss"
#define GENERAL_COUNTERS	0xffffffffULL

/* Many times the interval at which events rotate. */
#define LONG_MS			100

static int64_t pmu_cap(const char *pmu, const char *name)
{
	char path[160];

	snprintf(path, sizeof(path), PMUS "/%.63s/caps/%s", pmu, name);
	return *read_text(path) ? atoi(read_text(path)) : ABSENT;
}

FIXTURE(pmu) {
	/* An event that needs a general counter of CPU 0. */
	struct perf_event_attr attr;
	char name[64];
};

FIXTURE_SETUP(pmu)
{
	int fd;

	NEED_ROOT();
	ASSERT_EQ(0, pin_to_cpu(0));
	fd = open_event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), -1, 0);
	if (fd < 0)
		SKIP(return, "no CPU PMU");
	snprintf(self->name, sizeof(self->name), "%.63s", string_of(fd, "pmu_name"));
	close(fd);
	ASSERT_STRNE("", self->name);

	/* Retired branches on AMD, and some event or other elsewhere. */
	self->attr = user_event(pmu_type(self->name), 0xc2);
}

FIXTURE_TEARDOWN(pmu)
{
}

/* Pin events on CPU 0 until one fails, and close that. */
static void fill_counters(struct perf_event_attr attr)
{
	int fd;

	attr.pinned = 1;
	do {
		fd = open_event(attr, -1, 0);
	} while (!strcmp(string_of(fd, "state"), "active"));
	close(fd);
}

TEST_F(pmu, not_turned_away)
{
	const int leader = open_event(self->attr, 0, -1);
	const int member = open_member(self->attr, 0, -1, leader, 0);

	burn_cpu(10);
	EXPECT_EQ(0, number_of(leader, "turned_away"));
	EXPECT_STREQ("", string_of(leader, "turned_away_by"));
	EXPECT_STREQ("", string_of(leader, "turned_away_cpus"));
	EXPECT_EQ(ABSENT, number_of(member, "turned_away"));
	EXPECT_EQ(ABSENT, number_of(open_event(software_event(), 0, -1), "turned_away"));
}

/* Its times are those of a starved event. */
TEST_F(pmu, bound_to_another_cpu)
{
	int fd;

	if (pin_to_cpu(1))
		SKIP(return, "needs two CPUs");
	fill_counters(self->attr);
	fd = open_event(self->attr, 0, 0);
	burn_cpu(10);
	EXPECT_EQ(0, number_of(fd, "turned_away"));
}

TEST_F(pmu, no_counter)
{
	int64_t before;
	int fd;

	fill_counters(self->attr);
	fd = open_event(self->attr, 0, -1);
	before = number_of(fd, "turned_away");
	burn_cpu(LONG_MS);

	EXPECT_LT(0, before);
	EXPECT_LT(before, number_of(fd, "turned_away"));
	EXPECT_STREQ("driver first", string_of(fd, "turned_away_by"));
	EXPECT_STREQ("0", string_of(fd, "turned_away_cpus"));
	EXPECT_EQ(ABSENT, number_of(fd, "counters_held"));
}

TEST_F(pmu, newest_id)
{
	int fd;

	fill_counters(self->attr);
	self->attr.pinned = 1;
	fd = open_event(self->attr, -1, 0);
	EXPECT_LE(event_id(fd), number_of(fd, "turned_away_newest_id"));
	EXPECT_GT(event_id(open_event(software_event(), 0, -1)),
		  number_of(fd, "turned_away_newest_id"));
}

static int64_t read_last_loss(int fd)
{
	char text[32] = "";

	return pread(fd, text, sizeof(text) - 1, 0) > 0 ? atoll(text) : ABSENT;
}

TEST_F(pmu, last_loss)
{
	struct pollfd file = { .fd = open(LAST_LOSS, O_RDONLY), .events = POLLPRI };
	int64_t start, loss;

	ASSERT_LE(0, file.fd);
	fill_counters(self->attr);
	usleep(LONG_MS * 1000);
	start = clock_ns(CLOCK_MONOTONIC);
	EXPECT_GT(start, read_last_loss(file.fd));
	EXPECT_EQ(0, poll(&file, 1, 0));

	open_event(self->attr, -1, 0);
	EXPECT_EQ(1, poll(&file, 1, 10000));
	loss = read_last_loss(file.fd);
	EXPECT_LE(start, loss);
	EXPECT_GE(clock_ns(CLOCK_MONOTONIC), loss);

	/* The event goes on losing, which is no news. */
	EXPECT_EQ(0, poll(&file, 1, LONG_MS));
}

TEST_F(pmu, behind_another)
{
	int fd;

	fill_counters(self->attr);
	open_event(self->attr, 0, -1);
	fd = open_event(self->attr, 0, -1);
	burn_cpu(LONG_MS);
	EXPECT_STREQ("driver behind first", string_of(fd, "turned_away_by"));
}

TEST_F(pmu, exclusive)
{
	struct perf_event_attr exclusive = self->attr;
	int first, second;

	exclusive.exclusive = 1;
	first = open_event(exclusive, -1, 0);
	second = open_event(self->attr, 0, -1);
	EXPECT_STREQ("exclusive first", string_of(second, "turned_away_by"));
	close(first);

	exclusive.pinned = 1;
	self->attr.pinned = 1;
	open_event(self->attr, 0, -1);
	EXPECT_STREQ("not_alone", string_of(open_event(exclusive, 0, -1), "turned_away_by"));
}

/* The original is on a task that never comes to CPU 0. */
TEST_F(pmu, live_copy)
{
	int fd, done[2];
	pid_t child;
	char byte;

	if (pin_to_cpu(1))
		SKIP(return, "needs two CPUs");
	fill_counters(self->attr);
	self->attr.inherit = 1;
	fd = open_event(self->attr, 0, 0);
	EXPECT_EQ(ABSENT, number_of(fd, "has_copies"));

	/* An event that is not inherited keeps the two contexts from trading places. */
	open_event(user_event(self->attr.type, self->attr.config), 0, -1);
	ASSERT_EQ(0, pipe(done));
	child = fork();
	if (!child) {
		pin_to_cpu(0);
		burn_cpu(20);
		close(done[1]);
		_exit(sleep(30));
	}
	close(done[1]);
	ASSERT_EQ(0, read(done[0], &byte, 1));

	EXPECT_EQ(1, number_of(fd, "has_copies"));
	EXPECT_LE(1, number_of(fd, "turned_away"));
	EXPECT_STREQ("0", string_of(fd, "turned_away_cpus"));
	end_process(child);
	EXPECT_EQ(ABSENT, number_of(fd, "has_copies"));
	EXPECT_LE(1, number_of(fd, "turned_away"));
}

TEST_F(pmu, counters)
{
	const int first = open_event(self->attr, -1, 0), second = open_event(self->attr, -1, 0);
	const uint64_t usable = number_of(first, "counters_usable");
	const uint64_t held = number_of(first, "counters_held");

	EXPECT_EQ(pmu_cap(self->name, "num_counters"), __builtin_popcountll(usable));
	EXPECT_EQ(0, usable & ~GENERAL_COUNTERS);
	EXPECT_EQ(1, __builtin_popcountll(held & usable));
	EXPECT_EQ(0, held & number_of(second, "counters_held"));
	EXPECT_EQ(ABSENT, number_of(first, "counter_pair"));
	EXPECT_STREQ("", string_of(first, "shared_regs"));

	ioctl(first, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_EQ(ABSENT, number_of(first, "counters_held"));
	EXPECT_EQ(usable, number_of(first, "counters_usable"));
}

TEST_F(pmu, fixed_counter)
{
	const int fd = open_event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), -1, 0);
	const int64_t fixed = pmu_cap(self->name, "num_fixed_counters");

	ASSERT_LE(0, fixed);
	EXPECT_EQ(!!fixed, __builtin_popcountll((uint64_t)number_of(fd, "counters_usable") >> 32));
}

TEST_F(pmu, counter_pair)
{
	uint64_t held;
	int fd;

	if (pmu_type("ibs_op") < 0)
		SKIP(return, "not AMD");
	/* Retired SSE and AVX operations */
	fd = open_event(user_event(PERF_TYPE_RAW, 0xff03), -1, 0);
	held = number_of(fd, "counters_held");
	EXPECT_EQ(1, number_of(fd, "counter_pair"));
	EXPECT_EQ(3, held >> __builtin_ctzll(held));
}

TEST_F(pmu, shared_register)
{
	char path[128];
	int fds[3];

	snprintf(path, sizeof(path), PMUS "/%s/format/frontend", self->name);
	if (access(path, F_OK))
		SKIP(return, "no frontend register");

	/* FRONTEND_RETIRED */
	self->attr.config = 0x1c6;
	self->attr.pinned = 1;
	for (int i = 0; i < 3; i++) {
		self->attr.config1 = i < 2 ? 0x11 : 0x12;
		fds[i] = open_event(self->attr, -1, 0);
	}
	if (fds[0] < 0)
		SKIP(return, "no such event");
	EXPECT_STREQ("frontend:1:0x11", string_of(fds[0], "shared_regs"));
	EXPECT_STREQ("active", string_of(fds[1], "state"));
	EXPECT_STREQ("driver register", string_of(fds[2], "turned_away_by"));
}

/* Returns the old value, or -1. */
static int set_sysctl(const char *name, int value)
{
	char path[64];
	int old, fd;

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	old = atoi(read_text(path));
	fd = open(path, O_WRONLY);
	if (dprintf(fd, "%d", value) < 0)
		old = -1;
	close(fd);
	return old;
}

TEST(throttled)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	int fd, old_percent, old_rate;
	bool seen = false;

	NEED_ROOT();
	/* The rate cannot be set while this is 0 or 100. */
	old_percent = set_sysctl("perf_cpu_time_max_percent", 99);
	old_rate = set_sysctl("perf_event_max_sample_rate", 1000);
	attr.exclude_kernel = 0;
	attr.sample_period = 100000;
	fd = open_event(attr, 0, -1);
	for (int i = 0; i < 2000 && !seen; i++)
		seen = number_of(fd, "throttled") == 1;
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	set_sysctl("perf_event_max_sample_rate", old_rate);
	set_sysctl("perf_cpu_time_max_percent", old_percent);

	EXPECT_TRUE(seen);
	EXPECT_EQ(ABSENT, number_of(fd, "throttled"));
}

TEST(exclude_guest)
{
	struct perf_event_attr attr = software_event();

	EXPECT_EQ(ABSENT, number_of(open_event(attr, 0, -1), "perf_event_attr.exclude_guest"));
	attr.exclude_guest = 1;
	EXPECT_EQ(1, number_of(open_event(attr, 0, -1), "perf_event_attr.exclude_guest"));
}

TEST(ibs_has_one_counter)
{
	const struct perf_event_attr attr = { .type = pmu_type("ibs_op"), .sample_period = 65536 };

	NEED_ROOT();
	if (pmu_type("ibs_op") < 0)
		SKIP(return, "no IBS");
	EXPECT_EQ(1, pmu_cap("ibs_op", "num_counters"));
	EXPECT_EQ(1, number_of(open_event(attr, -1, 0), "counters_held"));
}

TEST(amd_uncore)
{
	const struct perf_event_attr attr = { .type = pmu_type("amd_l3"), .config = 4 };
	int fd;

	NEED_ROOT();
	if (pmu_type("amd_l3") < 0)
		SKIP(return, "no L3 PMU");
	fd = open_event(attr, -1, 0);
	EXPECT_EQ((1 << pmu_cap("amd_l3", "num_counters")) - 1, number_of(fd, "counters_usable"));
	EXPECT_EQ(1, __builtin_popcountll(number_of(fd, "counters_held")));
}

TEST(breakpoint_slots)
{
	struct perf_event_attr attr = watchpoint(0x1000);
	int64_t slots = pmu_cap("breakpoint", "num_slots");
	int opened = 0;

	attr.exclude_kernel = 1;
	while (open_event(attr, 0, -1) >= 0)
		opened++;
	if (!opened)
		SKIP(return, "no watchpoints");
	if (slots == ABSENT) {
		slots = pmu_cap("breakpoint", "num_data_slots");
		EXPECT_LE(0, pmu_cap("breakpoint", "num_instruction_slots"));
	}
	EXPECT_EQ(opened, slots);
}

TEST_HARNESS_MAIN
