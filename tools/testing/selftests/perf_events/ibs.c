// SPDX-License-Identifier: GPL-2.0
/* Test sampling with AMD IBS. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <linux/const.h>

#include "../kselftest_harness.h"
#include "ibs_helpers.h"

#define WORK_MS		150
#define WORKLOAD_ARG	"--be-the-workload"

static __attribute__((noinline, section("hot_text"))) void hot_function(void)
{
	for (int i = 0; i < 2000000; i++)
		asm volatile("");
}

static void work(void)
{
	const int64_t end = cpu_time_ms() + WORK_MS;

	while (cpu_time_ms() < end)
		hot_function();
}

/* What a workload tells the test, since exec may have moved its code. */
struct report {
	pid_t pid;
	uintptr_t hot_start, hot_stop;
};

static struct report own_report(void)
{
	return (struct report){ getpid(), (uintptr_t)__start_hot_text, (uintptr_t)__stop_hot_text };
}

static int run_workload(void)
{
	const struct report report = own_report();

	work();
	return write(STDOUT_FILENO, &report, sizeof(report)) != sizeof(report);
}

struct ip_sample {
	uint64_t ip;
	uint32_t pid, tid;
};

FIXTURE(task) {
	struct perf_event_attr attr;
	pid_t neighbour;
};

FIXTURE_VARIANT(task) {
	const char *pmu;
	uint32_t type;
	uint64_t config;
};

FIXTURE_VARIANT_ADD(task, ibs_op) { .pmu = "ibs_op" };
FIXTURE_VARIANT_ADD(task, ibs_fetch) { .pmu = "ibs_fetch" };
FIXTURE_VARIANT_ADD(task, cycles_pp) { .type = PERF_TYPE_HARDWARE };
FIXTURE_VARIANT_ADD(task, r076_pp) { .type = PERF_TYPE_RAW, .config = 0x76 };
FIXTURE_VARIANT_ADD(task, r0c1_pp) { .type = PERF_TYPE_RAW, .config = 0xc1 };

FIXTURE_SETUP(task)
{
	NEED_IBS();
	self->attr = (struct perf_event_attr) {
		.type = variant->pmu ? pmu_type(variant->pmu) : variant->type,
		.config = variant->config,
		.precise_ip = variant->pmu ? 0 : 2,
		.sample_period = IBS_PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	};

	/* It shares our CPU, and is as busy as the workload. */
	self->neighbour = fork();
	if (!self->neighbour) {
		burn_cpu(30000);
		_exit(0);
	}
}

FIXTURE_TEARDOWN(task)
{
	if (self->neighbour > 0)
		end_process(self->neighbour);
}

static void check_samples(struct __test_metadata *_metadata, struct ring *ring,
			  const struct report *workload, pid_t neighbour)
{
	int user = 0, hot = 0, foreign = 0;
	const struct ip_sample *sample;

	while ((sample = ring_next(ring))) {
		/*
		 * Leave the kernel out. Its share depends on the configuration, and
		 * it switches cgroups while the last task is still current.
		 */
		if ((int64_t)sample->ip < 0)
			continue;
		foreign += sample->pid == neighbour;
		if (sample->pid != workload->pid)
			continue;
		user++;
		hot += sample->ip >= workload->hot_start && sample->ip < workload->hot_stop;
	}
	EXPECT_GE(user, 10);
	EXPECT_GT(hot, user / 2);
	EXPECT_EQ(0, foreign);
}

TEST_F(task, fork_and_exec)
{
	struct report report;
	struct ring ring;
	int reports[2];
	pid_t child;

	self->attr.inherit = 1;
	ASSERT_TRUE(ring_open(&ring, open_event(self->attr, 0, sched_getcpu())));
	ASSERT_EQ(0, pipe(reports));

	child = fork();
	if (!child) {
		dup2(reports[1], STDOUT_FILENO);
		execl("/proc/self/exe", "ibs", WORKLOAD_ARG, NULL);
		_exit(1);
	}
	ASSERT_TRUE(exits_cleanly(child));
	ASSERT_EQ(sizeof(report), read(reports[0], &report, sizeof(report)));
	check_samples(_metadata, &ring, &report, self->neighbour);
}

static void *work_in_thread(void *unused)
{
	work();
	return NULL;
}

TEST_F(task, thread)
{
	const struct report report = own_report();
	struct ring ring;
	pthread_t thread;

	self->attr.inherit = 1;
	ASSERT_TRUE(ring_open(&ring, open_event(self->attr, 0, sched_getcpu())));
	ASSERT_EQ(0, pthread_create(&thread, NULL, work_in_thread, NULL));
	pthread_join(thread, NULL);
	check_samples(_metadata, &ring, &report, self->neighbour);
}

/* Start a child that works once a byte is written to the returned descriptor. */
static int start_worker(struct report *report)
{
	int go[2];

	if (pipe(go))
		return -1;
	*report = own_report();
	report->pid = fork();
	if (!report->pid) {
		char byte;

		close(go[1]);
		if (read(go[0], &byte, 1) == 1)
			work();
		_exit(0);
	}
	return go[1];
}

TEST_F(task, attach)
{
	struct report report;
	const int go = start_worker(&report);
	struct ring ring;

	ASSERT_TRUE(ring_open(&ring, open_event(self->attr, report.pid, -1)));
	ASSERT_EQ(1, write(go, "", 1));
	ASSERT_TRUE(exits_cleanly(report.pid));
	check_samples(_metadata, &ring, &report, self->neighbour);
}

TEST_F(task, cgroup)
{
	char path[64];
	const int cgroup = make_cgroup(path);
	struct report report;
	struct ring ring;
	bool opened;
	int go;

	if (cgroup < 0)
		SKIP(return, "no cgroups");
	go = start_worker(&report);
	dprintf(openat(cgroup, "cgroup.procs", O_WRONLY), "%d", report.pid);
	opened = ring_open(&ring, open_member(self->attr, cgroup, sched_getcpu(), -1,
					      PERF_FLAG_PID_CGROUP));
	EXPECT_EQ(1, write(go, "", 1));
	EXPECT_TRUE(exits_cleanly(report.pid));
	rmdir(path);

	ASSERT_TRUE(opened);
	check_samples(_metadata, &ring, &report, self->neighbour);
}

/* Each context switch stops and starts IBS, while another counter raises NMIs too. */
TEST(context_switch_storm)
{
	const struct perf_event_attr cycles = { .sample_period = 500000 };
	struct perf_event_attr attr = ibs_event("ibs_op");
	const struct ip_sample *sample;
	int own = 0, foreign = 0;
	struct ring ring;
	pid_t other;

	NEED_IBS();
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	attr.sample_period = 0x4000;
	ASSERT_GE(open_event(cycles, -1, sched_getcpu()), 0);

	other = fork();
	ASSERT_TRUE(ring_open(&ring, open_event(attr, 0, -1)));
	for (const int64_t end = cpu_time_ms() + 300; cpu_time_ms() < end;)
		sched_yield();
	if (!other)
		_exit(0);
	ASSERT_TRUE(exits_cleanly(other));

	while ((sample = ring_next(&ring))) {
		own += sample->pid == getpid();
		foreign += sample->pid != getpid();
	}
	EXPECT_GT(own, 0);
	EXPECT_EQ(0, foreign);
}

TEST(fork_with_raw_max_count)
{
	const struct perf_event_attr attr = {
		.type = pmu_type("ibs_op"), .config = IBS_PERIOD >> 4, .inherit = 1,
	};
	pid_t child;

	NEED_IBS();
	ASSERT_GE(open_event(attr, 0, -1), 0);
	child = fork();
	if (!child)
		_exit(0);
	EXPECT_TRUE(exits_cleanly(child));
}

TEST(upper_bits_of_raw_max_count)
{
	const struct perf_event_attr attr = {
		.type = pmu_type("ibs_op"), .config = 0x100000, .sample_type = PERF_SAMPLE_PERIOD,
	};
	const uint64_t *period;
	struct ring ring;

	NEED_IBS();
	if (!ring_open(&ring, open_event(attr, -1, sched_getcpu())))
		SKIP(return, "no extended count");
	work();
	period = ring_next(&ring);
	ASSERT_NE(NULL, period);
	EXPECT_EQ(0x100000, *period);
}

/* The driver may refuse the period or raise it, but must not stop sampling. */
TEST(period_lowered_to_one)
{
	const uint64_t period = 1;
	struct ring ring;
	int samples = 0;

	NEED_IBS();
	ASSERT_TRUE(ring_open(&ring, open_event(ibs_event("ibs_op"), -1, sched_getcpu())));
	ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, &period);
	while (ring_next(&ring))
		;
	work();
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

	while (ring_next(&ring))
		samples++;
	EXPECT_GT(samples, 10);
}

TEST(no_branch_stack)
{
	struct perf_event_attr attr = ibs_event("ibs_op");

	NEED_IBS();
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_EQ(-EOPNOTSUPP, open_event(attr, -1, sched_getcpu()));
}

/* Only loads that miss have a weight, so this walks through more memory than a cache holds. */
TEST(weight_has_no_stack_bytes)
{
	const size_t size = 64 << 20;
	const char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct perf_event_attr attr = ibs_event("ibs_op");
	const union perf_sample_weight *weight;
	int weighed = 0, dirty = 0;
	struct ring ring;

	NEED_IBS();
	ASSERT_NE(MAP_FAILED, memory);
	attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT;
	attr.sample_period = 0x2000;
	ASSERT_TRUE(ring_open(&ring, open_event(attr, -1, sched_getcpu())));
	for (const int64_t end = cpu_time_ms() + WORK_MS; cpu_time_ms() < end;) {
		for (size_t i = 0; i < size; i += 4160)
			asm volatile("" : : "r" (memory[i]));
	}
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

	while ((weight = ring_next(&ring))) {
		weighed += weight->var1_dw != 0;
		dirty += weight->var3_w != 0;
	}
	if (!weighed)
		SKIP(return, "no load that missed was sampled");
	EXPECT_EQ(0, dirty);
}

/* The frequency is out of reach, so the core keeps shortening the period. */
TEST(minimum_period_with_discards)
{
	struct perf_event_attr attr = {
		.type = pmu_type("ibs_op"), .config2 = 1, .exclude_kernel = 1, .freq = 1,
		.sample_type = PERF_SAMPLE_PERIOD,
	};
	int samples = 0, too_short = 0;
	const uint64_t *period;
	struct ring ring;

	NEED_IBS();
	if (access(SWFILT_FORMAT, F_OK))
		SKIP(return, "no swfilt");
	attr.sample_freq = atoi(read_text("/proc/sys/kernel/perf_event_max_sample_rate"));
	ASSERT_TRUE(ring_open(&ring, open_event(attr, 0, -1)));
	for (const int64_t end = cpu_time_ms() + 4 * WORK_MS; cpu_time_ms() < end;) {
		for (int i = 0; i < 300; i++)
			asm volatile("");
	}
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

	while ((period = ring_next(&ring))) {
		samples++;
		too_short += *period < 0x90;
	}
	EXPECT_GT(samples, 0);
	EXPECT_EQ(0, too_short);
}

struct raw_fetch_sample {
	uint32_t pid, tid;
	uint32_t size, caps;
	uint64_t control, linear, physical;
};

#define FETCH_PHYSICAL_VALID	_BITULL(52)

TEST(children_inherit_privilege)
{
	struct perf_event_attr attr = ibs_event("ibs_fetch");
	const struct raw_fetch_sample *sample;
	int valid = 0, cleared = 0;
	struct ring ring;
	pid_t child;

	NEED_IBS();
	attr.inherit = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
	ASSERT_TRUE(ring_open(&ring, open_event(attr, 0, sched_getcpu())));

	/* Keep the contexts different, or the child could be handed the original event. */
	ASSERT_GE(open_event(software_event(), 0, -1), 0);
	ASSERT_EQ(0, seteuid(NOBODY));
	child = fork();
	if (!child) {
		work();
		_exit(0);
	}
	ASSERT_TRUE(exits_cleanly(child));

	while ((sample = ring_next(&ring))) {
		if (sample->pid == child && sample->control & FETCH_PHYSICAL_VALID) {
			valid++;
			cleared += !sample->physical;
		}
	}
	EXPECT_GT(valid, 0);
	EXPECT_EQ(0, cleared);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], WORKLOAD_ARG))
		return run_workload();
	return test_harness_run(argc, argv);
}
