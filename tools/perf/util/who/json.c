// SPDX-License-Identifier: GPL-2.0
/* Rows and findings as JSON; see Documentation/perf-who.txt. */
#include "json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <linux/bitops.h>

#include "data-convert.h"
#include "evsel.h"
#include "intlist.h"
#include "probes.h"
#include "table.h"

/* After a comma, unless @value is NULL. */
void who_json__print_string(FILE *out, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(out, ", \"%s\": ", key);
	output_json_string(out, value);
}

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

static const char *const cause_names[] = {
	[WHO_CAUSE__NONE]		= "refused",
	[WHO_CAUSE__BUSY]		= "busy",
	[WHO_CAUSE__SCOPE]		= "busy",
	[WHO_CAUSE__SAME_CPU]		= "busy",
	[WHO_CAUSE__SAME_TASK]		= "busy",
	[WHO_CAUSE__CLASS]		= "busy",
	[WHO_CAUSE__SLOTS]		= "slots",
	[WHO_CAUSE__TURNED_AWAY]	= "turned-away",
	[WHO_CAUSE__COUNTERS]		= "counters",
	[WHO_CAUSE__REGISTER]		= "register",
	[WHO_CAUSE__EXCLUSIVE]		= "exclusive",
	[WHO_CAUSE__NOT_ALONE]		= "exclusive",
	[WHO_CAUSE__BEHIND]		= "turned-away",
	[WHO_CAUSE__STUCK]		= "turned-away",
	[WHO_CAUSE__NO_AUX_BUFFER]	= "no-aux-buffer",
	[WHO_CAUSE__TAKES_TURNS]	= "multiplexed",
	[WHO_CAUSE__OWN_LIST]		= "own-events",
	[WHO_CAUSE__THROTTLED]		= "throttled",
	[WHO_CAUSE__CPU_OFFLINE]	= "cpu-offline",
	[WHO_CAUSE__EXEC]		= "exec",
	[WHO_CAUSE__CGROUP_REMOVED]	= "cgroup-removed",
	[WHO_CAUSE__PMU_REMOVED]	= "pmu-removed",
	[WHO_CAUSE__STOPPED]		= "stopped",
};

const char *who_cause__name(enum who_cause cause)
{
	return cause_names[cause];
}

void who_named__print_json(const struct who_named *named, const char *colon, FILE *out)
{
	fprintf(out, "{\"events\"%s%zu", colon, named->events);
	if (named->pid > 0)
		fprintf(out, ", \"pid\"%s%d", colon, named->pid);
	if (named->name[0]) {
		fprintf(out, ", \"%s\"%s", named->pid == WHO_PID__NONE ? "kernel_user" : "comm", colon);
		output_json_string(out, named->name);
	}
	if (named->pinned)
		fprintf(out, ", \"pinned\"%strue", colon);
	if (named->possible)
		fprintf(out, ", \"possible\"%strue", colon);
	if (named->earlier)
		fprintf(out, ", \"earlier\"%strue", colon);
	fputc('}', out);
}

/* The keys, without the braces. */
void who_finding__print_json(const struct who_finding *finding, FILE *out)
{
	const char *separator = "\"events\": [";
	struct int_node *node;

	intlist__for_each_entry(node, finding->evsels) {
		fputs(separator, out);
		output_json_string(out, evsel__name(node->priv));
		separator = ", ";
	}
	fputc(']', out);
	who_json__print_string(out, "cause", who_cause__name(finding->cause));
	if (finding->share.known)
		fprintf(out, ", \"share\": %d", finding->share.lowest);
	who_json__print_string(out, "reason", finding->text);
	fputs(", \"holders\": [", out);
	for (size_t i = 0; i < finding->nr_named; i++) {
		fputs(i ? ", " : "", out);
		who_named__print_json(&finding->named[i], WHO_JSON_COLON, out);
	}
	fputc(']', out);
}
