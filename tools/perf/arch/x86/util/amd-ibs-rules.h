/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AMD_IBS_RULES_H
#define __PERF_AMD_IBS_RULES_H

#include "util/who/request.h"

#define IBS_CONFIG2_SWFILT	1ULL

enum ibs_unit {
	IBS_UNIT__NONE,
	IBS_UNIT__OP,
	IBS_UNIT__FETCH,
	IBS_UNIT__PRECISE,	/* an event of the core PMU, which forwards it to ibs_op */
};

/* What the wording depends on. */
struct ibs_caps {
	bool present;
	bool in_vm;
	bool fetch_sampling;
	bool swfilt;
	bool l3missonly;
	bool core_branches;
	bool brs;
};

u64 ibs_rules__candidate(const struct who_request *request, enum ibs_unit unit,
			 const struct who_change *change);
const char *ibs_rules__wording(const struct who_request *request, enum ibs_unit unit,
			       const struct ibs_caps *caps, const struct who_change *change);
const char *ibs_rules__why_absent(const struct ibs_caps *caps);

#endif /* __PERF_AMD_IBS_RULES_H */
