// SPDX-License-Identifier: GPL-2.0
/* Test that ibs_op, ibs_fetch and the CPU PMU schedule, rotate and fail independently. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sys/prctl.h>

#include "../kselftest_harness.h"
#include "ibs_helpers.h"

#define RUN_MS		250
#define TOO_MANY	10
#define TIMES		(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum share {
	FAILED,
	NEVER,
	SOMETIMES,
	ALWAYS,
};

static enum share share_of(int fd)
{
	uint64_t values[3];

	if (read(fd, values, sizeof(values)) != sizeof(values))
		return FAILED;
	if (!values[2])
		return NEVER;
	/* Installing an event can leave a sliver between the two times. */
	return values[2] > values[1] / 100 * 97 ? ALWAYS : SOMETIMES;
}

static struct perf_event_attr counter(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = TIMES,
	};
}

static struct perf_event_attr ibs(const char *pmu)
{
	struct perf_event_attr attr = ibs_event(pmu);

	attr.sample_period = 0xffff0;
	attr.read_format = TIMES;
	return attr;
}

static struct perf_event_attr pinned(struct perf_event_attr attr)
{
	attr.pinned = 1;
	return attr;
}

static struct perf_event_attr exclusive(struct perf_event_attr attr)
{
	attr.exclusive = 1;
	return attr;
}

FIXTURE(sched) {
	pid_t pid;
	int cpu;
};

FIXTURE_VARIANT(sched) {
	bool cpu_wide;
};

FIXTURE_VARIANT_ADD(sched, task) { .cpu_wide = false };
FIXTURE_VARIANT_ADD(sched, cpu) { .cpu_wide = true };

FIXTURE_SETUP(sched)
{
	NEED_IBS();
	if (try_event(counter()))
		SKIP(return, "no CPU PMU");
	self->pid = variant->cpu_wide ? -1 : 0;
	self->cpu = variant->cpu_wide ? sched_getcpu() : -1;
}

FIXTURE_TEARDOWN(sched)
{
}

static int join(FIXTURE_DATA(sched) * self, int leader, struct perf_event_attr attr)
{
	return open_member(attr, self->pid, self->cpu, leader, 0);
}

static int start(FIXTURE_DATA(sched) * self, struct perf_event_attr attr)
{
	return join(self, -1, attr);
}

TEST_F(sched, too_many_counters)
{
	int counters[TOO_MANY], op, fetch;

	for (int i = 0; i < TOO_MANY; i++)
		counters[i] = start(self, counter());
	op = start(self, ibs("ibs_op"));
	fetch = start(self, ibs("ibs_fetch"));
	burn_cpu(RUN_MS);

	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(ALWAYS, share_of(fetch));
	for (int i = 0; i < TOO_MANY; i++)
		EXPECT_EQ(SOMETIMES, share_of(counters[i]));
}

TEST_F(sched, too_many_ibs_events)
{
	const int first = start(self, ibs("ibs_op")), second = start(self, ibs("ibs_op"));
	const int fetch = start(self, ibs("ibs_fetch")), count = start(self, counter());

	burn_cpu(RUN_MS);
	EXPECT_EQ(SOMETIMES, share_of(first));
	EXPECT_EQ(SOMETIMES, share_of(second));
	EXPECT_EQ(ALWAYS, share_of(fetch));
	EXPECT_EQ(ALWAYS, share_of(count));
}

TEST_F(sched, pinned_events_fail_alone)
{
	int last = -1, op, second_op, fetch;

	for (int i = 0; i < TOO_MANY; i++)
		last = start(self, pinned(counter()));
	op = start(self, pinned(ibs("ibs_op")));
	second_op = start(self, pinned(ibs("ibs_op")));
	fetch = start(self, pinned(ibs("ibs_fetch")));
	burn_cpu(RUN_MS / 10);

	EXPECT_EQ(FAILED, share_of(last));
	EXPECT_EQ(FAILED, share_of(second_op));
	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(ALWAYS, share_of(fetch));
}

/* Events that are enabled together are scheduled in one pass, where one failure could spread. */
TEST_F(sched, pinned_failure_within_one_pass)
{
	struct perf_event_attr attr = pinned(counter());
	int op;

	attr.disabled = 1;
	for (int i = 0; i < TOO_MANY; i++)
		start(self, attr);
	op = start(self, pinned(ibs("ibs_op")));
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	burn_cpu(RUN_MS / 10);
	EXPECT_EQ(ALWAYS, share_of(op));
}

/* A group that needs every counter, which it cannot have while one is pinned. */
static int start_group_that_never_fits(FIXTURE_DATA(sched) * self)
{
	struct perf_event_attr attr = counter();
	int leader;

	open_event(pinned(counter()), -1, sched_getcpu());
	attr.disabled = 1;
	leader = start(self, attr);
	for (int i = 0; i < 64 && join(self, leader, counter()) >= 0; i++)
		;
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	return leader;
}

TEST_F(sched, rotation_gets_past_a_group_that_never_fits)
{
	const int op = start(self, ibs("ibs_op"));
	const int group = start_group_that_never_fits(self);
	const int small[] = { start(self, counter()), start(self, counter()) };

	burn_cpu(RUN_MS);
	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(NEVER, share_of(group));
	EXPECT_GE(share_of(small[0]), SOMETIMES);
	EXPECT_GE(share_of(small[1]), SOMETIMES);
}

/* IBS creates the context. The group is then rolled back before the task has slept. */
TEST_F(sched, ibs_first_then_partial_group)
{
	/* A new task, since the fixture's counter has given this one a context. */
	const pid_t child = fork();

	if (!child)
		_exit(start(self, ibs("ibs_op")) < 0 ||
		      share_of(start_group_that_never_fits(self)) != NEVER);
	EXPECT_TRUE(exits_cleanly(child));
}

TEST_F(sched, exclusive_counter)
{
	const int op = start(self, ibs("ibs_op"));
	const int count = start(self, exclusive(counter()));
	const int fetch = start(self, ibs("ibs_fetch"));

	burn_cpu(RUN_MS);
	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(ALWAYS, share_of(count));
	EXPECT_EQ(ALWAYS, share_of(fetch));
}

TEST_F(sched, exclusive_ibs)
{
	const int op = start(self, exclusive(ibs("ibs_op")));
	const int count = start(self, counter());

	burn_cpu(RUN_MS);
	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(ALWAYS, share_of(count));
}

/* The leader is running when the member takes it to another PMU. */
TEST_F(sched, exclusive_software_leader)
{
	const int before = start(self, pinned(counter()));
	const int leader = start(self, exclusive(software_event()));
	const int op = join(self, leader, ibs("ibs_op"));
	const int beside = start(self, counter());
	int after;

	burn_cpu(RUN_MS / 5);
	EXPECT_EQ(ALWAYS, share_of(op));
	EXPECT_EQ(ALWAYS, share_of(before));
	EXPECT_EQ(ALWAYS, share_of(beside));

	closefrom(before);
	after = start(self, counter());
	burn_cpu(RUN_MS / 5);
	EXPECT_EQ(ALWAYS, share_of(after));
}

/* A software event stays with the PMU of its group, when the hardware event has gone. */
TEST_F(sched, software_events_stay_with_ibs)
{
	struct perf_event_attr attr = software_event();
	int op, member, leader;

	attr.read_format = TIMES;
	op = start(self, ibs("ibs_op"));
	member = join(self, op, attr);
	close(op);
	start(self, exclusive(counter()));
	burn_cpu(RUN_MS / 5);
	EXPECT_EQ(ALWAYS, share_of(member));

	leader = start(self, attr);
	close(join(self, leader, ibs("ibs_op")));
	EXPECT_EQ(-EINVAL, join(self, leader, counter()));
	EXPECT_GE(join(self, leader, ibs("ibs_op")), 0);
}

TEST_F(sched, groups)
{
	const struct perf_event_attr hardware[] = { ibs("ibs_op"), ibs("ibs_fetch"), counter() };

	for (int i = 0; i < 3; i++) {
		for (int j = 0; j < 3; j++) {
			const bool allowed = i == 2 && j == 2;
			const int hardware_leader = start(self, hardware[i]);
			const int software_leader = start(self, software_event());

			EXPECT_GE(join(self, hardware_leader, software_event()), 0);
			EXPECT_GE(join(self, software_leader, hardware[i]), 0);
			EXPECT_EQ(allowed, join(self, hardware_leader, hardware[j]) != -EINVAL);
			EXPECT_EQ(allowed, join(self, software_leader, hardware[j]) != -EINVAL);
		}
	}
}

TEST(racing_to_join_a_software_leader)
{
	NEED_IBS();
	for (int round = 0; round < 20; round++) {
		const int cpu = sched_getcpu(), leader = open_event(software_event(), -1, cpu);
		int results[2], joined = 0;
		pid_t racers[2];

		ASSERT_EQ(0, pipe(results));
		for (int i = 0; i < 2; i++) {
			racers[i] = fork();
			if (!racers[i]) {
				int fd;

				pin_to_cpu(i);
				fd = open_member(i ? counter() : ibs("ibs_op"), -1, cpu, leader, 0);
				if (write(results[1], &fd, sizeof(fd)) > 0)
					sleep(30);
				_exit(0);
			}
		}
		for (int i = 0, fd; i < 2; i++)
			joined += read(results[0], &fd, sizeof(fd)) > 0 && fd >= 0;
		end_process(racers[0]);
		end_process(racers[1]);
		close(leader);
		ASSERT_EQ(1, joined);
	}
}

TEST_HARNESS_MAIN
