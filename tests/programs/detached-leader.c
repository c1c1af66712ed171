// SPDX-License-Identifier: GPL-2.0-only
/*
 * A leader that has left its context must take no members: they would point to
 * it after it is freed. Not a selftest, since it takes a CPU offline.
 */
#include "../kselftest_harness.h"
#include "event_helpers.h"

static bool set_cpu1(const char *online)
{
	const int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);

	return write(fd, online, 1) == 1 && !close(fd);
}

TEST(after_hotplug)
{
	const int leader = open_event(software_event(), -1, 1);

	ASSERT_GE(leader, 0);
	ASSERT_TRUE(set_cpu1("0") && set_cpu1("1"));
	EXPECT_EQ(-ENODEV, open_member(software_event(), -1, 1, leader, 0));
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

TEST_HARNESS_MAIN
