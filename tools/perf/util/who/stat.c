// SPDX-License-Identifier: GPL-2.0
/* Say why 'perf stat' has no count for an event, without spoiling CSV or JSON output. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <perf/evsel.h>

#include "counts.h"
#include "data-convert.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "report.h"
#include "stat.h"
#include "who.h"

static struct who_report *report_of(struct perf_stat_config *config)
{
	config->who_report = config->who_report ?: who_report__new();
	return config->who_report;
}

static bool is_explained(const struct perf_stat_config *config, const struct evsel *evsel)
{
	char *reason = config->who_report ? who_report__reason(config->who_report, evsel) : NULL;
	const bool explained = reason;

	free(reason);
	return explained;
}

struct evsel *who_stat__explain_refusals(struct perf_stat_config *config, struct evlist *evlist)
{
	struct evsel *evsel, *unexplained = NULL;
	bool any_new = false;

	/* An event that has failed is not tried again in later runs. */
	evlist__for_each_entry(evlist, evsel)
		any_new |= !evsel->supported && evsel->core.fd && !is_explained(config, evsel);
	if (any_new && report_of(config))
		who_report__add_refusals(config->who_report, evlist);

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

void who_stat__explain_zero_counts(struct perf_stat_config *config, struct evlist *evlist)
{
	enum gap widest = GAP__NONE;
	const struct evsel *evsel;

	if (!report_of(config))
		return;
	evlist__for_each_entry(evlist, evsel) {
		const enum gap gap = evsel->supported ? find_gap(evsel) : GAP__NONE;

		config->who_report->has_unexplained |= gap == GAP__SOME_THREADS;
		widest = max(widest, gap);
	}
	if (widest == GAP__TOTAL)
		who_report__add_losses(config->who_report, evlist);
}

bool who_stat__wants_watchdog_hint(const struct perf_stat_config *config)
{
	const struct who_report *report = config->who_report;

	return !report || (report->has_unexplained && !report->has_starved);
}

void who_stat__print_reason(const struct perf_stat_config *config, const struct evsel *evsel)
{
	char *reason = config->who_report ? who_report__reason(config->who_report, evsel) : NULL;

	if (!reason)
		return;
	fputs(", \"reason\" : ", config->output);
	output_json_string(config->output, reason);
	intlist__add(config->who_report->told, evsel->core.idx);
	free(reason);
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

static void print_as_objects(const struct perf_stat_config *config)
{
	const struct who_finding *finding;
	struct int_node *node;

	list_for_each_entry(finding, &config->who_report->findings, node) {
		intlist__for_each_entry(node, finding->evsels) {
			if (intlist__has_entry(config->who_report->told, node->i))
				continue;
			fputs("{\"event\" : ", config->output);
			output_json_string(config->output, evsel__name(node->priv));
			who_stat__print_reason(config, node->priv);
			fputs("}\n", config->output);
		}
	}
}

/* As with --log-fd 2, -o /dev/stderr, or 2>&1 beside --log-fd 1. */
static bool counts_go_to_stderr(const struct perf_stat_config *config)
{
	struct stat output, error;

	return !fstat(fileno(config->output), &output) && !fstat(STDERR_FILENO, &error) &&
	       output.st_dev == error.st_dev && output.st_ino == error.st_ino;
}

static void print_findings(const struct perf_stat_config *config)
{
	const bool among_counts = counts_go_to_stderr(config);
	char *text;

	if (among_counts && config->json_output) {
		print_as_objects(config);
		return;
	}

	text = who_report__text(config->who_report, "Not counted");
	if (text && among_counts && config->csv_output)
		print_as_comments(text, config->output);
	else if (text)
		fputs(text, among_counts ? config->output : stderr);
	free(text);
}

void who_stat__print_report(struct perf_stat_config *config)
{
	if (config->who_report && !list_empty(&config->who_report->findings) && !quiet)
		print_findings(config);
	who_report__delete(config->who_report);
	config->who_report = NULL;
}
