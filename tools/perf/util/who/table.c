// SPDX-License-Identifier: GPL-2.0
/* The table of 'perf who'; see Documentation/perf-who.txt. */
#include "table.h"

#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "intlist.h"
#include "probes.h"
#include "strbuf.h"
#include "text.h"

#define TABLE_WIDTH	80
#define MAX_RANGES	4
#define MAX_CGROUP_LEN	48

static const struct {
	char letter;
	const char *name;
} flags[WHO_NR_FLAGS] = {
	[WHO_FLAG__PINNED]	= { 'D', "pinned" },
	[WHO_FLAG__EXCLUSIVE]	= { 'e', "exclusive" },
	[WHO_FLAG__INHERIT]	= { 'i', "inherit" },
	[WHO_FLAG__SAMPLING]	= { 's', "sampling" },
	[WHO_FLAG__LBR]		= { 'L', "lbr" },
	[WHO_FLAG__BTS]		= { 'B', "bts" },
	[WHO_FLAG__HOST_ONLY]	= { 'H', "exclude_guest" },
	[WHO_FLAG__THROTTLED]	= { 't', "throttled" },
	[WHO_FLAG__BPF]		= { 'b', "held through BPF" },
	[WHO_FLAG__MAPPING]	= { 'm', "held through a mapping" },
	[WHO_FLAG__KERNEL]	= { 'k', "held by the kernel" },
	[WHO_FLAG__OPENER]	= { 'o', "only the opener is known" },
	[WHO_FLAG__POSSIBLE]	= { '?', "possible holder" },
};

const char *who_flag__name(enum who_flag flag)
{
	return flags[flag].name;
}

static unsigned int row_flags(const struct who_row *row)
{
	const struct who_event *event = row->holds->event;
	const enum hold_kind kind = row->holds->holder->kind;
	const char *class = who_info__class(&event->info) ?: "";

	return event->leader->info.pinned << WHO_FLAG__PINNED |
	       event->leader->info.exclusive << WHO_FLAG__EXCLUSIVE |
	       event->info.inherit << WHO_FLAG__INHERIT |
	       !!event->info.sample_period << WHO_FLAG__SAMPLING |
	       !strcmp(class, "lbr") << WHO_FLAG__LBR |
	       !strcmp(class, "bts") << WHO_FLAG__BTS |
	       event->info.exclude_guest << WHO_FLAG__HOST_ONLY |
	       row->throttled << WHO_FLAG__THROTTLED |
	       (kind == HOLD__BPF_MAP || kind == HOLD__BPF_LINK) << WHO_FLAG__BPF |
	       (kind == HOLD__MAPPING || kind == HOLD__POSSIBLE_MAPPING) << WHO_FLAG__MAPPING |
	       (kind == HOLD__KERNEL) << WHO_FLAG__KERNEL |
	       (kind == HOLD__OPENER) << WHO_FLAG__OPENER |
	       row->possible << WHO_FLAG__POSSIBLE;
}

/* For the row that @census has just given. With @detailed, its holder is looked up in full. */
void who_line__init(struct who_line *line, struct who_census *census, const struct who_row *row,
		    bool detailed)
{
	const struct who_info *info = &row->holds->event->info;

	who_process__look_up(&census->process, census->view->walk.proc_fd, hold__pid(row->holds),
			     detailed);
	line->row = row;
	line->process = &census->process;
	line->per_fd = census->rows.unit == ROW_UNIT__FD;
	line->cgroup = info->cgroup_id ? who_rows__cgroup(&census->rows, info->cgroup_id) : NULL;
	line->flags = row_flags(row);
	who_rows__print_name(&census->rows, row, line->name, sizeof(line->name));
}

void who_line__exit(struct who_line *line)
{
	free(line->cgroup);
}

enum column {
	COLUMN_PID,
	COLUMN_COMMAND,
	COLUMN_EVENT,
	COLUMN_CPUS,
	COLUMN_TARGET,
	COLUMN_FLAGS,
	COLUMN_STATE,
	COLUMN_RUNS,
	COLUMN_COUNTER,
	NR_COLUMNS,
};

/* A cell that is too wide pushes the rest of its row to the next line. */
static void print_cells(bool by_fd, const char *const cells[NR_COLUMNS], FILE *out)
{
	static const int folded[NR_COLUMNS] = { 2, 10, 26, 46, 52, 60, 66, 76 };
	static const int per_fd[NR_COLUMNS] = { 2, 14, 25, 43, 48, 56, 62, 72, 77 };
	int pos = 0;

	for (enum column column = 0; column < (by_fd ? NR_COLUMNS : COLUMN_COUNTER); column++) {
		const int len = min_t(size_t, strlen(cells[column]), INT_MAX);
		int start = (by_fd ? per_fd : folded)[column];

		start = max(min(start, TABLE_WIDTH - len), folded[0]);
		if (pos >= start) {
			fputc('\n', out);
			pos = 0;
		}
		if (start + len > TABLE_WIDTH)
			pos += fprintf(out, "%*s%.*s...", start - pos, "", TABLE_WIDTH - start - 3,
				       cells[column]);
		else
			pos += fprintf(out, "%*s", start + len - pos, cells[column]);
	}
	fputc('\n', out);
}

static void add_holder_cells(struct strbuf *cells, const struct who_line *line)
{
	const struct hold *hold = line->row->holds;
	const pid_t pid = hold__pid(hold);
	const char *user = hold__kernel_user(hold);

	strbuf_addf(&cells[COLUMN_PID], pid > 0 ? "%d" : "-", pid);
	if (line->per_fd && hold->holder->fd >= 0)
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
		strbuf_addf(&cells[COLUMN_COMMAND], user ? "%s [%s]" : "%s",
			    line->process->comm ?: "?", user);
}

static void add_place_cells(struct strbuf *cells, const struct who_row *row, const char *cgroup)
{
	const struct who_info *info = &row->holds->event->info;
	const int share = who_row__share(row);
	char counter[16];

	if (info->detail != WHO_DETAIL__FULL) {
		strbuf_addch(&cells[COLUMN_CPUS], '?');
		strbuf_addch(&cells[COLUMN_TARGET], '?');
		strbuf_addch(&cells[COLUMN_STATE], '?');
		strbuf_addch(&cells[COLUMN_RUNS], '?');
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

	/* Whether it was active when it was read is chance. */
	strbuf_addstr(&cells[COLUMN_STATE],
		      share < 0 || share == 100 || row->state < WHO_STATE__INACTIVE ?
		      who_state__name(row->state) : share ? "shared" : "waiting");
	if (share >= 0)
		strbuf_addf(&cells[COLUMN_RUNS], "%d%%", share);
	if (who_info__print_counter(info, counter, sizeof(counter)))
		strbuf_addstr(&cells[COLUMN_COUNTER], counter);
}

void who_table__print_header(bool per_fd, FILE *out)
{
	const char *const titles[NR_COLUMNS] = {
		per_fd ? "PID/FD" : "PID",
		"COMMAND", "EVENT", "CPUS", "TARGET", "FLAGS", "STATE", "RUNS", "CTR",
	};

	print_cells(per_fd, titles, out);
}

void who_table__print_line(const struct who_line *line, FILE *out)
{
	char *cgroup = line->cgroup ? who_cgroup__shorten(line->cgroup, MAX_CGROUP_LEN) : NULL;
	const struct who_row *row = line->row;
	struct strbuf cells[NR_COLUMNS];
	const char *texts[NR_COLUMNS];

	for (enum column column = 0; column < NR_COLUMNS; column++)
		strbuf_init(&cells[column], 0);
	add_holder_cells(cells, line);
	strbuf_addf(&cells[COLUMN_EVENT], row->depth > 1 ? "%s x%zu" : "%s", line->name,
		    row->depth);
	add_place_cells(cells, row, cgroup);
	for (enum who_flag flag = 0; flag < WHO_NR_FLAGS; flag++) {
		if (line->flags & BIT(flag))
			strbuf_addch(&cells[COLUMN_FLAGS], flags[flag].letter);
	}

	for (enum column column = 0; column < NR_COLUMNS; column++)
		texts[column] = cells[column].len ? cells[column].buf : "-";
	print_cells(line->per_fd, texts, out);
	for (enum column column = 0; column < NR_COLUMNS; column++)
		strbuf_release(&cells[column]);
	free(cgroup);
}

#define INDENT	"          "

static void print_holder_details(const struct who_process *process, FILE *out)
{
	const struct passwd *user = process->uid == (uid_t)-1 ? NULL : getpwuid(process->uid);

	if (process->command)
		fprintf(out, INDENT "command: %s\n", process->command);
	if (user)
		fprintf(out, INDENT "user: %s (%u)\n", user->pw_name, process->uid);
	else if (process->uid != (uid_t)-1)
		fprintf(out, INDENT "user: %u\n", process->uid);
	if (process->cgroup)
		fprintf(out, INDENT "in cgroup: %s\n", process->cgroup);
}

/* For -v. Nothing is cut here, so a line can be long. */
void who_table__print_details(const struct who_line *line, FILE *out)
{
	const struct who_info *info = &line->row->holds->event->info;
	const s64 age = who_row__age(line->row);
	char *file = who_info__probe_file(info);

	print_holder_details(line->process, out);
	if (line->cgroup)
		fprintf(out, INDENT "for cgroup: %s\n", line->cgroup);
	if (age >= 0)
		fprintf(out, INDENT "age: %" PRId64 ":%02d:%02d\n", age / 3600,
			(int)(age / 60 % 60), (int)(age % 60));
	if (info->detail != WHO_DETAIL__NONE) {
		fprintf(out, INDENT "type: %u, config: 0x%" PRIx64, info->type, info->config[0]);
		for (int word = 1; word < WHO_INFO_CONFIGS; word++) {
			if (who_info__shows_config(info, word))
				fprintf(out, ", config%d: 0x%" PRIx64, word, info->config[word]);
		}
		fputc('\n', out);
	}
	if (file)
		fprintf(out, INDENT "file: %s\n", file);
	if (info->bpf_prog_id)
		fprintf(out, INDENT "BPF program: %u\n", info->bpf_prog_id);
	free(file);
}

void who_table__print_legend(unsigned int flags_used, FILE *out)
{
	int pos = 0;

	for (enum who_flag flag = 0; flag < WHO_NR_FLAGS; flag++) {
		if (!(flags_used & BIT(flag)))
			continue;
		if (!pos || pos + strlen(flags[flag].name) + strlen("  x: ") > TABLE_WIDTH)
			pos = fprintf(out, "\nFlags:") - 1;
		pos += fprintf(out, "  %c: %s", flags[flag].letter, flags[flag].name);
	}
	if (pos)
		fputc('\n', out);
}
