// SPDX-License-Identifier: GPL-2.0
/* A row of 'perf who' as JSON; see Documentation/perf-who.txt. */
#include <inttypes.h>
#include <stdlib.h>
#include <linux/bitops.h>

#include "intlist.h"
#include "json.h"
#include "probes.h"
#include "table.h"

static void print_numbers(FILE *out, const char *key, struct intlist *numbers)
{
	struct int_node *node;

	if (intlist__empty(numbers))
		return;
	fprintf(out, ", \"%s\": [", key);
	intlist__for_each_entry(node, numbers)
		fprintf(out, "%lu%s", node->i, intlist__next(node) ? ", " : "]");
}

static void print_place(const struct who_line *line, FILE *out)
{
	const struct who_row *row = line->row;
	const char *separator = "";

	if (who_info__has_target(&row->holds->event->info))
		who_json__print_string(out, "scope", "task");
	else
		who_json__print_string(out, "scope", line->cgroup ? "cgroup" : "cpu");
	print_numbers(out, "cpus", row->cpus);
	print_numbers(out, "tids", row->tids);
	who_json__print_string(out, "cgroup", line->cgroup);
	who_json__print_string(out, "state", who_state__name(row->state));
	fputs(", \"flags\": [", out);
	for (enum who_flag flag = 0; flag < WHO_FLAG__BPF; flag++) {
		if (line->flags & BIT(flag)) {
			fprintf(out, "%s\"%s\"", separator, who_flag__name(flag));
			separator = ", ";
		}
	}
	fputc(']', out);
}

static void print_audit(const struct who_line *line, FILE *out)
{
	const struct who_info *info = &line->row->holds->event->info;
	const int share = who_row__share(line->row);
	const s64 age = who_row__age(line->row);
	char *file = who_info__probe_file(info), counter[16];

	if (share >= 0)
		fprintf(out, ", \"share\": %d", share);
	if (line->per_fd && who_info__print_counter(info, counter, sizeof(counter)))
		who_json__print_string(out, "counter", counter);
	if (age >= 0)
		fprintf(out, ", \"age\": %" PRId64, age);

	/* A number of JSON need not have 64 bits. */
	fprintf(out, ", \"type\": %u, \"config\": \"0x%" PRIx64 "\"", info->type, info->config[0]);
	for (int word = 1; word < WHO_INFO_CONFIGS; word++) {
		if (who_info__shows_config(info, word))
			fprintf(out, ", \"config%d\": \"0x%" PRIx64 "\"", word, info->config[word]);
	}
	who_json__print_string(out, "probe", who_info__probe_kind(info));
	who_json__print_string(out, "file", file);
	if (info->bpf_prog_id)
		fprintf(out, ", \"bpf_prog_id\": %u", info->bpf_prog_id);
	free(file);
}

void who_line__print_json(const struct who_line *line, FILE *out)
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
	const struct who_process *process = line->process;
	const struct hold *hold = line->row->holds;
	const struct who_info *info = &hold->event->info;

	fprintf(out, "\"held_by\": \"%s\"", held_by[hold->holder->kind]);
	if (process->pid > 0)
		fprintf(out, ", \"pid\": %d", process->pid);
	who_json__print_string(out, "comm", process->comm);
	who_json__print_string(out, "command", process->command);
	if (process->uid != (uid_t)-1)
		fprintf(out, ", \"uid\": %u", process->uid);
	who_json__print_string(out, "holder_cgroup", process->cgroup);
	who_json__print_string(out, "kernel_user", hold__kernel_user(hold));
	if (line->per_fd && hold->holder->fd >= 0)
		fprintf(out, ", \"fd\": %d", hold->holder->fd);
	if (line->per_fd && info->id)
		fprintf(out, ", \"id\": %" PRIu64, info->id);
	if (info->detail != WHO_DETAIL__NONE) {
		who_json__print_string(out, "pmu", hold->pmu_name);
		who_json__print_string(out, "event", line->name);
	}
	fprintf(out, ", \"count\": %zu", line->row->depth);
	if (info->detail == WHO_DETAIL__FULL)
		print_place(line, out);
	if (info->detail != WHO_DETAIL__NONE)
		print_audit(line, out);
}
