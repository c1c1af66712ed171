// SPDX-License-Identifier: GPL-2.0
/*
 * 'perf who -e': would these events open, and get all their time?
 *
 * They are opened, and never enabled. The kernel then says what they need, and the
 * rules fill the PMU with the events that are there.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "evlist.h"
#include "evsel.h"
#include "json.h"
#include "pmu.h"
#include "pmus.h"
#include "survey.h"
#include "target.h"
#include "text.h"
#include "who.h"

/* For a PMU that only samples. */
#define PERIOD	0x100000

struct forecast {
	struct who_survey survey;
	struct list_head cases;
	struct who_room room;
	bool loses;
};

static void open_evsel(struct evsel *evsel, struct target *target)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	char msg[BUFSIZ];
	int err;

	/* A member that is disabled would not count against the size of its group. */
	attr->disabled = evsel__is_group_leader(evsel);
	if (attr->precise_ip && !evsel->precise_max && !attr->sample_period)
		attr->sample_period = PERIOD;
	do {
		err = -evsel__open(evsel, evsel->core.cpus, evsel->core.threads);
	} while (err == EACCES && evsel__fallback(evsel, target, err, msg, sizeof(msg)));

	if (err != EINVAL || attr->sample_period)
		return;
	attr->sample_period = PERIOD;
	if (evsel__open(evsel, evsel->core.cpus, evsel->core.threads) && !who__is_blocked(evsel)) {
		attr->sample_period = 0;
		evsel->open_errno = err;
	}
}

/* Those who would keep the group off even when it is first in line. */
static struct who_diagnosis diagnose_first_turn(const struct who_survey *survey,
						struct who_starved subject)
{
	subject.turned_away_by = WHO_AWAY__FIRST;
	subject.recorded = false;
	subject.cpu_uncertain = false;
	return who__diagnose_starved(&survey->inquiry.view.snapshot, &survey->pmu, &subject);
}

static void try_cpu(struct who_survey *survey, const struct who_loss *loss,
		    const struct who_starved *subject, void *data)
{
	const struct who_snapshot *snapshot = &survey->inquiry.view.snapshot;
	struct forecast *forecast = data;
	struct who_diagnosis diagnosis = {};
	struct who_prospects prospects;
	struct who_case *item;

	if (!subject->leader || !subject->nr_own)
		return;
	prospects = who__find_prospects(snapshot, &survey->pmu, subject);
	if ((loss->leader->core.attr.pinned ? prospects.fit_pinned : prospects.fit_beside) ==
	    forecast->room.events)
		return;

	forecast->loses = true;
	if (!prospects.fit_pinned)
		diagnosis = diagnose_first_turn(survey, *subject);
	if (!diagnosis.culprits.nr) {
		who_selection__exit(&diagnosis.culprits);
		diagnosis = who__diagnose_shared(snapshot, &survey->pmu, subject, &forecast->room);
		who__blame_own_list(&diagnosis, &forecast->room);
	}
	item = who_case__new(diagnosis, &survey->pmu);
	if (item) {
		item->room = forecast->room;
		item->forecast = true;
		who_case__add_group(item, loss->leader);
	}
	who_survey__merge_case(&forecast->cases, item, subject->cpu);
}

/* Where the task is allowed to run, and the PMU is. */
static struct perf_cpu_map *cpus_of_task(const struct who_loss *loss)
{
	struct perf_cpu_map *online = cpu_map__online(), *cpus = NULL;
	const struct perf_pmu *pmu = loss->pmu;
	struct perf_cpu cpu;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(cpu, idx, online) {
		if ((loss->info.cpu >= 0 && loss->info.cpu != cpu.cpu) ||
		    (pmu->is_core && pmu->cpus && !perf_cpu_map__has(pmu->cpus, cpu)))
			continue;
		if (who__may_run_on(loss->info.target, cpu.cpu))
			who__add_cpu(&cpus, cpu.cpu);
	}
	perf_cpu_map__put(online);
	return cpus;
}

/* Returns false if it cannot be known whether the group would run. */
static bool try_group(struct forecast *forecast, struct evsel *leader, const struct evsel *hardware)
{
	struct who_survey *survey = &forecast->survey;
	struct xyarray *fds = leader->core.fd;

	for (size_t i = 0; i < fds->entries; i++) {
		const int idx = i / xyarray__max_y(fds), thread = i % xyarray__max_y(fds);
		struct who_loss loss = {
			.leader = leader, .pmu = who_survey__pmu_of(hardware, idx, thread),
			.place = leader->opened_on_task ? WHO_ANY_CPU :
				 perf_cpu_map__cpu(leader->core.cpus, idx).cpu,
			.cpu_idx = idx, .thread = thread,
		};
		struct perf_cpu_map *cpus;

		who_survey__set_pmu(survey, loss.pmu);
		if (survey->pmu.counters <= 0 ||
		    who_view__read_own(&survey->inquiry.view, who_evsel__fd(leader, idx, thread),
				       &loss.info))
			return false;
		if (!i)
			forecast->room = who_survey__measure_room(survey, &loss);
		cpus = leader->opened_on_task ? cpus_of_task(&loss) :
						perf_cpu_map__new_int(loss.place);
		if (cpus)
			who_survey__visit(survey, &loss, cpus, /*with_own=*/true, try_cpu,
					  forecast);
		perf_cpu_map__put(cpus);
	}
	return survey->inquiry.view.snapshot.listed;
}

/* A tracer runs once it has a buffer. */
static const struct evsel *needs_counters(struct evsel *evsel)
{
	const struct evsel *hardware = evsel__is_group_leader(evsel) && evsel->supported ?
				       who_evsel__hardware_member(evsel) : NULL;

	return hardware && !hardware->pmu->auxtrace ? hardware : NULL;
}

static enum who_answer try_groups(struct evlist *evlist, struct who_report *report)
{
	struct forecast forecast = { .survey = { .report = report, .evlist = evlist } };
	struct who_survey *survey = &forecast.survey;
	struct who_case *item, *tmp;
	struct evsel *evsel;
	bool known = true;

	INIT_LIST_HEAD(&forecast.cases);
	evlist__for_each_entry(evlist, evsel) {
		const struct evsel *hardware = needs_counters(evsel);

		if (hardware && !who_survey__start(survey))
			return WHO_ANSWER__UNKNOWN;
		if (hardware)
			who_query__add(&survey->inquiry.query, "pmu_type",
				       who_survey__pmu_of(hardware, 0, 0)->type);
	}
	if (!survey->started)
		return WHO_ANSWER__YES;

	who_inquiry__collect(&survey->inquiry);
	evlist__for_each_entry(evlist, evsel) {
		if (needs_counters(evsel))
			known &= try_group(&forecast, evsel, needs_counters(evsel));
	}
	list_for_each_entry_safe(item, tmp, &forecast.cases, node)
		who_inquiry__file(&survey->inquiry, item);
	who_inquiry__report(&survey->inquiry, report, BUFSIZ);
	who_survey__exit(survey);
	return forecast.loses ? WHO_ANSWER__NO : known ? WHO_ANSWER__YES : WHO_ANSWER__UNKNOWN;
}

static void print_answer(enum who_answer answer, bool opens, const struct who_report *report,
			 bool json)
{
	static const char *const words[] = {
		[WHO_ANSWER__YES] = "yes",
		[WHO_ANSWER__NO] = "no",
		[WHO_ANSWER__UNKNOWN] = "unknown",
	};
	char *text = json ? NULL : who_report__text(report, /*with_shares=*/true);
	const struct who_finding *finding;

	if (json) {
		printf("{\"answer\": \"%s\", \"opens\": %s, \"obstacles\": [", words[answer],
		       opens ? "true" : "false");
		who_report__for_each(report, finding) {
			printf("\n  {");
			who_finding__print_json(finding, stdout);
			printf("}%s", list_is_last(&finding->node, &report->findings) ? "" : ",");
		}
		puts("\n]}");
	} else if (answer == WHO_ANSWER__YES) {
		puts("Yes: it would open, and get all its time.");
	} else if (answer == WHO_ANSWER__NO) {
		printf("No: it would %s.\n%s",
		       opens ? "open, but not get all its time" : "not open", text ?: "");
	} else {
		puts("It would open, but perf cannot tell whether it would get all its time.\n"
		     "That takes root, and a kernel that describes the events of its PMU.");
	}
	free(text);
}

int who__forecast(struct evlist *evlist, struct target *target, bool json)
{
	struct who_report *report = who_report__new();
	enum who_answer answer = WHO_ANSWER__NO;
	struct evsel *evsel;
	bool opens = true;

	if (!report)
		return -ENOMEM;
	report->forecast = true;
	evlist__for_each_entry(evlist, evsel)
		open_evsel(evsel, target);

	who_report__add_refusals(report, evlist, /*only_typed=*/true);
	evlist__for_each_entry(evlist, evsel)
		opens &= evsel->supported || !who_evsel__is_typed_in_vain(evsel);
	if (opens && list_empty(&report->findings))
		answer = try_groups(evlist, report);
	else
		opens = false;

	print_answer(answer, opens, report, json);
	evlist__close(evlist);
	who_report__delete(report);
	return answer;
}
