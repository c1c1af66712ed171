// SPDX-License-Identifier: GPL-2.0
/*
 * Work out who is in the way of an evsel, and leave the answer in evsel->reason.
 * Other processes are looked at only once it has failed.
 */
#include "evsel-reason.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "conflict-text.h"
#include "event-set.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "strbuf.h"

/* The kernel reports the class of a holder, but not that of an event that it refuses. */
static const char *class_of_pmu(const struct perf_pmu *pmu)
{
	if (pmu && !strcmp(pmu->name, "intel_pt"))
		return "pt";
	return pmu && !strcmp(pmu->name, "intel_bts") ? "bts" : NULL;
}

static const char *requested_class(const struct perf_pmu *pmu)
{
	if (pmu->is_core && (perf_pmus__find("intel_pt") || perf_pmus__find("intel_bts")))
		return "lbr";
	return class_of_pmu(pmu);
}

static bool is_own(const struct live_event *event)
{
	return event->holders && event->holders->pid == getpid();
}

static bool shares_pmu_with_own_event(const struct evsel *evsel)
{
	const struct evsel *pos;

	if (!evsel->evlist)
		return false;
	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos != evsel && pos->pmu == evsel->pmu && pos->supported)
			return true;
	}
	return false;
}

/* Add what perf knows and an unpatched kernel does not say. */
static void add_own_knowledge(struct event_set *set, const struct evsel *evsel,
			      enum failure failure)
{
	const bool conflicts_with_itself =
		failure != FAILURE__NEVER_RAN && shares_pmu_with_own_event(evsel);
	struct live_event *event;

	event_set__for_each(set, event) {
		struct event_info *info = &event->info;

		if (info->detail == EVENT_DETAIL__FULL)
			continue;
		if (info->detail == EVENT_DETAIL__TYPE && failure == FAILURE__BUSY)
			info->exclusive_class =
				class_of_pmu(perf_pmus__find_by_type(info->pmu_type));
		if (is_own(event) && !conflicts_with_itself)
			event->kinship = KINSHIP__SAME_GROUP;
	}
}

/* Fills in the rest of @request, and takes over its CPUs. */
char *evsel__describe_conflict(struct evsel *evsel, const struct perf_pmu *pmu,
			       struct event_set *set, struct conflict_request *request)
{
	struct perf_thread_map *threads = evsel->core.threads;
	const bool on_task = evsel->opened_on_task || request->through_bpf;
	enum conflict_rule rule;
	char *text = NULL;

	request->pmu_type = pmu->type;
	request->pinned = evsel__leader(evsel)->core.attr.pinned;
	if (on_task) {
		request->tids = intlist__new(NULL);
		for (int i = 0; request->tids && i < perf_thread_map__nr(threads); i++)
			intlist__add(request->tids, perf_thread_map__pid(threads, i) ?: gettid());
		if (evsel->evlist && evlist__workload_pid(evsel->evlist) > 0)
			request->forked_by = getpid();
	}
	if (!request->cpus || (on_task && !request->tids))
		goto out;

	add_own_knowledge(set, evsel, request->failure);
	rule = event_set__judge(set, request);
	if (rule == RULE__NONE) {
		event_set__find_bare_mappings(set);
		rule = event_set__judge(set, request);
	}
	event_set__find_holders(set);

	/* Callers copy this into a buffer of that size. */
	text = conflict__describe(set, request, rule, pmu->name, BUFSIZ);
out:
	intlist__delete(request->tids);
	perf_cpu_map__put(request->cpus);
	return text;
}

/* The CPUs of @evsel, with "any" spelled out. The caller puts the map. */
struct perf_cpu_map *evsel__numbered_cpus(const struct evsel *evsel)
{
	if (perf_cpu_map__has_any_cpu_or_is_empty(evsel->core.cpus))
		return perf_cpu_map__new_online_cpus();
	return perf_cpu_map__get(evsel->core.cpus);
}

static char *describe_refusal(struct evsel *evsel, const struct perf_pmu *pmu, enum failure failure)
{
	struct conflict_request request = {
		.failure = failure,
		.pmu_traces = pmu->auxtrace,
		.exclusive_class = requested_class(pmu),
		.bp_type = evsel->core.attr.bp_type,
#if defined(__x86_64__) || defined(__i386__)
		.bp_slots = 4,
#endif
#if defined(__x86_64__) || defined(__i386__) || defined(__sh__)
		.bp_slots_mixed = true,
#endif
	};
	struct event_set set;
	char *text;

	if (event_set__init(&set, procfs__mountpoint()))
		return NULL;
	event_set__collect(&set, event_listing_path());
	request.cpus = evsel__numbered_cpus(evsel);
	text = evsel__describe_conflict(evsel, pmu, &set, &request);
	event_set__exit(&set);
	return text;
}

char * __weak arch_evsel__explain_open_error(struct evsel *evsel __maybe_unused,
					     int err __maybe_unused)
{
	return NULL;
}

/*
 * Why opening @evsel failed with errno @err, or NULL if there is no more to say
 * than @err. Call it before closing other events, which may be the cause.
 */
const char *evsel__explain_open_error(struct evsel *evsel, int err)
{
	const bool no_slot = err == ENOSPC && evsel->core.attr.type == PERF_TYPE_BREAKPOINT;
	const int saved_errno = errno;
	const struct perf_pmu *pmu;

	if (evsel->reason)
		return evsel->reason;

	pmu = evsel__find_pmu(evsel);
	if (err != EBUSY && !no_slot) {
		evsel->reason = arch_evsel__explain_open_error(evsel, err);
	} else if (pmu && perf_pmu__kind(pmu) == PERF_PMU_KIND_PE) {
		/* What it did open on other CPUs must not be taken for a holder. */
		if (evsel->core.fd)
			perf_evsel__close_fd(&evsel->core);
		evsel->blocked = true;
		evsel->reason =
			describe_refusal(evsel, pmu, no_slot ? FAILURE__NO_SLOT : FAILURE__BUSY);
	}
	errno = saved_errno;
	return evsel->reason;
}

/*
 * The reasons that have not been shown yet, each under @heading and the names
 * of the events that share it. The caller frees the text. NULL if there is none.
 */
char *evlist__take_reasons(struct evlist *evlist, const char *heading)
{
	struct strbuf sb = STRBUF_INIT;
	struct evsel *evsel, *other;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->reason || evsel->reason_shown)
			continue;

		strbuf_addf(&sb, "%s%s", sb.len ? "\n" : "", heading);
		other = evsel;
		list_for_each_entry_from(other, &evlist__core(evlist)->entries, core.node) {
			if (!other->reason || other->reason_shown ||
			    strcmp(other->reason, evsel->reason))
				continue;
			strbuf_addf(&sb, "%s %s", other == evsel ? "" : ",", evsel__name(other));
			other->reason_shown = true;
		}
		strbuf_addf(&sb, "\n%s\n", evsel->reason);
	}
	return strbuf_detach(&sb, NULL);
}
