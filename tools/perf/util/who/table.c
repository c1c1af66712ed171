// SPDX-License-Identifier: GPL-2.0
/* The table and the JSON of 'perf who'; see Documentation/perf-who.txt. */
#include "table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "data-convert.h"
#include "intlist.h"
#include "proc-text.h"
#include "rows.h"
#include "strbuf.h"
#include "text.h"

#define TABLE_WIDTH	80
#define MAX_RANGES	4

enum who_flag {
	FLAG_PINNED,
	FLAG_EXCLUSIVE,
	FLAG_INHERIT,
	FLAG_SAMPLING,
	FLAG_LBR,
	FLAG_HOST_ONLY,
	FLAG_THROTTLED,
	/* How the event is held. JSON has a key for that. */
	FLAG_BPF,
	FLAG_MAPPING,
	FLAG_KERNEL,
	FLAG_OPENER,
	FLAG_POSSIBLE,
	NR_FLAGS,
};

static const struct {
	char letter;
	const char *name;
} flags[NR_FLAGS] = {
	[FLAG_PINNED]	 = { 'D', "pinned" },
	[FLAG_EXCLUSIVE] = { 'e', "exclusive" },
	[FLAG_INHERIT]	 = { 'i', "inherit" },
	[FLAG_SAMPLING]	 = { 's', "sampling" },
	[FLAG_LBR]	 = { 'L', "lbr" },
	[FLAG_HOST_ONLY] = { 'H', "exclude_guest" },
	[FLAG_THROTTLED] = { 't', "throttled" },
	[FLAG_BPF]	 = { 'b', "held through BPF" },
	[FLAG_MAPPING]	 = { 'm', "held through a mapping" },
	[FLAG_KERNEL]	 = { 'k', "held by the kernel" },
	[FLAG_OPENER]	 = { 'o', "only the opener is known" },
	[FLAG_POSSIBLE]	 = { '?', "possible holder" },
};

static unsigned int row_flags(const struct who_row *row)
{
	const struct who_event *event = row->holds->event;
	const enum hold_kind kind = row->holds->holder->kind;

	return event->leader->info.pinned << FLAG_PINNED |
	       event->leader->info.exclusive << FLAG_EXCLUSIVE |
	       event->info.inherit << FLAG_INHERIT |
	       !!event->info.sample_period << FLAG_SAMPLING |
	       !strcmp(event->info.exclusive_class ?: "", "lbr") << FLAG_LBR |
	       event->info.exclude_guest << FLAG_HOST_ONLY |
	       row->throttled << FLAG_THROTTLED |
	       (kind == HOLD__BPF_MAP || kind == HOLD__BPF_LINK) << FLAG_BPF |
	       (kind == HOLD__MAPPING || kind == HOLD__POSSIBLE_MAPPING) << FLAG_MAPPING |
	       (kind == HOLD__KERNEL) << FLAG_KERNEL |
	       (kind == HOLD__OPENER) << FLAG_OPENER |
	       row->possible << FLAG_POSSIBLE;
}

enum column {
	COLUMN_PID,
	COLUMN_COMMAND,
	COLUMN_EVENT,
	COLUMN_CPUS,
	COLUMN_TARGET,
	COLUMN_FLAGS,
	COLUMN_STATE,
	NR_COLUMNS,
};

/* A cell that is too wide pushes the rest of its row to the next line. */
static void print_cells(const struct who_printer *printer, const char *const cells[NR_COLUMNS])
{
	static const int folded[NR_COLUMNS] = { 2, 10, 26, 50, 57, 66, 72 };
	static const int per_fd[NR_COLUMNS] = { 2, 15, 28, 52, 57, 66, 72 };
	int pos = 0;

	for (enum column column = 0; column < NR_COLUMNS; column++) {
		const int len = min_t(size_t, strlen(cells[column]), INT_MAX);
		int start = (printer->per_fd ? per_fd : folded)[column];

		start = max(min(start, TABLE_WIDTH - len), folded[0]);
		if (pos >= start) {
			putchar('\n');
			pos = 0;
		}
		printf("%*s", start - pos, "");
		if (start + len > TABLE_WIDTH)
			pos = start + printf("%.*s...", TABLE_WIDTH - start - 3, cells[column]);
		else
			pos = start + printf("%s", cells[column]);
	}
	putchar('\n');
}

static void add_holder_cells(struct strbuf *cells, const struct who_printer *printer,
			     const struct hold *hold)
{
	const pid_t pid = hold__pid(hold);
	const char *user = hold__kernel_user(hold);

	strbuf_addf(&cells[COLUMN_PID], pid > 0 ? "%d" : "-", pid);
	if (printer->per_fd && hold->holder->fd >= 0)
		strbuf_addf(&cells[COLUMN_PID], "/%d", hold->holder->fd);

	if (pid == WHO_PID__NONE && strchr(user, '['))
		strbuf_addstr(&cells[COLUMN_COMMAND], strchr(user, '['));
	else if (pid == WHO_PID__NONE)
		strbuf_addf(&cells[COLUMN_COMMAND], "[%s]", user);
	else if (pid == WHO_PID__OUTSIDE)
		strbuf_addstr(&cells[COLUMN_COMMAND], "(other PID ns)");
	else if (pid == WHO_PID__GONE)
		strbuf_addstr(&cells[COLUMN_COMMAND], "(exited)");
	else
		strbuf_addf(&cells[COLUMN_COMMAND], user ? "%s [%s]" : "%s", printer->comm ?: "?",
			    user);
}

static void add_place_cells(struct strbuf *cells, const struct who_row *row, const char *cgroup)
{
	const struct who_info *info = &row->holds->event->info;

	if (info->detail != WHO_DETAIL__FULL) {
		strbuf_addch(&cells[COLUMN_CPUS], '?');
		strbuf_addch(&cells[COLUMN_TARGET], '?');
		strbuf_addch(&cells[COLUMN_STATE], '?');
		return;
	}

	if (intlist__empty(row->cpus))
		strbuf_addstr(&cells[COLUMN_CPUS], "any");
	strbuf_add_ranges(&cells[COLUMN_CPUS], row->cpus, MAX_RANGES);

	if (!who_info__has_target(info))
		strbuf_addstr(&cells[COLUMN_TARGET], cgroup ?: "all");
	else if (intlist__empty(row->tids))
		strbuf_addstr(&cells[COLUMN_TARGET],
			      info->target == WHO_PID__GONE ? "exited" : "task");
	strbuf_add_ranges(&cells[COLUMN_TARGET], row->tids, MAX_RANGES);

	strbuf_addstr(&cells[COLUMN_STATE], who_state__name(row->state));
}

static void print_table_row(struct who_printer *printer, const struct who_row *row,
			    const char *name, const char *cgroup)
{
	const unsigned int row_has = row_flags(row);
	struct strbuf cells[NR_COLUMNS];
	const char *texts[NR_COLUMNS] = {
		printer->per_fd ? "PID/FD" : "PID",
		"COMMAND", "EVENT", "CPUS", "TARGET", "FLAGS", "STATE",
	};

	if (!printer->nr_rows)
		print_cells(printer, texts);
	if (!printer->pmu_name || strcmp(printer->pmu_name, row->holds->pmu_name))
		printf("%s:\n", row->holds->pmu_name);
	printer->pmu_name = row->holds->pmu_name;
	printer->flags_used |= row_has;

	for (enum column column = 0; column < NR_COLUMNS; column++)
		strbuf_init(&cells[column], 0);
	add_holder_cells(cells, printer, row->holds);
	strbuf_addf(&cells[COLUMN_EVENT], row->depth > 1 ? "%s x%zu" : "%s", name, row->depth);
	add_place_cells(cells, row, cgroup);
	for (enum who_flag flag = 0; flag < NR_FLAGS; flag++) {
		if (row_has & BIT(flag))
			strbuf_addch(&cells[COLUMN_FLAGS], flags[flag].letter);
	}

	for (enum column column = 0; column < NR_COLUMNS; column++)
		texts[column] = cells[column].len ? cells[column].buf : "-";
	print_cells(printer, texts);
	for (enum column column = 0; column < NR_COLUMNS; column++)
		strbuf_release(&cells[column]);
}

static void print_json_string(const char *key, const char *value)
{
	if (!value)
		return;
	printf(", \"%s\": ", key);
	output_json_string(stdout, value);
}

static void print_json_numbers(const char *key, struct intlist *numbers)
{
	struct int_node *node;

	if (intlist__empty(numbers))
		return;
	printf(", \"%s\": [", key);
	intlist__for_each_entry(node, numbers)
		printf("%lu%s", node->i, intlist__next(node) ? ", " : "]");
}

static void print_json_details(const struct who_row *row, const char *cgroup)
{
	const struct who_info *info = &row->holds->event->info;
	const unsigned int row_has = row_flags(row);
	const char *separator = "";

	if (who_info__has_target(info))
		print_json_string("scope", "task");
	else
		print_json_string("scope", cgroup ? "cgroup" : "cpu");
	print_json_numbers("cpus", row->cpus);
	print_json_numbers("tids", row->tids);
	print_json_string("cgroup", cgroup);
	print_json_string("state", who_state__name(row->state));
	printf(", \"flags\": [");
	for (enum who_flag flag = 0; flag < FLAG_BPF; flag++) {
		if (row_has & BIT(flag)) {
			printf("%s\"%s\"", separator, flags[flag].name);
			separator = ", ";
		}
	}
	putchar(']');
}

static void print_json_row(const struct who_printer *printer, const struct who_row *row,
			   const char *name, const char *cgroup)
{
	static const char *const held_by[] = {
		[HOLD__FD]		 = "fd",
		[HOLD__BPF_MAP]		 = "bpf-map",
		[HOLD__BPF_LINK]	 = "bpf-link",
		[HOLD__MAPPING]		 = "mapping",
		[HOLD__POSSIBLE_MAPPING] = "possible-mapping",
		[HOLD__OPENER]		 = "unknown",
		[HOLD__KERNEL]		 = "kernel",
	};
	const struct hold *hold = row->holds;
	const struct who_info *info = &hold->event->info;

	printf("%s\n  {\"held_by\": \"%s\"", printer->nr_rows ? "," : "",
	       held_by[hold->holder->kind]);
	if (hold__pid(hold) > 0)
		printf(", \"pid\": %d", hold__pid(hold));
	print_json_string("comm", printer->comm);
	print_json_string("command", printer->command);
	print_json_string("kernel_user", hold__kernel_user(hold));
	if (printer->per_fd && hold->holder->fd >= 0)
		printf(", \"fd\": %d", hold->holder->fd);
	if (printer->per_fd && info->id)
		printf(", \"id\": %" PRIu64, info->id);
	if (info->detail != WHO_DETAIL__NONE) {
		print_json_string("pmu", hold->pmu_name);
		print_json_string("event", name);
	}
	printf(", \"count\": %zu", row->depth);
	if (info->detail == WHO_DETAIL__FULL)
		print_json_details(row, cgroup);
	putchar('}');
}

static void look_up_process(struct who_printer *printer, int proc_fd, pid_t pid)
{
	if (pid == printer->pid)
		return;
	printer->pid = pid;
	zfree(&printer->comm);
	zfree(&printer->command);
	if (pid > 0)
		printer->comm = proc__comm(proc_fd, pid);
	if (pid > 0 && printer->json)
		printer->command = proc__command(proc_fd, pid, SIZE_MAX);
}

void who_printer__start(struct who_printer *printer)
{
	if (printer->json)
		printf("{\"events\": [");
}

void who_printer__row(struct who_printer *printer, struct who_rows *rows,
		      const struct who_row *row)
{
	const struct who_info *info = &row->holds->event->info;
	char *cgroup = info->cgroup_id ? who_rows__cgroup(rows, info->cgroup_id) : NULL;
	char name[320];

	look_up_process(printer, rows->view->walk.proc_fd, hold__pid(row->holds));
	who_info__print_name(info, name, sizeof(name));
	if (printer->json)
		print_json_row(printer, row, name, cgroup);
	else
		print_table_row(printer, row, name, cgroup);
	printer->lacks_detail |= info->detail != WHO_DETAIL__FULL;
	printer->nr_rows++;
	free(cgroup);
}

static void print_legend(unsigned int used)
{
	int pos = 0;

	for (enum who_flag flag = 0; flag < NR_FLAGS; flag++) {
		if (!(used & BIT(flag)))
			continue;
		if (!pos || pos + strlen(flags[flag].name) + strlen("  x: ") > TABLE_WIDTH)
			pos = printf("\nFlags:") - 1;
		pos += printf("  %c: %s", flags[flag].letter, flags[flag].name);
	}
	if (pos)
		putchar('\n');
}

void who_printer__finish(struct who_printer *printer, const struct who_view *view)
{
	const char *const notes[] = {
		who_blind_spot__text(who_view__blind_spot(view)),
		printer->lacks_detail ? "The kernel does not describe some events in full." : NULL,
	};
	const char *separator = "";

	if (printer->json)
		printf("\n], \"partial\": %s, \"notes\": [",
		       notes[0] || notes[1] ? "true" : "false");
	else if (!printer->nr_rows)
		puts("No perf events found.");
	else
		print_legend(printer->flags_used);

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (notes[i] && printer->json) {
			fputs(separator, stdout);
			output_json_string(stdout, notes[i]);
			separator = ", ";
		} else if (notes[i]) {
			printf("%s%s\n", *separator ? "" : "This view is partial.\n", notes[i]);
			separator = "\n";
		}
	}
	if (printer->json)
		puts("]}");
	zfree(&printer->comm);
	zfree(&printer->command);
}
