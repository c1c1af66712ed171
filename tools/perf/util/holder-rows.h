/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HOLDER_ROWS_H
#define __PERF_HOLDER_ROWS_H

#include <linux/rbtree.h>

#include "event-name.h"
#include "event-set.h"

struct intlist;
struct strbuf;

/* What makes a row. */
enum row_unit {
	ROW_UNIT__HOLDER,
	ROW_UNIT__EVENT,	/* one holder's events that differ only in CPU and thread */
	ROW_UNIT__FD,
};

/* One holder's hold on one event. */
struct hold {
	const struct event_holder *holder;
	const struct live_event *event;
	const char *pmu_name;
};

struct holder_rows {
	struct event_set *set;
	enum row_unit unit;
	struct hold *holds;
	size_t nr_holds;
	size_t next;
	struct event_names names;
	struct rb_root cgroups;
};

struct holder_row {
	/* The holds that make up the row. What they have in common is in the first. */
	const struct hold *holds;
	size_t nr_holds;
	/* An empty list stands for any CPU, and for no known thread. */
	struct intlist *cpus;
	struct intlist *tids;
	/* The most events that it has in any one place. */
	size_t depth;
	enum event_state state;
	bool possible;
};

int holder_rows__init(struct holder_rows *rows, struct event_set *set, enum row_unit unit);
void holder_rows__exit(struct holder_rows *rows);
int holder_rows__next(struct holder_rows *rows, struct holder_row *row);
void holder_row__exit(struct holder_row *row);

bool hold__is_same_event(const struct hold *a, const struct hold *b);
pid_t hold__pid(const struct hold *hold);
const char *hold__kernel_user(const struct hold *hold);
char *holder_rows__cgroup(struct holder_rows *rows, u64 id);
void strbuf_add_ranges(struct strbuf *sb, struct intlist *numbers, size_t max_ranges);

#endif /* __PERF_HOLDER_ROWS_H */
