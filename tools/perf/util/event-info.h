/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVENT_INFO_H
#define __PERF_EVENT_INFO_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <linux/types.h>

struct strlist;

/* How much the kernel says about an event. */
enum event_detail {
	EVENT_DETAIL__NONE,	/* that it exists */
	EVENT_DETAIL__TYPE,	/* its type, PMU type and config */
	EVENT_DETAIL__FULL,
};

/* In the kernel's order: the later, the more alive. */
enum event_state {
	EVENT_STATE__UNKNOWN,
	EVENT_STATE__DEAD,
	EVENT_STATE__REVOKED,
	EVENT_STATE__EXIT,
	EVENT_STATE__ERROR,
	EVENT_STATE__OFF,
	EVENT_STATE__INACTIVE,
	EVENT_STATE__ACTIVE,
};

/* What stands in place of a PID. The first two are the kernel's. */
enum event_pid {
	EVENT_PID__OUTSIDE	= 0,	/* in another PID namespace */
	EVENT_PID__GONE		= -1,
	EVENT_PID__UNKNOWN	= -2,
	EVENT_PID__NONE		= -3,
};

#define EVENT_INFO_CONFIGS	5
#define EVENT_INFO_NO_PMU	((u32)-1)

/*
 * An event of any process, from its fdinfo or the kernel's listing. The fields
 * are the keys of Documentation/userspace-api/perf_fdinfo.rst and
 * Documentation/ABI/testing/debugfs-perf-events. A string that is absent is NULL.
 */
struct event_info {
	u64 id;
	u64 parent;
	u64 group_leader;
	u64 cgroup_id;
	u64 config[EVENT_INFO_CONFIGS];
	u64 total_time_enabled;
	u64 total_time_running;
	const char *pmu_name;
	const char *exclusive_class;
	const char *conflicts_with;
	const char *kprobe_func;
	const char *creator;
	u32 type;
	u32 pmu_type;
	u32 bp_type;
	u32 precise_ip;
	int cpu;
	pid_t target;
	pid_t ctx_task;
	pid_t opener;
	int opener_fd;
	int file_refs;
	enum event_detail detail;
	enum event_state state;
	bool pmu_exclusive;
	bool pinned;
	bool exclusive;
	bool inherit;
	bool exclude_user;
	bool exclude_kernel;
	bool sampling;
	bool mapped;
};

void event_info__init(struct event_info *info);
int event_info__read(struct event_info *info, FILE *file, struct strlist *strings);
const char *event_state__name(enum event_state state);

static inline bool event_info__has_target(const struct event_info *info)
{
	return info->target != EVENT_PID__NONE;
}

/* The thread whose context has the event now. */
static inline pid_t event_info__task(const struct event_info *info)
{
	return info->ctx_task != EVENT_PID__NONE ? info->ctx_task : info->target;
}

#endif /* __PERF_EVENT_INFO_H */
