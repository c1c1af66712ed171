/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AMD_IBS_RULES_H
#define __PERF_AMD_IBS_RULES_H

#include <stdbool.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define IBS_CONFIG2_SWFILT	1ULL

enum ibs_unit {
	IBS_UNIT__OP,
	IBS_UNIT__FETCH,
	IBS_UNIT__PRECISE,	/* an event of the core PMU, which forwards it to ibs_op */
};

enum ibs_answer {
	IBS_ANSWER__UNKNOWN,
	IBS_ANSWER__NO,
	IBS_ANSWER__YES,
};

/* What this CPU and kernel can do, and allow a user without privilege. */
struct ibs_caps {
	bool present;
	bool in_vm;
	bool cnt_ctl;
	bool long_count;	/* the period has 27 bits, not 20 */
	bool l3missonly;
	bool ldlat;
	bool fetchlat;
	bool strmst;
	bool swfilt;
	bool hw_filter;
	bool min_period;	/* a short period is refused, not rounded up */
	bool core_branches;
	bool all_forbidden;	/* Debian's perf_event_paranoid=3 */
	enum ibs_answer per_task;
	int paranoid;
	u64 max_freq;
};

struct ibs_request {
	struct perf_event_attr attr;
	enum ibs_unit unit;
	bool cpu_wide;
	bool cgroup;
	bool privileged;
	/* Its group has an event of another hardware PMU, or a second of this one. */
	bool bad_group;
};

bool ibs_rules__can_forward(const struct perf_event_attr *attr);
bool ibs_rules__kernel_refuses(const struct ibs_request *request, const struct ibs_caps *caps);
bool ibs_rules__kernel_may_ignore(const struct ibs_request *request, const struct ibs_caps *caps);
char *ibs_rules__explain(struct ibs_request *request, const struct ibs_caps *caps,
			 const char *name);
const char *ibs_rules__why_absent(const struct ibs_caps *caps);

/* In amd-ibs.c */
const struct ibs_caps *ibs_caps__get(void);

#endif /* __PERF_AMD_IBS_RULES_H */
