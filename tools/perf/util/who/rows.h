/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_ROWS_H
#define __PERF_WHO_ROWS_H

#include <linux/rbtree.h>

#include "names.h"
#include "selection.h"
#include "usage.h"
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
	/* Holds that are equal in this belong to one row, or one run of rows for each fd. */
	size_t kind;
};

struct who_rows {
	const struct who_view *view;
	enum row_unit unit;
	struct hold *holds;
	size_t nr_holds;
	size_t next;
	struct rb_root cgroups;
	/* Finding a name can take a pass over all the events of a PMU. */
	const struct hold *last_named;
	char last_name[320];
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

void who_rows__print_name(struct who_rows *rows, const struct who_row *row, char *buf, size_t size);
struct who_times who_row__times(const struct who_row *row);
u64 who_row__turned_away(const struct who_row *row);
int who_row__share(const struct who_row *row);
s64 who_row__age(const struct who_row *row);

bool hold__is_same_event(const struct hold *a, const struct hold *b);
pid_t hold__pid(const struct hold *hold);
const char *hold__kernel_user(const struct hold *hold);
char *who_rows__cgroup(struct who_rows *rows, u64 id);
void strbuf_add_ranges(struct strbuf *sb, struct intlist *numbers, size_t max_ranges);

#endif /* __PERF_WHO_ROWS_H */
