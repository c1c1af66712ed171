// SPDX-License-Identifier: GPL-2.0-only
/*
 * Print the nanoseconds that open, close, fork and a context switch take with a
 * perf event. Under "scripts/vm --icount", those are instructions.
 */
#include "event_helpers.h"

#define ROUNDS	200

static uint64_t now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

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
			const uint64_t start = now(); \
			\
			statement; \
			times[i] = now() - start; \
		} \
		report(name, times); \
	} while (0)

static void fork_and_wait(void)
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

int main(void)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	int fds[ROUNDS];
	pid_t other;

	pin_to_cpu(0);
	attr.inherit = 1;
	if (open_event(attr, 0, -1) < 0)
		return 1;

	attr.disabled = 1;
	MEASURE("open", fds[i] = open_event(attr, 0, -1));
	MEASURE("close", close(fds[i]));
	MEASURE("fork", fork_and_wait());

	other = fork();
	while (!other)
		sched_yield();
	MEASURE("context-switch", sched_yield());
	end_process(other);
	return 0;
}
