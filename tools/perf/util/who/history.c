// SPDX-License-Identifier: GPL-2.0
/* Remember the findings of a run, to say each once and to name holders that have gone. */
#include "history.h"

#include <stdlib.h>
#include <string.h>
#include <internal/cpumap.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "intlist.h"
#include "strbuf.h"

/* Holders that come and go for hours must not fill the memory, or the screen. */
#define MAX_REMEMBERED	64
#define MAX_RECALLED	3

static bool is_watchdog(const struct who_named *named)
{
	return named->pid == WHO_PID__NONE && !strcmp(named->name, "watchdog");
}

static bool names(const struct who_finding *finding, const struct who_named *named)
{
	for (size_t i = 0; i < finding->nr_named; i++) {
		if (finding->named[i].pid == named->pid &&
		    (named->pid > 0 || !strcmp(finding->named[i].name, named->name)))
			return true;
	}
	return false;
}

/* The watchdog is always there, and is no news. @other may be NULL. */
static bool names_more(const struct who_finding *finding, const struct who_finding *other)
{
	for (size_t i = 0; i < finding->nr_named; i++) {
		if (!is_watchdog(&finding->named[i]) &&
		    !(other && names(other, &finding->named[i])))
			return true;
	}
	return false;
}

static unsigned int count_common_evsels(const struct who_finding *a, const struct who_finding *b)
{
	unsigned int common = 0;
	struct int_node *node;

	intlist__for_each_entry(node, a->evsels)
		common += intlist__has_entry(b->evsels, node->i);
	return common;
}

static bool was_turned_away(const struct who_finding *finding)
{
	return finding->cause < WHO_CAUSE__THROTTLED;
}

/* Whether @finding adds nothing to @earlier. The same holders are the same cause. */
static bool repeats(const struct who_finding *finding, const struct who_finding *earlier,
		    bool for_each_event)
{
	if (finding->pmu_type != earlier->pmu_type || names_more(finding, earlier))
		return false;
	if ((for_each_event || !was_turned_away(finding)) &&
	    count_common_evsels(finding, earlier) < intlist__nr_entries(finding->evsels))
		return false;
	if (!was_turned_away(finding) || !was_turned_away(earlier))
		return finding->cause == earlier->cause &&
		       (!finding->cpus || perf_cpu_map__is_subset(earlier->cpus, finding->cpus));
	return names_more(earlier, NULL) ||
	       (finding->cause == WHO_CAUSE__OWN_LIST) == (earlier->cause == WHO_CAUSE__OWN_LIST);
}

/* The finding by which the user already knows what @finding says, or NULL. */
const struct who_finding *who_history__told(const struct who_report *history,
					    const struct who_finding *finding, bool for_each_event)
{
	const struct who_finding *earlier;

	who_report__for_each(history, earlier) {
		if (earlier->told && repeats(finding, earlier, for_each_event))
			return earlier;
	}
	return NULL;
}

/* Unless @for_each_event, it is enough that the cause was told of some event. */
void who_history__mark_told(const struct who_report *history, struct who_report *report,
			    bool for_each_event)
{
	struct who_finding *finding;

	who_report__for_each(report, finding)
		finding->told |= !!who_history__told(history, finding, for_each_event);
}

void who_history__remember(struct who_report *history, const struct who_report *report)
{
	const struct who_finding *finding, *earlier;

	who_report__for_each(report, finding) {
		bool known = finding->silent;
		struct who_finding *copy;
		int nr = 0;

		who_report__for_each(history, earlier) {
			known |= earlier->told >= finding->told && repeats(finding, earlier, true);
			nr++;
		}
		copy = known ? NULL : who_finding__copy(finding);
		if (!copy)
			continue;
		if (nr == MAX_REMEMBERED) {
			struct who_finding *oldest =
				list_first_entry(&history->findings, struct who_finding, node);

			list_del(&oldest->node);
			who_finding__delete(oldest);
		}
		list_add_tail(&copy->node, &history->findings);
	}
}

static void add_earlier(struct who_finding *finding, const struct who_finding *earlier)
{
	struct strbuf sb = STRBUF_INIT;

	if (names_more(finding, NULL)) {
		strbuf_addf(&sb, "%s\n", finding->text);
	} else {
		finding->cause = earlier->cause;
		finding->nr_named = 0;
		zfree(&finding->advice);
	}
	if (strbuf_addf(&sb, "%s\nThat was earlier in the run.", earlier->text) < 0)
		return;
	free(finding->text);
	finding->text = strbuf_detach(&sb, NULL);
	finding->silent = false;

	for (size_t i = 0; i < earlier->nr_named; i++) {
		struct who_named named = earlier->named[i];

		named.earlier = !is_watchdog(&named);
		if (!names(finding, &named))
			who_finding__add_named(finding, &named);
	}
}

/* Add to the findings on a whole run the holders that were in the way before, and are not now. */
void who_history__recall(const struct who_report *history, struct who_report *report)
{
	const struct who_finding *earlier;
	struct who_finding *finding;

	who_report__for_each(report, finding) {
		bool told = finding->told || !names_more(finding, NULL);
		int recalled = 0;

		/* Whoever it was made no difference to speak of. */
		if (finding->cause == WHO_CAUSE__OWN_LIST && !finding->share.crowded)
			continue;
		who_report__for_each(history, earlier) {
			if (finding->pmu_type != earlier->pmu_type || !was_turned_away(finding) ||
			    !count_common_evsels(finding, earlier) ||
			    !names_more(earlier, finding) || recalled == MAX_RECALLED)
				continue;
			told &= !!who_history__told(history, earlier, /*for_each_event=*/false);
			add_earlier(finding, earlier);
			finding->told = told;
			recalled++;
		}
	}
}
