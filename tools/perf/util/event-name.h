/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVENT_NAME_H
#define __PERF_EVENT_NAME_H

#include <stddef.h>

struct event_info;
struct intlist;

/* What has been looked up so far. Start with zeroes. */
struct event_names {
	struct intlist *by_pmu;
};

void event_names__exit(struct event_names *names);
void event_names__print(struct event_names *names, const struct event_info *info,
			char *buf, size_t size);
const char *event_info__pmu_name(const struct event_info *info);

#endif /* __PERF_EVENT_NAME_H */
