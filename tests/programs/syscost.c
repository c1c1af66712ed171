// SPDX-License-Identifier: GPL-2.0-only
/*
 * Print the nanoseconds that open, close, fork and a context switch take with a
 * perf event. Under "scripts/vm --icount", those are instructions.
 */
#include "rig_helpers.h"

#define ROUNDS		200
#define MULTIPLEXED	12

static int compare(const void *a, const void *b)
{
	return *(const int64_t *)a - *(const int64_t *)b;
}

/* The median leaves out timer interrupts and slab refills. */
static void report(const char *name, int64_t *times)
{
	qsort(times, ROUNDS, sizeof(*times), compare);
	printf("%s %ld\n", name, times[ROUNDS / 2]);
}

#define MEASURE(name, statement) \
	do { \
		int64_t times[ROUNDS]; \
		\
		for (int i = 0; i < ROUNDS; i++) { \
			const uint64_t start = now_ns(); \
			\
			statement; \
			times[i] = now_ns() - start; \
		} \
		report(name, times); \
	} while (0)

static void fork_and_wait(void)
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

static void measure_switch(const char *name)
{
	const pid_t other = fork();

	while (!other)
		sched_yield();
	MEASURE(name, sched_yield());
	end_process(other);
}

int main(void)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	int fds[ROUNDS];

	pin_to_cpu(0);
	attr.inherit = 1;
	if (open_event(attr, 0, -1) < 0)
		return 1;

	attr.disabled = 1;
	MEASURE("open", fds[i] = open_event(attr, 0, -1));
	MEASURE("close", close(fds[i]));
	MEASURE("fork", fork_and_wait());
	fds[0] = open_event(attr, 0, -1);
	MEASURE("fdinfo", fdinfo_of(0, fds[0]));
	close(fds[0]);

	measure_switch("context-switch");

	attr.disabled = 0;
	for (int i = 1; i < MULTIPLEXED; i++)
		fds[i] = open_event(attr, 0, -1);
	/* Without this the two tasks would only trade contexts, and schedule nothing. */
	attr.inherit = 0;
	fds[0] = open_event(attr, 0, -1);
	measure_switch("context-switch-multiplexed");
	for (int i = 1; i < MULTIPLEXED; i++)
		close(fds[i]);
	measure_switch("context-switch-scheduled");
	close(fds[0]);
	attr.inherit = 1;
	attr.disabled = 1;

	/* As on a server, where the CPU PMU is the last of hundreds in the kernel's list. */
	if (!load_module("many_pmus", ""))
		return 1;
	for (int i = 1; i < 64; i++)
		fds[0] = open_event(attr, 0, -1);
	MEASURE("fork-64-events-300-pmus", fork_and_wait());
	MEASURE("fdinfo-300-pmus", fdinfo_of(0, fds[0]));
	return 0;
}
