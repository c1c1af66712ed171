/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_SUBJECT_H
#define __PERF_WHO_SUBJECT_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct intlist;
struct perf_cpu_map;
struct perf_pmu;
struct who_event;
struct who_snapshot;

enum who_failure {
	WHO_FAILURE__BUSY,	/* EBUSY */
	WHO_FAILURE__NO_SLOT,	/* ENOSPC for a breakpoint */
};

/**
 * struct who_refused - a subject that the kernel would not open
 * @failure: how it said so
 * @cpus: the CPUs that it would run on, each by its number
 * @tids: its threads, or NULL if it is CPU-wide
 * @own_fds: its descriptors on the CPUs where it did open, or NULL
 * @beside_own: this command has other events on the PMU
 * @bp_type: for a breakpoint, what kind
 */
struct who_refused {
	enum who_failure failure;
	struct perf_cpu_map *cpus;
	struct intlist *tids;
	struct intlist *own_fds;
	bool beside_own;
	u32 bp_type;
};

/**
 * struct who_starved - a subject that is open, and was kept off the PMU of one CPU
 * @leader: the leader of its group, whoever holds it; NULL if the kernel gives no IDs
 * @cpu: where it was turned away
 * @turned_away_by: why, in bits of enum who_away
 * @recorded: those are the scheduler's words, and not inferred from the times
 * @cpu_uncertain: it stands in for a task that may never have run there
 * @lacks_aux_buffer: its group has a tracing event, and no buffer was mapped
 * @forked_by: the process whose inherited events its thread has, or 0
 * @cgroups: the IDs of the cgroup that it runs in and of those above, or NULL
 * @running: if it is not for a task, the threads that are on @cpu now; or NULL
 * @watchdog_counters: if the NMI watchdog is on and is not in the snapshot, the
 *	counters that it may use; else 0
 * @own: for the rules on sharing: the leaders of all the groups that its command has
 *	there, in the order of the command line
 * @nr_own: how many
 */
struct who_starved {
	const struct who_event *leader;
	int cpu;
	u32 turned_away_by;
	bool recorded;
	bool cpu_uncertain;
	bool lacks_aux_buffer;
	pid_t forked_by;
	struct intlist *cgroups;
	struct intlist *running;
	u64 watchdog_counters;
	const struct who_event **own;
	size_t nr_own;
};

struct intlist *who__cgroups_above(const char *name);
struct intlist *who__cgroups_of_task(pid_t tid);
struct intlist *who__find_running(const struct who_snapshot *snapshot);
struct intlist *who__running_on(struct intlist *running, int cpu, u64 cgroup_id);
void who__add_cpu(struct perf_cpu_map **cpus, int cpu);
bool who__may_run_on(pid_t tid, int cpu);
u64 who__watchdog_counters(const struct perf_pmu *pmu);

#endif /* __PERF_WHO_SUBJECT_H */
