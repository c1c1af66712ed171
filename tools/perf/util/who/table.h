/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_TABLE_H
#define __PERF_WHO_TABLE_H

#include <stdbool.h>
#include <sys/types.h>

struct who_row;
struct who_rows;
struct who_view;

/* Prints the rows of 'perf who' to stdout. Set the options, and zero the rest. */
struct who_printer {
	bool json;
	bool per_fd;

	size_t nr_rows;
	const char *pmu_name;
	unsigned int flags_used;
	bool lacks_detail;
	/* The process of the last row. */
	pid_t pid;
	char *comm;
	char *command;
};

void who_printer__start(struct who_printer *printer);
void who_printer__row(struct who_printer *printer, struct who_rows *rows,
		      const struct who_row *row);
void who_printer__finish(struct who_printer *printer, const struct who_view *view);

#endif /* __PERF_WHO_TABLE_H */
