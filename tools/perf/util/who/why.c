// SPDX-License-Identifier: GPL-2.0
/* 'perf who --why': make subjects of the live events of any process. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <perf/cpumap.h>

#include "census.h"
#include "cpumap.h"
#include "evsel.h"
#include "intlist.h"
#include "json.h"
#include "pmu.h"
#include "pmus.h"
#include "strbuf.h"
#include "survey.h"
#include "text.h"

/* The losing events of one holder on one PMU. Rows come sorted by those. */
struct client {
	pid_t pid;
	const struct perf_pmu *pmu;
	struct list_head cases;
	bool counts;
	bool cut_short;
};

struct inquest {
	struct who_survey survey;
	struct who_census census;
	bool json;
	struct client client;
	/* Findings name evsels. These stand for the rows, and are never opened. */
	struct intlist *stand_ins;
	size_t nr_findings;
	bool lacks_detail;
};

static bool is_losing(const struct who_row *row)
{
	const int share = who_row__share(row);

	return row->state == WHO_STATE__ERROR ||
	       (share >= 0 && (100 - share) * WHO_TOLERANCE > 100);
}

/* The groups of the same process that are where the subject is. */
static void find_own_groups(const struct who_snapshot *snapshot, struct who_starved *subject)
{
	const struct who_event *leader, *first = subject->leader;
	const bool on_task = who_info__has_target(&first->info);
	size_t nr = 0;

	leader = on_task ? who_snapshot__on_task(snapshot, first->info.target) :
			   who_snapshot__on_cpu(snapshot, first->info.cpu);
	for (const struct who_event *each = leader; each; each = each->next_here)
		nr++;
	subject->own = calloc(nr + 1, sizeof(*subject->own));
	for (; subject->own && leader; leader = leader->next_here) {
		if (who_event__has_same_opener(leader, first) &&
		    leader->info.cpu == first->info.cpu &&
		    leader->info.cgroup_id == first->info.cgroup_id &&
		    leader->info.state >= WHO_STATE__INACTIVE)
			subject->own[subject->nr_own++] = leader;
	}
}

static struct who_case *diagnose(struct who_survey *survey, struct who_starved *subject, int share)
{
	const struct who_snapshot *snapshot = &survey->inquiry.view.snapshot;
	const u64 unseen_watchdog = subject->watchdog_counters;
	struct who_diagnosis diagnosis;
	struct who_case *item;
	struct who_room room;

	if (subject->leader->info.pinned || !subject->leader->info.total_time_running)
		return who_case__new(who__diagnose_starved(snapshot, &survey->pmu, subject),
				     &survey->pmu);

	find_own_groups(snapshot, subject);
	subject->watchdog_counters = survey->watchdog_counters;
	room = who__measure_room(&survey->pmu, subject);
	subject->watchdog_counters = unseen_watchdog;
	diagnosis = who__diagnose_shared(snapshot, &survey->pmu, subject, &room);
	who__blame_own_list(&diagnosis, &room);
	free(subject->own);

	item = who_case__new(diagnosis, &survey->pmu);
	if (item) {
		item->room = room;
		item->share =
			(struct who_share){ .known = true, .lowest = share, .highest = share };
	}
	return item;
}

struct hearing {
	struct client *client;
	struct evsel *stand_in;
	int share;
};

static void hear(struct who_survey *survey, const struct who_loss *loss,
		 const struct who_starved *subject, void *data)
{
	const struct hearing *hearing = data;
	struct who_starved copy = *subject;
	struct who_case *item = subject->leader ? diagnose(survey, &copy, hearing->share) : NULL;

	if (item)
		who_case__add_evsel(item, hearing->stand_in);
	who_survey__merge_case(&hearing->client->cases, item, loss->place);
}

static struct evsel *new_stand_in(struct inquest *inquest, const struct who_info *info)
{
	const int idx = intlist__nr_entries(inquest->stand_ins);
	struct int_node *node = intlist__findnew(inquest->stand_ins, idx);
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE };
	struct evsel *evsel = node ? evsel__new_idx(&attr, idx) : NULL;
	char name[320];

	if (!evsel)
		return NULL;
	who_info__print_name(info, name, sizeof(name));
	evsel->name = strdup(name);
	node->priv = evsel;
	return evsel;
}

static void hear_row(struct inquest *inquest, const struct who_row *row)
{
	struct hearing hearing = {
		&inquest->client,
		new_stand_in(inquest, &row->holds->event->info),
		who_row__share(row),
	};
	struct who_view *view = &inquest->survey.inquiry.view;
	struct intlist *heard = intlist__new(NULL);

	who_survey__set_pmu(&inquest->survey, inquest->client.pmu);
	for (size_t i = 0; hearing.stand_in && heard && i < row->nr_holds; i++) {
		const struct hold *hold = &row->holds[i];
		const struct who_info *leader = &hold->event->leader->info;
		struct who_loss loss = {
			.pmu = inquest->client.pmu, .info = *leader,
			.place = who_info__has_target(leader) ? WHO_ANY_CPU : leader->cpu,
		};

		/* One thread, or one of several like events, speaks for each CPU. */
		if (!leader->turned_away_by || intlist__add(heard, leader->cpu))
			continue;
		if (leader->cpu < 0 && !leader->turned_away_cpus)
			loss.info.turned_away_cpus =
				who_view__turned_away_cpus(view, hold->event->leader);
		inquest->client.counts |= !hold->event->info.sample_period;
		inquest->client.cut_short |= leader->pinned && leader->total_time_running;
		who_survey__visit(&inquest->survey, &loss, NULL, /*with_own=*/false, hear,
				  &hearing);
	}
	intlist__delete(heard);
}

static void print_findings(struct inquest *inquest, const struct who_report *report)
{
	const struct who_finding *finding;
	struct who_process process = {};

	who_process__look_up(&process, inquest->census.view->walk.proc_fd, inquest->client.pid,
			     /*detailed=*/false);
	who_report__for_each(report, finding) {
		struct strbuf sb = STRBUF_INIT;

		if (inquest->json) {
			printf("%s\n  {", inquest->nr_findings ? "," : "");
			who_finding__print_json(finding, stdout);
			if (process.pid > 0)
				printf(", \"pid\": %d", process.pid);
			who_json__print_string(stdout, "comm", process.comm);
			putchar('}');
		} else {
			who_finding__describe(finding, report, &sb);
			if (inquest->nr_findings)
				putchar('\n');
			if (process.pid > 0)
				printf("Events of PID %d (%s):\n%s", process.pid,
				       process.comm ?: "?", sb.buf);
			else
				printf("Events of the kernel, or of an unknown process:\n%s",
				       sb.buf);
		}
		inquest->nr_findings++;
		strbuf_release(&sb);
	}
	who_process__exit(&process);
}

static void dismiss_client(struct inquest *inquest)
{
	struct who_inquiry *inquiry = &inquest->survey.inquiry;
	const bool has_cases = !list_empty(&inquest->client.cases);
	struct who_report *report = has_cases ? who_report__new() : NULL;
	struct who_case *item, *tmp;

	list_for_each_entry_safe(item, tmp, &inquest->client.cases, node)
		who_inquiry__file(inquiry, item);
	if (report) {
		report->counts = inquest->client.counts;
		report->has_cut_short = inquest->client.cut_short;
		who_inquiry__report(inquiry, report, BUFSIZ);
		print_findings(inquest, report);
	}
	who_report__delete(report);
	inquest->client = (struct client) {};
	INIT_LIST_HEAD(&inquest->client.cases);
}

static int hear_rows(struct inquest *inquest)
{
	struct who_row row;
	int ret;

	INIT_LIST_HEAD(&inquest->client.cases);
	while ((ret = who_census__next(&inquest->census, &row)) > 0) {
		const struct perf_pmu *pmu = perf_pmus__find(row.holds->pmu_name);

		inquest->lacks_detail |= row.holds->event->info.detail != WHO_DETAIL__FULL;
		if (pmu != inquest->client.pmu || hold__pid(row.holds) != inquest->client.pid)
			dismiss_client(inquest);
		inquest->client.pmu = pmu;
		inquest->client.pid = hold__pid(row.holds);
		/* A software event loses with its group, whose hardware events have rows too. */
		if (pmu && pmu->type >= PERF_TYPE_RAW && is_losing(&row))
			hear_row(inquest, &row);
		who_row__exit(&row);
	}
	dismiss_client(inquest);
	return ret;
}

int who__explain(const struct who_options *options)
{
	struct inquest inquest = { .json = options->json, .stand_ins = intlist__new(NULL) };
	struct who_inquiry *inquiry = &inquest.survey.inquiry;
	struct int_node *node;
	int ret = -ENOMEM;

	if (!inquest.stand_ins || !who_survey__start(&inquest.survey))
		goto out;
	ret = who_census__take(&inquest.census, &inquiry->view, options);

	if (options->json)
		printf("{\"losses\": [");
	ret = ret ?: hear_rows(&inquest);
	if (options->json)
		printf("\n], ");
	else if (!inquest.nr_findings && inquest.lacks_detail)
		puts("This kernel does not say which events are losing time.");
	else if (!inquest.nr_findings)
		puts("No selected event has lost time to other events.");
	if (options->json || !inquest.nr_findings)
		who_view__print_notes(&inquiry->view, inquest.lacks_detail, options->json);

	who_census__exit(&inquest.census);
	who_survey__exit(&inquest.survey);
	intlist__for_each_entry(node, inquest.stand_ins)
		evsel__put(node->priv);
out:
	intlist__delete(inquest.stand_ins);
	return ret;
}
