/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_INFO_H
#define __PERF_WHO_INFO_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <linux/types.h>

struct strlist;

/* How much the kernel says about an event. */
enum who_detail {
	WHO_DETAIL__NONE,	/* that it exists */
	WHO_DETAIL__TYPE,	/* its type, PMU type and config */
	WHO_DETAIL__FULL,
};

/* In the kernel's order: the later, the more alive. */
enum who_state {
	WHO_STATE__UNKNOWN,
	WHO_STATE__DEAD,
	WHO_STATE__REVOKED,
	WHO_STATE__EXIT,
	WHO_STATE__INHERITED,	/* not the kernel's: it has exited, but has unseen copies */
	WHO_STATE__ERROR,
	WHO_STATE__OFF,
	WHO_STATE__INACTIVE,
	WHO_STATE__ACTIVE,
};

/* What stands in place of a PID. The first two are the kernel's. */
enum who_pid {
	WHO_PID__OUTSIDE	= 0,	/* in another PID namespace */
	WHO_PID__GONE		= -1,
	WHO_PID__UNKNOWN	= -2,
	WHO_PID__NONE		= -3,
};

/* Why the scheduler has turned a group away. These are the words of turned_away_by. */
enum who_away {
	WHO_AWAY__DRIVER	= 1 << 0,
	WHO_AWAY__REGISTER	= 1 << 1,
	WHO_AWAY__EXCLUSIVE	= 1 << 2,
	WHO_AWAY__NOT_ALONE	= 1 << 3,
	WHO_AWAY__BEHIND	= 1 << 4,
	WHO_AWAY__FIRST		= 1 << 5,
	WHO_AWAY__OTHER		= 1 << 6,	/* a word of some later kernel */
};

/**
 * struct who_shared_reg - a register that events share only if they program it alike
 * @name: its kind, or NULL if there is none. Equal names of one snapshot are one string.
 * @value: what the event needs in it
 * @count: how many of that kind the PMU has
 */
struct who_shared_reg {
	const char *name;
	u64 value;
	u32 count;
};

#define WHO_INFO_CONFIGS	5
#define WHO_INFO_REGS		2
/* In a mask of counters, the general ones come before this bit. */
#define WHO_FIRST_FIXED_COUNTER	32
#define WHO_INFO_NO_PMU		((u32)-1)
#define WHO_INFO_NO_RECORD	((u64)-1)

/*
 * An event of any process, from its fdinfo or the kernel's listing. The fields
 * are the keys of Documentation/userspace-api/perf_fdinfo.rst and
 * Documentation/ABI/testing/debugfs-perf-events. A string that is absent is NULL.
 */
struct who_info {
	u64 id;
	u64 parent;
	u64 group_leader;
	u64 cgroup_id;
	u64 config[WHO_INFO_CONFIGS];
	/* With @freq, the frequency. */
	u64 sample_period;
	u64 total_time_enabled;
	u64 total_time_running;
	u64 counters_usable;
	u64 counters_held;
	/* WHO_INFO_NO_RECORD if the kernel keeps none for this event. */
	u64 turned_away;
	u64 turned_away_newest_id;
	u64 create_time;
	struct who_shared_reg shared_regs[WHO_INFO_REGS];
	const char *turned_away_cpus;
	const char *pmu_name;
	const char *exclusive_class;
	const char *conflicts_with;
	const char *kprobe_func;
	const char *uprobe_path;
	const char *creator;
	u32 type;
	u32 pmu_type;
	u32 bp_type;
	u32 precise_ip;
	u32 turned_away_by;
	u32 bpf_prog_id;
	int cpu;
	pid_t target;
	pid_t ctx_task;
	pid_t opener;
	int opener_fd;
	int file_refs;
	enum who_detail detail;
	enum who_state state;
	bool freq;
	bool pmu_exclusive;
	bool pinned;
	bool exclusive;
	bool inherit;
	bool exclude_user;
	bool exclude_kernel;
	bool exclude_guest;
	bool throttled;
	bool has_copies;
	bool counter_pair;
	bool left_at_exec;
	bool mapped;
	bool opener_holds;
};

void who_info__init(struct who_info *info);
int who_info__parse(struct who_info *info, char **text, const char *end, struct strlist *strings);
int who_info__read_at(struct who_info *info, int dir_fd, const char *path, struct strlist *strings);
bool who_info__read_own(struct who_info *info, int fd);
bool who_info__is_watchdog(const struct who_info *info);
bool who_info__conflicts_with(const struct who_info *info, const char *class);
const char *who_state__name(enum who_state state);
const char *who_away__name(enum who_away reason);

static inline bool who_info__has_target(const struct who_info *info)
{
	return info->target != WHO_PID__NONE;
}

/* The thread whose context has the event now. */
static inline pid_t who_info__task(const struct who_info *info)
{
	return info->ctx_task != WHO_PID__NONE ? info->ctx_task : info->target;
}

#endif /* __PERF_WHO_INFO_H */
