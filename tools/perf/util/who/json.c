// SPDX-License-Identifier: GPL-2.0
/* Findings as JSON; see Documentation/perf-stat.txt. */
#include "json.h"

#include "data-convert.h"
#include "evsel.h"
#include "intlist.h"

/* After a comma, unless @value is NULL. */
void who_json__print_string(FILE *out, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(out, ", \"%s\": ", key);
	output_json_string(out, value);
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
		fprintf(out, ", \"%s\"%s", named->pid == WHO_PID__NONE ? "kernel_user" : "comm",
			colon);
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
