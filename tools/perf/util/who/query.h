/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_QUERY_H
#define __PERF_WHO_QUERY_H

#include <linux/types.h>

#include "strbuf.h"

struct who_snapshot;

/**
 * struct who_query - which events to ask the kernel's listing for
 * @selectors: as in Documentation/ABI/testing/debugfs-perf-events
 * @failed: memory ran out, so all events are needed
 *
 * Start with zeroes.
 */
struct who_query {
	struct strbuf selectors;
	bool failed;
};

void who_query__add(struct who_query *query, const char *key, u64 value);
void who_query__add_classed(struct who_query *query);
void who_query__exit(struct who_query *query);
int who_query__run(const struct who_query *query, const char *listing,
		   struct who_snapshot *snapshot);

#endif /* __PERF_WHO_QUERY_H */
