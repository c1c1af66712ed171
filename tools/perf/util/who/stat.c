// SPDX-License-Identifier: GPL-2.0
/* Say why 'perf stat' has no count or only an estimate, without spoiling CSV or JSON output. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <perf/evsel.h>

#include "counts.h"
#include "data-convert.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "json.h"
#include "monitor.h"
#include "pmu.h"
#include "stat.h"
#include "tool_pmu.h"
#include "who.h"

static struct who_report *report_of(struct perf_stat_config *config)
{
	config->who_report = config->who_report ?: who_report__new();
	if (config->who_report)
		config->who_report->counts = true;
	return config->who_report;
}

static bool is_explained(const struct perf_stat_config *config, const struct evsel *evsel)
{
	char *reason = who_report__reason(config->who_report, evsel);
	const bool explained = reason;

	free(reason);
	return explained;
}

void who_stat__open_strerror(struct evsel *evsel, struct target *target, int err, char *msg,
			     size_t size)
{
	if (evsel->typed.by_user)
		str_error_r(err, msg, size);
	else
		who__open_strerror(evsel, target, err, msg, size);
}

struct evsel *who_stat__explain_refusals(struct perf_stat_config *config, struct evlist *evlist)
{
	struct evsel *evsel, *unexplained = NULL;
	bool any_new = false, any_open = false;

	/* An event that has failed is not tried again in later runs. */
	evlist__for_each_entry(evlist, evsel) {
		any_new |= !evsel->supported && evsel->core.fd && !is_explained(config, evsel);
		any_open |= evsel->supported && !evsel__is_tool(evsel);
	}
	/* perf's own choice of events is expected to have some that the machine lacks. */
	if (any_new && report_of(config))
		who_report__add_refusals(config->who_report, evlist, /*only_typed=*/any_open);

	evlist__for_each_entry(evlist, evsel) {
		/* What it did open on other CPUs would only be in somebody's way. */
		if (who__is_blocked(evsel) && evsel->core.fd)
			perf_evsel__close_fd(&evsel->core);
		if (!unexplained && !evsel->supported && !is_explained(config, evsel))
			unexplained = evsel;
	}
	return unexplained;
}

enum gap {
	GAP__NONE,
	GAP__SOME_THREADS,	/* a thread waited in vain, but the task as a whole ran */
	GAP__TOTAL,		/* on some CPU, or for the whole task */
};

/* From the counts alone. What is turned away gathers enabled time, unless it is pinned. */
static enum gap find_gap(const struct evsel *evsel)
{
	struct xyarray *values = evsel->counts ? evsel->counts->values : NULL;
	const bool pinned = evsel__leader(evsel)->core.attr.pinned;
	bool ran = false, waited = false;

	for (int cpu = 0; values && cpu < xyarray__max_x(values); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(values); thread++) {
			const struct perf_counts_values *counts =
				perf_counts(evsel->counts, cpu, thread);

			ran |= counts->run != 0;
			waited |= !counts->run && (counts->ena || pinned);
		}
	}
	if (!waited)
		return GAP__NONE;
	return ran && evsel->opened_on_task ? GAP__SOME_THREADS : GAP__TOTAL;
}

static void sum_up(struct perf_stat_config *config, struct evlist *evlist)
{
	struct who_report *report = report_of(config), *run;
	enum gap widest = GAP__NONE;
	const struct evsel *evsel;

	if (!report)
		return;
	evlist__for_each_entry(evlist, evsel) {
		const enum gap gap = evsel->supported ? find_gap(evsel) : GAP__NONE;

		report->has_unexplained |= gap == GAP__SOME_THREADS;
		widest = max(widest, gap);
	}
	run = who_monitor__sum_up(config->who_monitor, widest == GAP__TOTAL);
	if (!run)
		return;
	list_splice_tail_init(&run->findings, &report->findings);
	report->has_starved |= run->has_starved;
	report->has_unexplained |= run->has_unexplained;
	who_report__delete(run);
}

void who_stat__explain_counts(struct perf_stat_config *config, struct evlist *evlist, bool last)
{
	struct who_monitor *monitor = config->who_monitor;

	if (!monitor)
		return;
	if (!last) {
		who_monitor__look(monitor, &monitor->counted, WHO_SOURCE__COUNTS, /*afresh=*/false);
		return;
	}
	who_report__delete(monitor->counted.report);
	monitor->counted.report = NULL;
	sum_up(config, evlist);
}

bool who_stat__wants_watchdog_hint(const struct perf_stat_config *config)
{
	const struct who_report *report = config->who_report;

	return !report || (report->has_unexplained && !report->has_starved);
}

/* An object can be for a CPU or thread that had all its time. */
static bool applies(const struct who_finding *finding, const struct evsel *evsel,
		    struct who_times times)
{
	return !finding->silent && intlist__has_entry(finding->evsels, evsel->core.idx) &&
	       (finding->cause > WHO_CAUSE__THROTTLED || !times.running ||
		evsel->counts->scaled == -1 ||
		(times.enabled - times.running) * WHO_TOLERANCE > times.enabled);
}

static bool print_diagnosis(FILE *output, struct who_report *report, const struct evsel *evsel,
			    struct who_times times)
{
	const struct who_finding *finding, *first = NULL;
	const char *separator = "";
	char *reason;

	if (!report)
		return false;
	who_report__for_each(report, finding)
		first = first ?: applies(finding, evsel, times) ? finding : NULL;
	reason = first ? who_report__reason(report, evsel) : NULL;
	if (!reason)
		return false;

	fputs(", \"reason\" : ", output);
	output_json_string(output, reason);
	fprintf(output, ", \"cause\" : \"%s\"", who_cause__name(first->cause));
	free(reason);
	intlist__add(report->in_json, evsel->core.idx);
	if (first->cause == WHO_CAUSE__NONE || first->cause >= WHO_CAUSE__THROTTLED)
		return true;

	fprintf(output, ", \"share\" : %d, \"holders\" : [",
		times.running ? who_times__percent(times) : 0);
	who_report__for_each(report, finding) {
		for (size_t i = 0; i < finding->nr_named && applies(finding, evsel, times); i++) {
			fputs(separator, output);
			who_named__print_json(&finding->named[i], WHO_JSON_STAT_COLON, output);
			separator = ", ";
		}
	}
	fputc(']', output);
	return true;
}

void who_stat__print_reason(const struct perf_stat_config *config, const struct evsel *evsel,
			    u64 run, u64 ena)
{
	const struct who_times times = { max(ena, run), run };

	if (!print_diagnosis(config->output, config->who_report, evsel, times) &&
	    config->who_monitor)
		print_diagnosis(config->output, config->who_monitor->counted.report, evsel, times);
}

/* A quote could start a field, and swallow the lines that follow. */
static void print_as_comments(const char *text, FILE *output)
{
	for (const char *c = text; *c; c++) {
		if (c == text || c[-1] == '\n')
			fputs("# ", output);
		fputc(*c == '"' ? '\'' : *c, output);
	}
}

/* For an event that has no count, and so no object. */
static void print_as_objects(const struct perf_stat_config *config, const struct who_report *report)
{
	const struct who_finding *finding;
	struct int_node *node;

	who_report__for_each(report, finding) {
		if (finding->share.known || finding->cause >= WHO_CAUSE__THROTTLED)
			continue;
		intlist__for_each_entry(node, finding->evsels) {
			if (intlist__has_entry(report->in_json, node->i))
				continue;
			fputs("{\"event\" : ", config->output);
			output_json_string(config->output, evsel__name(node->priv));
			who_stat__print_reason(config, node->priv, /*run=*/0, /*ena=*/0);
			fputs("}\n", config->output);
		}
	}
}

/* As with --log-fd 2, -o /dev/stderr, or 2>&1 beside --log-fd 1. */
static bool counts_go_to_stderr(const struct perf_stat_config *config)
{
	struct stat output, error;

	return config->output == stderr ||
	       (!fstat(fileno(config->output), &output) && !fstat(STDERR_FILENO, &error) &&
		output.st_dev == error.st_dev && output.st_ino == error.st_ino);
}

static void print_findings(const struct perf_stat_config *config, const struct who_report *report)
{
	const bool among_counts = counts_go_to_stderr(config);
	const bool in_csv = among_counts && config->csv_output;
	char *text;

	if (among_counts && config->json_output) {
		print_as_objects(config, report);
		return;
	}

	/* A column of the CSV has the share. */
	text = who_report__text(report, /*with_shares=*/!in_csv);
	if (text && in_csv)
		print_as_comments(text, config->output);
	else if (text)
		fputs(text, among_counts ? config->output : stderr);
	if (text)
		fflush(config->output);
	free(text);
}

static void say(struct who_monitor *monitor, const struct who_report *report)
{
	print_findings(monitor->data, report);
}

void who_stat__start(struct perf_stat_config *config, struct evlist *evlist)
{
	if (config->who_monitor) {
		who_monitor__restart(config->who_monitor);
		return;
	}
	config->who_monitor = config->null_run ? NULL : who_monitor__new(evlist, /*counts=*/true);
	/* Among JSON, the counts' own objects carry it. */
	if (config->who_monitor && !(config->json_output && counts_go_to_stderr(config))) {
		config->who_monitor->say = say;
		config->who_monitor->data = config;
	}
}

void who_stat__print_report(struct perf_stat_config *config, bool last)
{
	struct who_monitor *monitor = config->who_monitor;

	if (!last) {
		if (monitor)
			who_monitor__tell(monitor, monitor->counted.report, /*last=*/false);
		return;
	}
	if (config->who_report && !list_empty(&config->who_report->findings) && !quiet)
		print_findings(config, config->who_report);
	who_report__delete(config->who_report);
	config->who_report = NULL;
	who_monitor__delete(monitor);
	config->who_monitor = NULL;
}
