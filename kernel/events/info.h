/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_INFO_H
#define _KERNEL_EVENTS_INFO_H

#include <linux/perf/counters.h>
#include <linux/perf_event.h>
#include <linux/seq_file.h>

struct pid_namespace;

#define PERF_INFO_NAME_LEN	64
#define PERF_INFO_CLASS_LEN	32
#define PERF_INFO_PATH_LEN	128
#define PERF_INFO_CONFIG_WORDS	5

/* A PID whose task has been reaped, as in the fdinfo of a pidfd. */
#define PERF_INFO_PID_GONE	(-1)

/*
 * What user space is told about an event; Documentation/userspace-api/
 * perf_fdinfo.rst has the meanings. It has no pointers, so it can be filled in
 * under a spinlock and printed after the event and its driver have gone.
 */
struct perf_event_info {
	u64 id;
	u64 group_leader;
	u64 cgroup_id;
	u64 config[PERF_INFO_CONFIG_WORDS];
	u64 sample_period;
	u64 total_time_enabled;
	u64 total_time_running;
	u64 create_time;
	u64 turned_away_newest_id;
	unsigned long turned_away;
	struct perf_counter_use counters;
	u32 type;
	u32 pmu_type;
	u32 bp_type;
	u32 bpf_prog_id;
	int cpu;
	pid_t target;
	pid_t ctx_task;
	enum perf_event_state state;
	unsigned int nr_config:3,
		     precise_ip:2,
		     has_target:1,
		     pmu_exclusive:1,
		     pinned:1,
		     exclusive:1,
		     inherit:1,
		     exclude_user:1,
		     exclude_kernel:1,
		     exclude_guest:1,
		     freq:1,
		     throttled:1,
		     has_copies:1,
		     competes:1,
		     left_at_exec:1,
		     turned_away_by:6;
	char pmu_name[PERF_INFO_NAME_LEN];
	char exclusive_class[PERF_INFO_CLASS_LEN];
	char conflicts_with[PERF_INFO_CLASS_LEN];
	char kprobe_func[PERF_INFO_NAME_LEN];
	char uprobe_path[PERF_INFO_PATH_LEN];
};

/* A key and its value, without the cost of a format string or strlen(). The listing has many. */
#define perf_info_show(m, key, value) \
	perf_info_show_decimal(m, key ":\t", sizeof(key) + 1, value)
#define perf_info_show_if_set(m, key, value) \
	perf_info_show_nonzero(m, key ":\t", sizeof(key) + 1, value)

static inline void perf_info_show_decimal(struct seq_file *m, const char *label, size_t len,
					  s64 value)
{
	seq_write(m, label, len);
	seq_put_decimal_ll(m, NULL, value);
	seq_putc(m, '\n');
}

static __always_inline void perf_info_show_nonzero(struct seq_file *m, const char *label,
						   size_t len, u64 value)
{
	if (!value)
		return;
	seq_write(m, label, len);
	seq_put_decimal_ull(m, NULL, value);
	seq_putc(m, '\n');
}

void perf_event_info_fill(struct perf_event_info *info, struct perf_event *event,
			  const struct pmu *pmu, struct pid_namespace *ns);
void perf_event_info_show(struct seq_file *m, const struct perf_event_info *info);
void perf_show_fdinfo(struct seq_file *m, struct file *file);

/* In core.c */
const struct pmu *perf_event_pmu_rcu(const struct perf_event *event);
int perf_event_config_words(const struct perf_event *event, u64 *words);
void perf_event_times_now(struct perf_event *event, u64 *enabled, u64 *running);

#endif /* _KERNEL_EVENTS_INFO_H */
