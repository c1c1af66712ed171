/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_PRINT_H
#define __PERF_WHO_PRINT_H

#include <stdbool.h>
#include <sys/types.h>

struct event_set;
struct holder_row;
struct holder_rows;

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
void who_printer__row(struct who_printer *printer, struct holder_rows *rows,
		      const struct holder_row *row);
void who_printer__finish(struct who_printer *printer, const struct event_set *set);

#endif /* __PERF_WHO_PRINT_H */
