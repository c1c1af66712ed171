/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_TABLE_H
#define __PERF_WHO_TABLE_H

#include <stdio.h>

#include "census.h"

enum who_flag {
	WHO_FLAG__PINNED,
	WHO_FLAG__EXCLUSIVE,
	WHO_FLAG__INHERIT,
	WHO_FLAG__SAMPLING,
	WHO_FLAG__LBR,
	WHO_FLAG__BTS,
	WHO_FLAG__HOST_ONLY,
	WHO_FLAG__THROTTLED,
	/* How the event is held. JSON has a key for that. */
	WHO_FLAG__BPF,
	WHO_FLAG__MAPPING,
	WHO_FLAG__KERNEL,
	WHO_FLAG__OPENER,
	WHO_FLAG__POSSIBLE,
	WHO_NR_FLAGS,
};

/**
 * struct who_line - a row of 'perf who', with what has to be looked up for it
 * @row: the row
 * @process: its holder
 * @per_fd: it is for one descriptor
 * @name: of the event
 * @cgroup: the path of the cgroup that the event is limited to, or NULL
 * @flags: a bit for each enum who_flag
 */
struct who_line {
	const struct who_row *row;
	const struct who_process *process;
	bool per_fd;
	char name[320];
	char *cgroup;
	unsigned int flags;
};

void who_line__init(struct who_line *line, struct who_census *census, const struct who_row *row,
		    bool detailed);
void who_line__exit(struct who_line *line);
const char *who_flag__name(enum who_flag flag);

/* Each prints whole lines. */
void who_table__print_header(bool per_fd, FILE *out);
void who_table__print_line(const struct who_line *line, FILE *out);
void who_table__print_details(const struct who_line *line, FILE *out);
void who_table__print_legend(unsigned int flags_used, FILE *out);

/* In table-json.c. This prints the keys, without the braces. */
void who_line__print_json(const struct who_line *line, FILE *out);

#endif /* __PERF_WHO_TABLE_H */
