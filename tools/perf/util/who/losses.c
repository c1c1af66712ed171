// SPDX-License-Identifier: GPL-2.0
/*
 * Explain the groups that were open and got no time.
 *
 * Most such groups were never turned away: they are for an idle task or cgroup, or
 * for CPUs that the task did not visit. Their own fdinfo says so, and then nothing
 * else is looked at.
 */
#include <stdlib.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>

#include "../perf-sys.h"
#include "counts.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "survey.h"
#include "text.h"

struct search {
	struct who_survey *survey;
	struct list_head *losses;
	/* Each PMU and place where an event of ours did run. */
	struct intlist *ran;
};

static unsigned long place_key(const struct perf_pmu *pmu, int place)
{
	return (unsigned long)pmu->type << 16 | (u16)place;
}

/* The events behind a BPF counter count more than its target, and may be another perf's. */
static struct perf_counts_values read_counts(const struct search *search, struct evsel *evsel,
					     int cpu_idx, int thread)
{
	struct perf_counts_values counts = {};

	if (evsel__is_bpf(evsel) && evsel->counts)
		return *perf_counts(evsel->counts, cpu_idx, thread);
	/* perf stat stops reading at a pinned event that has failed. */
	if (search->survey->report->has_counts && evsel->counts->scaled != -1)
		return *perf_counts(evsel->counts, cpu_idx, thread);
	perf_evsel__read(&evsel->core, cpu_idx, thread, &counts);
	return counts;
}

/* Such a group was turned away for certain, although the kernel keeps no record. */
static bool must_have_lost(const struct who_loss *loss, const struct evsel *hardware, int fd,
			   bool waited)
{
	if (hardware->pmu->auxtrace)
		return false;
	return who_evsel__has_failed(loss->leader, fd) ||
	       (waited && (loss->place != WHO_ANY_CPU || who_evsel__covers_every_cpu(hardware)));
}

/* Fill in @loss for one descriptor. Returns false if that turns out to have run. */
static bool read_record(struct who_survey *survey, struct who_loss *loss,
			const struct evsel *hardware, bool waited)
{
	const int fd = who_evsel__fd(loss->leader, loss->cpu_idx, loss->thread);

	if (evsel__is_bpf(loss->leader) ||
	    who_view__read_own(&survey->inquiry.view, fd, &loss->info))
		who_info__init(&loss->info);
	if (loss->info.total_time_running && !who_evsel__has_failed(loss->leader, fd))
		return false;

	if (loss->info.turned_away == WHO_INFO_NO_RECORD) {
		if (must_have_lost(loss, hardware, fd, waited || loss->info.total_time_enabled))
			loss->info.turned_away_by = WHO_AWAY__DRIVER;
		else
			survey->report->has_unexplained = true;
	}
	if (loss->info.turned_away_by)
		loss->pmu = who_survey__pmu_of(hardware, loss->cpu_idx, loss->thread);
	return true;
}

static struct xyarray *descriptors(struct evsel *leader)
{
	if (!evsel__is_bpf(leader))
		return leader->core.fd;
	return leader->counts ? leader->counts->values : NULL;
}

static bool has_counted(const struct search *search, struct evsel *leader, int first_cpu,
			int nr_cpus)
{
	const int threads = xyarray__max_y(descriptors(leader));

	for (int i = 0; i < nr_cpus * threads; i++) {
		const struct perf_counts_values counts =
			read_counts(search, leader, first_cpu + i / threads, i % threads);

		if (counts.val || counts.run)
			return true;
	}
	return false;
}

/* A group has lost in one place only if none of the descriptors of those CPUs has run. */
static void search_place(struct search *search, struct evsel *leader, const struct evsel *hardware,
			 int first_cpu, int nr_cpus, int place)
{
	const struct perf_event_attr *attr = &leader->core.attr;
	const bool has_times = attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	const int threads = xyarray__max_y(descriptors(leader));
	bool ran = has_counted(search, leader, first_cpu, nr_cpus);
	LIST_HEAD(losses);

	for (int i = 0; i < nr_cpus * threads && !ran; i++) {
		const int cpu_idx = first_cpu + i / threads, thread = i % threads;
		const bool waited = read_counts(search, leader, cpu_idx, thread).ena;
		struct who_loss loss, *kept;

		/* What is turned away gathers enabled time, unless it is pinned. */
		if ((has_times && !waited && !attr->pinned) || !who_survey__start(search->survey))
			continue;
		loss = (struct who_loss) {
			.leader = leader, .pmu = hardware->pmu, .place = place,
			.cpu_idx = cpu_idx, .thread = thread, .twin_fd = -1,
		};
		ran = !read_record(search->survey, &loss, hardware, waited);
		kept = loss.info.turned_away_by ? memdup(&loss, sizeof(loss)) : NULL;
		if (kept)
			list_add_tail(&kept->node, &losses);
	}

	if (ran) {
		intlist__add(search->ran, place_key(hardware->pmu, place));
		who_losses__free(&losses);
	}
	list_splice_tail(&losses, search->losses);
}

static void search_group(struct search *search, struct evsel *leader)
{
	const struct evsel *hardware = who_evsel__hardware_member(leader);
	int nr_cpus;

	if (!hardware || !leader->supported || !descriptors(leader))
		return;

	nr_cpus = xyarray__max_x(descriptors(leader));
	/* A task is on one CPU at a time, so its events on the others never run. */
	if (who_evsel__follows_task(leader)) {
		search_place(search, leader, hardware, 0, nr_cpus, WHO_ANY_CPU);
		return;
	}
	for (int idx = 0; idx < nr_cpus; idx++) {
		search_place(search, leader, hardware, idx, 1,
			     perf_cpu_map__cpu(leader->core.cpus, idx).cpu);
	}
}

static int count_events_on(struct evlist *evlist, const struct perf_pmu *pmu)
{
	const struct evsel *evsel;
	int nr = 0;

	evlist__for_each_entry(evlist, evsel)
		nr += evsel->supported && evsel->pmu == pmu;
	return nr;
}

/* Not if our own events are too many for the PMU, and its turn had not come. */
static bool is_worth_a_search(const struct who_loss *loss, const struct who_resources *pmu,
			      int own_events)
{
	return !who_evsel__tracer_without_buffer(loss->leader) &&
	       (loss->info.turned_away_by & WHO_AWAY__FIRST || loss->leader->core.attr.pinned ||
		own_events <= pmu->counters);
}

/* BPF's events may belong to another perf. One like them shows what they need. */
static void open_twin(struct who_loss *loss)
{
	struct perf_event_attr attr = loss->leader->core.attr;
	struct who_info info;

	attr.disabled = 1;
	loss->twin_fd = sys_perf_event_open(&attr, /*pid=*/-1, max(loss->place, 0),
					    /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC);
	if (who_info__read_own(&info, loss->twin_fd))
		loss->info.id = info.id;
}

static bool prepare_losses(const struct search *search)
{
	struct who_survey *survey = search->survey;
	const struct perf_pmu *pmu = NULL;
	bool worth_it = false;
	struct who_loss *loss;
	int own_events = 0;

	list_for_each_entry(loss, search->losses, node) {
		const struct evsel *hardware = who_evsel__hardware_member(loss->leader);

		survey->report->has_cut_short |=
			loss->info.total_time_running ||
			(loss->info.detail != WHO_DETAIL__FULL && loss->leader->core.attr.pinned);
		/* Some event of ours was the first in the queue, and it did not run either. */
		if (loss->info.turned_away == WHO_INFO_NO_RECORD &&
		    !intlist__has_entry(search->ran, place_key(hardware->pmu, loss->place)))
			loss->info.turned_away_by |= WHO_AWAY__FIRST;
		if (evsel__is_bpf(loss->leader))
			open_twin(loss);
		who_info__debug("who: subject ", &loss->info);

		if (pmu != loss->pmu) {
			pmu = loss->pmu;
			who_survey__set_pmu(survey, pmu);
			who_query__add(&survey->inquiry.query, "pmu_type", pmu->type);
			own_events = count_events_on(survey->evlist, pmu);
		}
		worth_it |= is_worth_a_search(loss, &survey->pmu, own_events);
	}
	return worth_it;
}

/* Fill in @losses. Returns whether other processes are to be looked at. */
bool who_survey__find_losses(struct who_survey *survey, struct list_head *losses)
{
	struct search search = { survey, losses, intlist__new(NULL) };
	struct evsel *evsel;
	bool worth_it;

	evlist__for_each_entry(survey->evlist, evsel) {
		if (search.ran && evsel__is_group_leader(evsel))
			search_group(&search, evsel);
	}
	worth_it = prepare_losses(&search);
	intlist__delete(search.ran);
	return worth_it;
}

static void diagnose(struct who_survey *survey, const struct who_loss *loss,
		     const struct who_starved *subject, void *cases)
{
	const struct who_diagnosis diagnosis =
		who__diagnose_starved(&survey->inquiry.view.snapshot, &survey->pmu, subject);

	who_survey__merge_case(cases, who_case__new(diagnosis, &survey->pmu), loss->place);
}

static void file_cases(struct who_survey *survey, struct evsel *leader, struct list_head *cases,
		       const struct list_head *losses)
{
	struct who_case *item, *tmp;

	survey->report->has_unexplained |= list_empty(cases);
	list_for_each_entry_safe(item, tmp, cases, node) {
		item->partial = item->cpus && !perf_cpu_map__equal(item->cpus, leader->core.cpus);
		who_case__add_group(item, leader);
		if (who_inquiry__file(&survey->inquiry, item))
			who_survey__find_remedies(survey, item, losses, leader);
	}
	INIT_LIST_HEAD(cases);
}

/* Frees @losses. */
void who_survey__explain_losses(struct who_survey *survey, struct list_head *losses)
{
	const struct who_loss *loss;
	LIST_HEAD(cases);

	list_for_each_entry(loss, losses, node) {
		const struct evsel *tracer = who_evsel__tracer_without_buffer(loss->leader);

		who_survey__set_pmu(survey, tracer ? tracer->pmu : loss->pmu);
		if (tracer || survey->inquiry.collected)
			who_survey__visit(survey, loss, NULL, /*with_own=*/false, diagnose, &cases);
		if (list_is_last(&loss->node, losses) ||
		    list_next_entry(loss, node)->leader != loss->leader)
			file_cases(survey, loss->leader, &cases, losses);
	}
	who_losses__free(losses);
}
