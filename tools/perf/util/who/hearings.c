// SPDX-License-Identifier: GPL-2.0
/* Explain the evsels that the kernel refused for what they are, and not because of others. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "command.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "report.h"
#include "request.h"
#include "strbuf.h"
#include "who.h"

/* More kinds of failure than this in one command are not worth remembering. */
#define MAX_PRECEDENTS	8

struct precedent {
	struct who_request request;
	int err;
	struct who_verdict verdict;
};

struct court {
	struct who_report *report;
	struct precedent precedents[MAX_PRECEDENTS];
	int nr;
	/* One command mends all the events. */
	struct who_command *command;
	struct intlist *mended;
};

static bool is_same_request(struct who_request a, struct who_request b, bool but_for_the_event)
{
	for (int word = 0; but_for_the_event && word < WHO_INFO_CONFIGS; word++)
		*who_attr__config(&a.attr, word) = *who_attr__config(&b.attr, word);
	/* The boxes of an uncore device are PMUs of their own. */
	if (but_for_the_event && a.pmu && b.pmu && a.pmu->is_uncore &&
	    perf_pmu__name_no_suffix_match(a.pmu, b.pmu->name))
		a.attr.type = b.attr.type;
	return !memcmp(&a.attr, &b.attr, sizeof(a.attr)) && a.pid == b.pid &&
	       a.group_fd == b.group_fd && (but_for_the_event || a.cpu == b.cpu);
}

static void judge(struct court *court, const struct who_request *request, int err,
		  struct who_verdict *verdict)
{
	for (const struct precedent *old = court->precedents; old < court->precedents + court->nr;
	     old++) {
		if (old->err != err || !is_same_request(old->request, *request, true))
			continue;
		*verdict = old->verdict;
		if (is_same_request(old->request, *request, false) ||
		    who_request__confirm(request, verdict))
			return;
	}
	who_request__judge(request, verdict);
	if (court->nr < MAX_PRECEDENTS)
		court->precedents[court->nr++] = (struct precedent) { *request, err, *verdict };
}

/* evsel__open_strerror() has exact words for the others. */
static bool is_for_trials(const struct evsel *evsel)
{
	const int err = evsel->open_errno;

	if (evsel__is_retire_lat(evsel) ||
	    (evsel->pmu && perf_pmu__kind(evsel->pmu) != PERF_PMU_KIND_PE))
		return false;
	return err && err != EMFILE && err != ENFILE && err != ENOMEM && err != ENODATA;
}

static void file_text(struct who_report *report, struct evsel *evsel, char *text)
{
	struct who_finding *finding;

	who_report__for_each(report, finding) {
		if (text && finding->cause == WHO_CAUSE__NONE && !strcmp(finding->text, text)) {
			who_finding__add_evsel(finding, evsel);
			free(text);
			return;
		}
	}
	who_report__add_text(report, WHO_CAUSE__NONE, evsel, text);
}

/* Returns the text, or NULL if there is nothing to say. */
static char *hear(struct court *court, struct evsel *evsel)
{
	const struct who_request request = who_request__of(evsel);
	struct strbuf sb = STRBUF_INIT;
	struct who_verdict verdict;
	char known[512];

	if (arch_evsel__open_strerror(evsel, evsel->open_errno, known, sizeof(known)))
		return strdup(known);

	pr_debug("who: trials for %s\n", evsel__name(evsel));
	judge(court, &request, evsel->open_errno, &verdict);
	who_verdict__describe(&verdict, &request, evsel->open_errno, &sb);
	/* perf adds it to follow the tasks, and the user cannot edit it. */
	if (!(evsel__is_dummy_event(evsel) && !evsel->typed.by_user &&
	      !intlist__empty(court->mended)) &&
	    who_verdict__mend(&verdict, &request, evsel, court->command))
		intlist__add(court->mended, evsel->core.idx);
	return strbuf_detach(&sb, NULL);
}

static void add_command(struct court *court)
{
	char *command = who_command__finish(court->command);
	struct who_finding *finding;

	who_report__for_each(court->report, finding) {
		if (command && finding->cause == WHO_CAUSE__NONE && !finding->advice &&
		    intlist__has_entry(court->mended, intlist__first(finding->evsels)->i) &&
		    asprintf(&finding->advice, "\nTry: %s", command) < 0)
			finding->advice = NULL;
	}
	free(command);
}

/* Explain the @nr @evsels, which have failed to open. The rest of their groups must be open. */
void who_report__add_verdicts(struct who_report *report, struct evsel **evsels, size_t nr)
{
	struct court *court = nr ? calloc(1, sizeof(*court)) : NULL;

	if (!court)
		return;
	court->report = report;
	court->command = who_command__new();
	court->mended = intlist__new(NULL);

	for (size_t i = 0; court->mended && i < nr; i++) {
		struct evsel *evsel = evsels[i], *leader = evsel__leader(evsel);
		struct who_finding *finding;

		if (leader == evsel || leader->supported) {
			file_text(report, evsel, is_for_trials(evsel) ? hear(court, evsel) : NULL);
			continue;
		}
		/* It was not even tried. */
		who_report__for_each(report, finding) {
			if (intlist__has_entry(finding->evsels, leader->core.idx))
				who_finding__add_evsel(finding, evsel);
		}
	}
	add_command(court);
	intlist__delete(court->mended);
	free(court);
}

bool who__has_plain_cycles(struct evsel *evsel)
{
	struct who_request request = who_request__of(evsel);

	request.attr.precise_ip = 0;
	return who_request__try(&request) != evsel->open_errno;
}
