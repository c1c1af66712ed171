// SPDX-License-Identifier: GPL-2.0
/* Merge the diagnoses that agree, and keep their words until it is time to print them. */
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "evlist.h"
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
	free(item->remedies.pinned);
	free(item->remedies.split);
	free(item->remedies.stand_in);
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

void who_case__add_group(struct who_case *item, struct evsel *leader)
{
	struct evsel *member;

	for_each_group_evsel(member, leader) {
		if (member->supported)
			add_evsel(item->evsels, member);
	}
}

/* Take the evsels of @item, and free it. */
void who_case__absorb(struct who_case *into, struct who_case *item)
{
	struct int_node *node;

	intlist__for_each_entry(node, item->evsels)
		add_evsel(into->evsels, node->priv);
	into->share.lowest = min(into->share.lowest, item->share.lowest);
	into->share.highest = max(into->share.highest, item->share.highest);
	who_case__delete(item);
}

/* Whether the two differ at most in their culprits, CPUs and evsels. */
bool who_case__has_same_cause(const struct who_case *a, const struct who_case *b)
{
	const struct who_shortage *x = &a->diagnosis.shortage, *y = &b->diagnosis.shortage;

	return a->pmu.type == b->pmu.type && x->cause == y->cause && x->usable == y->usable &&
	       x->needed == y->needed && (!x->needed || x->counters == y->counters) &&
	       x->pair == y->pair && x->precise == y->precise && x->reg.name == y->reg.name &&
	       a->share.known == b->share.known &&
	       a->diagnosis.undescribed == b->diagnosis.undescribed &&
	       a->diagnosis.remedy == b->diagnosis.remedy;
}

static bool says_the_same(const struct who_case *a, const struct who_case *b)
{
	return who_case__has_same_cause(a, b) && a->partial == b->partial &&
	       a->silent == b->silent &&
	       a->room.events == b->room.events && perf_cpu_map__equal(a->cpus, b->cpus) &&
	       a->diagnosis.unseen_watchdog == b->diagnosis.unseen_watchdog &&
	       who_selection__equal(&a->diagnosis.culprits, &b->diagnosis.culprits);
}

/* This looks at nothing yet. Returns 0 or -ENOMEM. */
int who_inquiry__init(struct who_inquiry *inquiry)
{
	*inquiry = (struct who_inquiry) {};
	INIT_LIST_HEAD(&inquiry->cases);
	return who_view__init(&inquiry->view, procfs__mountpoint());
}

const struct who_snapshot *who_inquiry__collect(struct who_inquiry *inquiry)
{
	if (!inquiry->collected)
		who_view__collect(&inquiry->view, who_listing_path(), &inquiry->query);
	inquiry->collected = true;
	return &inquiry->view.snapshot;
}

/* Takes over @item, which may be NULL. Returns whether it is new, and so still exists. */
bool who_inquiry__file(struct who_inquiry *inquiry, struct who_case *item)
{
	struct who_case *other;

	if (!item)
		return false;
	who_selection__sort(&item->diagnosis.culprits);
	list_for_each_entry(other, &inquiry->cases, node) {
		if (!says_the_same(item, other))
			continue;
		who_case__absorb(other, item);
		return false;
	}
	list_add_tail(&item->node, &inquiry->cases);
	return true;
}

/* It must be in no list. */
void who_finding__delete(struct who_finding *finding)
{
	if (!finding)
		return;
	intlist__delete(finding->evsels);
	perf_cpu_map__put(finding->cpus);
	free(finding->text);
	free(finding->advice);
	free(finding->named);
	free(finding);
}

void who_finding__add_evsel(struct who_finding *finding, struct evsel *evsel)
{
	if (finding)
		add_evsel(finding->evsels, evsel);
}

bool who_finding__add_named(struct who_finding *finding, const struct who_named *named)
{
	struct who_named *grown =
		reallocarray(finding->named, finding->nr_named + 1, sizeof(*named));

	if (!grown)
		return false;
	finding->named = grown;
	finding->named[finding->nr_named++] = *named;
	return true;
}

/* Without the advice, which may not hold later. NULL without memory. */
struct who_finding *who_finding__copy(const struct who_finding *finding)
{
	struct who_finding *copy = memdup(finding, sizeof(*finding));
	struct int_node *node;

	if (!copy)
		return NULL;
	copy->evsels = intlist__new(NULL);
	copy->cpus = perf_cpu_map__get(finding->cpus);
	copy->text = strdup(finding->text);
	copy->advice = NULL;
	copy->named = NULL;
	copy->nr_named = 0;
	intlist__for_each_entry(node, finding->evsels)
		add_evsel(copy->evsels, node->priv);
	for (size_t i = 0; i < finding->nr_named; i++)
		who_finding__add_named(copy, &finding->named[i]);
	if (copy->evsels && copy->text)
		return copy;
	who_finding__delete(copy);
	return NULL;
}

/* Takes over @finding. Returns it, or NULL if memory ran out while it was made. */
static struct who_finding *add_finding(struct who_report *report, struct who_finding *finding)
{
	if (finding && finding->text && finding->evsels && !intlist__empty(finding->evsels)) {
		list_add_tail(&finding->node, &report->findings);
		return finding;
	}
	who_finding__delete(finding);
	return NULL;
}

static struct who_finding *put_into_words(struct who_case *item, struct who_view *view,
					  size_t max_len)
{
	struct who_finding *finding = malloc(sizeof(*finding));

	if (!finding)
		return NULL;
	*finding = (struct who_finding) {
		.evsels = item->evsels,
		.cpus = item->partial ? perf_cpu_map__get(item->cpus) : NULL,
		.cause = item->diagnosis.shortage.cause,
		.pmu_type = item->pmu.type,
		.share = item->share,
		.silent = item->silent,
	};
	item->evsels = NULL;
	who_view__find_holders(view, &item->diagnosis.culprits);
	who_case__debug(item, &view->snapshot);
	who_case__describe(item, view, max_len, finding);
	return finding;
}

/* Find the holders, and put each case into @report in fewer than @max_len characters. */
void who_inquiry__report(struct who_inquiry *inquiry, struct who_report *report, size_t max_len)
{
	struct who_case *item, *tmp;

	list_for_each_entry_safe(item, tmp, &inquiry->cases, node) {
		add_finding(report, put_into_words(item, &inquiry->view, max_len));
		report->has_starved |=
			item->diagnosis.shortage.cause >= WHO_CAUSE__TURNED_AWAY && !item->silent;
		who_case__delete(item);
	}
	INIT_LIST_HEAD(&inquiry->cases);
}

void who_inquiry__exit(struct who_inquiry *inquiry)
{
	who_query__exit(&inquiry->query);
	who_view__exit(&inquiry->view);
}

void who_inquiry__close(struct who_inquiry *inquiry, struct who_report *report, size_t max_len)
{
	who_inquiry__report(inquiry, report, max_len);
	who_inquiry__exit(inquiry);
}

struct who_report *who_report__new(void)
{
	struct who_report *report = zalloc(sizeof(*report));

	if (!report)
		return NULL;
	INIT_LIST_HEAD(&report->findings);
	report->in_json = intlist__new(NULL);
	if (!report->in_json)
		zfree(&report);
	return report;
}

void who_report__delete(struct who_report *report)
{
	struct who_finding *finding, *tmp;

	if (!report)
		return;
	list_for_each_entry_safe(finding, tmp, &report->findings, node)
		who_finding__delete(finding);
	intlist__delete(report->in_json);
	free(report);
}

/* For what no other event has caused. Takes over @text. Returns NULL if that is. */
struct who_finding *who_report__add_text(struct who_report *report, enum who_cause cause,
					 struct evsel *evsel, char *text)
{
	struct who_finding *finding = text ? malloc(sizeof(*finding)) : NULL;

	if (!finding) {
		free(text);
		return NULL;
	}
	*finding = (struct who_finding) {
		.evsels = intlist__new(NULL),
		.cause = cause,
		.text = text,
	};
	add_evsel(finding->evsels, evsel);
	return add_finding(report, finding);
}

/* All that @report, which may be NULL, says about @evsel; or NULL. The caller frees it. */
char *who_report__reason(const struct who_report *report, const struct evsel *evsel)
{
	const struct who_finding *finding;
	struct strbuf sb = STRBUF_INIT;

	if (!report)
		return NULL;
	who_report__for_each(report, finding) {
		if (!finding->silent && intlist__has_entry(finding->evsels, evsel->core.idx))
			strbuf_addf(&sb, "%s%s%s", sb.len ? "\n" : "", finding->text,
				    finding->advice ?: "");
	}
	return strbuf_detach(&sb, NULL);
}

/* One command mends all the refusals, and is printed after the last. */
bool who_finding__has_later_command(const struct who_finding *finding,
				    const struct who_report *report)
{
	const struct who_finding *later = finding;

	list_for_each_entry_continue(later, &report->findings, node) {
		if (!finding->cause && !later->cause && finding->advice && later->advice)
			return true;
	}
	return false;
}

/* Each finding that the user has not had, with the names of its events. NULL if there is none. */
char *who_report__text(const struct who_report *report, bool with_shares)
{
	const struct who_finding *finding;
	struct strbuf sb = STRBUF_INIT;

	who_report__for_each(report, finding) {
		if (finding->silent || finding->told || (!with_shares && finding->share.known))
			continue;
		who_finding__describe(finding, report, &sb);
		if (who_finding__has_later_command(finding, report))
			strbuf_setlen(&sb, sb.len - strlen(finding->advice));
	}
	return strbuf_detach(&sb, NULL);
}
