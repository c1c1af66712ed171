// SPDX-License-Identifier: GPL-2.0
/* Merge the diagnoses that agree, and keep their words until it is time to print them. */
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "evsel.h"
#include "intlist.h"
#include "strbuf.h"
#include "text.h"

/* Takes over the culprits of @diagnosis. NULL if there is nothing to say, or no memory. */
struct who_case *who_case__new(struct who_diagnosis diagnosis, const struct who_resources *pmu)
{
	struct who_case *item = diagnosis.shortage.cause ? malloc(sizeof(*item)) : NULL;

	if (!item) {
		who_selection__exit(&diagnosis.culprits);
		return NULL;
	}
	*item = (struct who_case) {
		.diagnosis = diagnosis, .pmu = *pmu, .evsels = intlist__new(NULL),
	};
	if (item->evsels)
		return item;
	who_case__delete(item);
	return NULL;
}

void who_case__delete(struct who_case *item)
{
	who_selection__exit(&item->diagnosis.culprits);
	perf_cpu_map__put(item->cpus);
	intlist__delete(item->evsels);
	free(item);
}

static void add_evsel(struct intlist *evsels, struct evsel *evsel)
{
	struct int_node *node = evsels ? intlist__findnew(evsels, evsel->core.idx) : NULL;

	if (node)
		node->priv = evsel;
}

void who_case__add_evsel(struct who_case *item, struct evsel *evsel)
{
	add_evsel(item->evsels, evsel);
}

/* Whether the two differ at most in their culprits, CPUs and evsels. */
bool who_case__has_same_cause(const struct who_case *a, const struct who_case *b)
{
	const struct who_shortage *x = &a->diagnosis.shortage, *y = &b->diagnosis.shortage;

	return a->pmu.type == b->pmu.type && x->cause == y->cause && x->usable == y->usable &&
	       x->needed == y->needed && (!x->needed || x->counters == y->counters) &&
	       x->pair == y->pair && x->precise == y->precise && x->reg.name == y->reg.name &&
	       a->diagnosis.undescribed == b->diagnosis.undescribed &&
	       a->diagnosis.remedy == b->diagnosis.remedy;
}

static bool says_the_same(const struct who_case *a, const struct who_case *b)
{
	return who_case__has_same_cause(a, b) && a->partial == b->partial &&
	       perf_cpu_map__equal(a->cpus, b->cpus) &&
	       a->diagnosis.unseen_watchdog == b->diagnosis.unseen_watchdog &&
	       who_selection__equal(&a->diagnosis.culprits, &b->diagnosis.culprits);
}

/* This looks at nothing yet. Returns 0 or -ENOMEM. */
int who_inquiry__init(struct who_inquiry *inquiry)
{
	inquiry->collected = false;
	INIT_LIST_HEAD(&inquiry->cases);
	return who_view__init(&inquiry->view, procfs__mountpoint());
}

const struct who_snapshot *who_inquiry__collect(struct who_inquiry *inquiry)
{
	if (!inquiry->collected)
		who_view__collect(&inquiry->view, who_listing_path());
	inquiry->collected = true;
	return &inquiry->view.snapshot;
}

/* Takes over @item, which may be NULL. */
void who_inquiry__file(struct who_inquiry *inquiry, struct who_case *item)
{
	struct who_case *other;
	struct int_node *node;

	if (!item)
		return;
	who_selection__sort(&item->diagnosis.culprits);
	list_for_each_entry(other, &inquiry->cases, node) {
		if (!says_the_same(item, other))
			continue;
		intlist__for_each_entry(node, item->evsels)
			who_case__add_evsel(other, node->priv);
		who_case__delete(item);
		return;
	}
	list_add_tail(&item->node, &inquiry->cases);
}

/* Takes over its arguments. */
static void add_finding(struct who_report *report, struct intlist *evsels,
			struct perf_cpu_map *cpus, char *text)
{
	struct who_finding *finding = text && evsels ? malloc(sizeof(*finding)) : NULL;

	if (finding) {
		*finding = (struct who_finding) { .evsels = evsels, .cpus = cpus, .text = text };
		list_add_tail(&finding->node, &report->findings);
		return;
	}
	intlist__delete(evsels);
	perf_cpu_map__put(cpus);
	free(text);
}

/* Find the holders, and put each case into @report in fewer than @max_len characters. */
void who_inquiry__close(struct who_inquiry *inquiry, struct who_report *report, size_t max_len)
{
	struct who_case *item, *tmp;

	list_for_each_entry_safe(item, tmp, &inquiry->cases, node) {
		who_view__find_holders(&inquiry->view, &item->diagnosis.culprits);
		who_case__debug(item, &inquiry->view.snapshot);
		add_finding(report, item->evsels,
			    item->partial ? perf_cpu_map__get(item->cpus) : NULL,
			    who_case__describe(item, &inquiry->view, max_len));
		report->has_starved |= item->diagnosis.shortage.cause >= WHO_CAUSE__TURNED_AWAY;
		item->evsels = NULL;
		who_case__delete(item);
	}
	who_view__exit(&inquiry->view);
}

struct who_report *who_report__new(void)
{
	struct who_report *report = zalloc(sizeof(*report));

	if (!report)
		return NULL;
	INIT_LIST_HEAD(&report->findings);
	report->told = intlist__new(NULL);
	if (!report->told)
		zfree(&report);
	return report;
}

void who_report__delete(struct who_report *report)
{
	struct who_finding *finding, *tmp;

	if (!report)
		return;
	list_for_each_entry_safe(finding, tmp, &report->findings, node) {
		intlist__delete(finding->evsels);
		perf_cpu_map__put(finding->cpus);
		free(finding->text);
		free(finding);
	}
	intlist__delete(report->told);
	free(report);
}

/* For what the architecture has to say about a refusal. Takes over @text, which may be NULL. */
void who_report__add_text(struct who_report *report, struct evsel *evsel, char *text)
{
	struct intlist *evsels = text ? intlist__new(NULL) : NULL;

	add_evsel(evsels, evsel);
	add_finding(report, evsels, /*cpus=*/NULL, text);
}

/* All that @report says about @evsel, or NULL. The caller frees it. */
char *who_report__reason(const struct who_report *report, const struct evsel *evsel)
{
	const struct who_finding *finding;
	struct strbuf sb = STRBUF_INIT;

	list_for_each_entry(finding, &report->findings, node) {
		if (intlist__has_entry(finding->evsels, evsel->core.idx))
			strbuf_addf(&sb, "%s%s", sb.len ? "\n" : "", finding->text);
	}
	return strbuf_detach(&sb, NULL);
}

/* Each finding, under @heading and the names of its events. NULL if there is none. */
char *who_report__text(const struct who_report *report, const char *heading)
{
	const struct who_finding *finding;
	struct strbuf sb = STRBUF_INIT;

	list_for_each_entry(finding, &report->findings, node) {
		if (!intlist__has_entry(report->told, intlist__first(finding->evsels)->i))
			who_finding__describe(finding, heading, &sb);
	}
	return strbuf_detach(&sb, NULL);
}
