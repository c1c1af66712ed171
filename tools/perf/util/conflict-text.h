/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CONFLICT_TEXT_H
#define __PERF_CONFLICT_TEXT_H

#include "event-conflict.h"

char *conflict__describe(struct event_set *set, const struct conflict_request *request,
			 enum conflict_rule rule, const char *pmu_name, size_t max_len);

#endif /* __PERF_CONFLICT_TEXT_H */
