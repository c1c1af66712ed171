/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVENT_CONFLICT_H
#define __PERF_EVENT_CONFLICT_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct event_set;
struct intlist;
struct perf_cpu_map;

enum failure {
	FAILURE__BUSY,		/* EBUSY */
	FAILURE__NO_SLOT,	/* ENOSPC for a breakpoint */
	FAILURE__NEVER_RAN,
};

enum conflict_rule {
	RULE__NONE,
	RULE__UNKNOWN,		/* the kernel says too little to tell */
	RULE__SCOPE,		/* CPU-wide against per-task, on an exclusive PMU */
	RULE__SAME_CPU,
	RULE__SAME_TASK,
	RULE__CLASS,		/* LBR against BTS against PT */
	RULE__SLOTS,
	RULE__COUNTERS,
};

/* The event that failed. */
struct conflict_request {
	enum failure failure;
	u32 pmu_type;
	/* For kernels that do not say: whether the PMU is likely to be exclusive. */
	bool pmu_traces;
	const char *exclusive_class;
	/* The CPUs that it would run on, each by its number. */
	struct perf_cpu_map *cpus;
	/* Its threads, or NULL if it is CPU-wide. */
	struct intlist *tids;
	/* The process that started those threads, whose events they inherited, or 0. */
	pid_t forked_by;
	/* BPF follows the threads, with events that are scheduled as CPU-wide ones. */
	bool through_bpf;
	bool pinned;
	u32 bp_type;
	/* How many breakpoints a CPU has, or 0 if that is not known. */
	int bp_slots;
	/* Whether instruction and data breakpoints use the same slots. */
	bool bp_slots_mixed;
};

enum conflict_rule event_set__judge(struct event_set *set, const struct conflict_request *request);

#endif /* __PERF_EVENT_CONFLICT_H */
