/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_ROWS_H
#define __PERF_WHO_ROWS_H

#include <linux/rbtree.h>

#include "names.h"
#include "selection.h"
#include "view.h"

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
	const struct who_holder *holder;
	const struct who_event *event;
	const char *pmu_name;
	enum who_role role;
	bool possible;
};

struct who_rows {
	const struct who_view *view;
	enum row_unit unit;
	struct hold *holds;
	size_t nr_holds;
	size_t next;
	struct rb_root cgroups;
};

struct who_row {
	/* The holds that make up the row. What they have in common is in the first. */
	const struct hold *holds;
	size_t nr_holds;
	/* An empty list stands for any CPU, and for no known thread. */
	struct intlist *cpus;
	struct intlist *tids;
	/* The most events that it has in any one place. */
	size_t depth;
	/* The same, with two for an event that takes a pair of counters. */
	size_t counters;
	enum who_state state;
	bool throttled;
	bool possible;
};

int who_rows__init(struct who_rows *rows, const struct who_view *view,
		   const struct who_selection *selection, enum row_unit unit);
void who_rows__exit(struct who_rows *rows);
int who_rows__next(struct who_rows *rows, struct who_row *row);
void who_row__exit(struct who_row *row);

bool hold__is_same_event(const struct hold *a, const struct hold *b);
pid_t hold__pid(const struct hold *hold);
const char *hold__kernel_user(const struct hold *hold);
char *who_rows__cgroup(struct who_rows *rows, u64 id);
void strbuf_add_ranges(struct strbuf *sb, struct intlist *numbers, size_t max_ranges);

#endif /* __PERF_WHO_ROWS_H */
