// SPDX-License-Identifier: GPL-2.0
/* Say why 'perf stat' has no count for an event, without spoiling CSV or JSON output. */
#include "stat-reason.h"

#include <stdlib.h>
#include <string.h>
#include <internal/xyarray.h>
#include <perf/evsel.h>

#include "counts.h"
#include "debug.h"
#include "evlist-starved.h"
#include "evlist.h"
#include "evsel-reason.h"
#include "evsel.h"
#include "proc-text.h"
#include "stat.h"

/* Call this once all events have been tried on all CPUs, so that all holders are there. */
void perf_stat__explain_open_error(struct evsel *evsel)
{
	const struct evsel *leader = evsel__leader(evsel);

	if (leader == evsel || !leader->blocked) {
		evsel__explain_open_error(evsel, evsel->open_errno);
	} else if (!evsel->reason && leader->reason) {
		if (evsel->core.fd)
			perf_evsel__close_fd(&evsel->core);
		evsel->blocked = true;
		evsel->reason = strdup(leader->reason);
	}
}

struct evsel *perf_stat__first_unexplained(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->reason)
			return evsel;
	}
	return NULL;
}

static bool lacks_running_time(const struct evsel *evsel)
{
	struct xyarray *values = evsel->counts ? evsel->counts->values : NULL;
	bool ran = false;

	for (int cpu = 0; values && cpu < xyarray__max_x(values); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(values); thread++) {
			const bool ran_here = perf_counts(evsel->counts, cpu, thread)->run;

			if (!ran_here && !evsel->opened_on_task)
				return true;
			ran |= ran_here;
		}
	}
	return !ran;
}

/* Call this after the last read, with the events still open. */
void perf_stat__explain_zero_counts(struct evlist *evlist)
{
	const struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->supported && lacks_running_time(evsel)) {
			evlist__explain_starvation(evlist);
			return;
		}
	}
}

/* A quote could start a field, and swallow the lines that follow. */
static void print_as_comments(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (c == text || c[-1] == '\n')
			fputs("# ", stderr);
		fputc(*c == '"' ? '\'' : *c, stderr);
	}
}

static void print_as_objects(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->reason || evsel->reason_shown)
			continue;
		evsel->reason_shown = true;
		fputs("{\"event\" : ", stderr);
		fputs_json_string(evsel__name(evsel), stderr);
		fputs(", \"reason\" : ", stderr);
		fputs_json_string(evsel->reason, stderr);
		fputs("}\n", stderr);
	}
}

/* Print the reasons that no JSON row has carried. They go to stderr, as the counts may. */
void perf_stat__print_reasons(const struct perf_stat_config *config, struct evlist *evlist)
{
	const bool among_counts = config->output == stderr;
	char *text;

	if (quiet)
		return;
	if (among_counts && config->json_output) {
		print_as_objects(evlist);
		return;
	}

	text = evlist__take_reasons(evlist, "Not counted:");
	if (text && among_counts && config->csv_output)
		print_as_comments(text);
	else if (text)
		fputs(text, stderr);
	free(text);
}
