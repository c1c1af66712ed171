// SPDX-License-Identifier: GPL-2.0
/*
 * Work out why an evsel could not be opened or never ran, and leave the answer
 * in evsel->reason. Other processes are looked at only once it has failed.
 */
#include "evsel-reason.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "conflict-text.h"
#include "cpumap.h"
#include "debug.h"
#include "event-set.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "strbuf.h"

static int nr_cpus_opened(const struct evsel *evsel)
{
	return evsel->core.fd ? xyarray__max_x(evsel->core.fd) : 0;
}

static int nr_threads_opened(const struct evsel *evsel)
{
	return evsel->core.fd ? xyarray__max_y(evsel->core.fd) : 0;
}

static int event_fd(const struct evsel *evsel, int cpu_idx, int thread)
{
	return *(const int *)xyarray__entry(evsel->core.fd, cpu_idx, thread);
}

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

static void set_kinship(struct event_set *set, const struct evsel *evsel, enum kinship kinship)
{
	for (int cpu = 0; cpu < nr_cpus_opened(evsel); cpu++) {
		for (int thread = 0; thread < nr_threads_opened(evsel); thread++) {
			struct live_event *event = NULL;
			u64 id;

			if (!ioctl(event_fd(evsel, cpu, thread), PERF_EVENT_IOC_ID, &id))
				event = event_set__find(set, id);
			if (event)
				event->kinship = kinship;
		}
	}
}

static bool is_own(const struct live_event *event)
{
	return event->holders && event->holders->pid == getpid();
}

/* Add what perf knows and an unpatched kernel does not say. */
static void add_own_knowledge(struct event_set *set, struct evsel *evsel, enum failure failure)
{
	bool conflicts_with_itself = false;
	struct live_event *event;
	struct evsel *pos;

	if (evsel->evlist) {
		evlist__for_each_entry(evsel->evlist, pos) {
			if (failure == FAILURE__NEVER_RAN) {
				set_kinship(set, pos, evsel__leader(pos) == evsel__leader(evsel) ?
					    KINSHIP__SAME_GROUP : KINSHIP__SAME_COMMAND);
			} else if (pos != evsel && pos->pmu == evsel->pmu && pos->supported) {
				conflicts_with_itself = true;
			}
		}
	}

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
static char *describe(struct event_set *set, struct evsel *evsel, const struct perf_pmu *pmu,
		      struct conflict_request *request)
{
	struct perf_thread_map *threads = evsel->core.threads;
	enum conflict_rule rule;
	char *text = NULL;

	request->pmu_type = pmu->type;
	request->pinned = evsel__leader(evsel)->core.attr.pinned;
	if (evsel->opened_on_task) {
		request->tids = intlist__new(NULL);
		for (int i = 0; request->tids && i < perf_thread_map__nr(threads); i++)
			intlist__add(request->tids, perf_thread_map__pid(threads, i) ?: gettid());
		if (evsel->evlist && evlist__workload_pid(evsel->evlist) > 0)
			request->forked_by = getpid();
	}
	if (!request->cpus || (evsel->opened_on_task && !request->tids))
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

static struct perf_cpu_map *numbered_cpus(const struct evsel *evsel)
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
	request.cpus = numbered_cpus(evsel);
	text = describe(&set, evsel, pmu, &request);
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

/* What became of an evsel that was open. */
struct outcome {
	struct evsel *evsel;
	bool ran;
	bool waited;
	/* For a CPU-wide evsel, where it waited in vain. */
	struct perf_cpu_map *starved_cpus;
	u32 pmu_type;
};

struct starvation_check {
	struct event_set set;
	bool set_ready;
	bool collected;
};

static struct event_set *get_set(struct starvation_check *check)
{
	if (!check->set_ready)
		check->set_ready = !event_set__init(&check->set, procfs__mountpoint());
	return check->set_ready ? &check->set : NULL;
}

/* A task that only sleeps is not waiting: its events gather no enabled time. */
struct progress {
	bool ran;
	bool waited;
};

static void read_progress(struct evsel *evsel, int cpu_idx, int thread, struct progress *progress)
{
	const struct perf_event_attr *leader = &evsel__leader(evsel)->core.attr;
	struct perf_counts_values counts;

	perf_evsel__read(&evsel->core, cpu_idx, thread, &counts);
	progress->ran |= counts.val || counts.run;
	/* A pinned event that loses has no enabled time either, but a workload does run. */
	progress->waited |= counts.ena || (leader->pinned && leader->enable_on_exec);
}

/* read() has the times only on request, and does not tell which PMU an event ended up on. */
static void look_up_progress(struct starvation_check *check, struct outcome *outcome, int fd,
			     struct progress *progress)
{
	const struct fd_found own = { getpid(), getpid(), fd, FD_KIND__PERF_EVENT };
	struct event_set *set = get_set(check);
	struct event_info info;

	if (!set || !set->walk.proc_is_ours || event_set__read_fdinfo(set, &own, &info))
		return;
	progress->ran |= info.total_time_running != 0;
	progress->waited |= info.total_time_enabled || info.state == EVENT_STATE__ERROR;
	if (info.pmu_type != EVENT_INFO_NO_PMU)
		outcome->pmu_type = info.pmu_type;
}

/* Sum up the descriptors of @nr_cpus CPUs, and stop at the first sign that one ran. */
static struct progress check_cpus(struct starvation_check *check, struct outcome *outcome,
				  int first_cpu, int nr_cpus)
{
	struct evsel *evsel = outcome->evsel;
	const int threads = nr_threads_opened(evsel), nr = nr_cpus * threads;
	struct progress progress = {};

	for (int i = 0; i < nr && !progress.ran; i++) {
		if (event_fd(evsel, first_cpu + i / threads, i % threads) >= 0)
			read_progress(evsel, first_cpu + i / threads, i % threads, &progress);
	}
	for (int i = 0; i < nr && !progress.ran; i++) {
		const int fd = event_fd(evsel, first_cpu + i / threads, i % threads);

		if (fd >= 0)
			look_up_progress(check, outcome, fd, &progress);
	}
	outcome->ran |= progress.ran;
	outcome->waited |= progress.waited;
	return progress;
}

static void add_cpu(struct perf_cpu_map **map, struct perf_cpu cpu)
{
	struct perf_cpu_map *one = perf_cpu_map__new_int(cpu.cpu);

	perf_cpu_map__merge(map, one);
	perf_cpu_map__put(one);
}

static void check_evsel(struct starvation_check *check, struct outcome *outcome)
{
	const struct evsel *evsel = outcome->evsel;

	/* A task is on one CPU at a time, so its events on the others always wait. */
	if (evsel->opened_on_task) {
		check_cpus(check, outcome, 0, nr_cpus_opened(evsel));
		return;
	}
	for (int idx = 0; idx < nr_cpus_opened(evsel); idx++) {
		const struct progress progress = check_cpus(check, outcome, idx, 1);

		if (progress.waited && !progress.ran)
			add_cpu(&outcome->starved_cpus, perf_cpu_map__cpu(evsel->core.cpus, idx));
	}
}

static bool is_starved(const struct outcome *outcome)
{
	if (outcome->evsel->opened_on_task)
		return outcome->waited && !outcome->ran;
	return outcome->starved_cpus;
}

/* If a group as large as this one ran, there was room, and the run was too short for its turn. */
static bool missed_its_turn(const struct outcome *starved, const struct outcome *all, int nr)
{
	const struct evsel *leader = evsel__leader(starved->evsel);

	for (const struct outcome *other = all; other < all + nr; other++) {
		const struct evsel *other_leader = evsel__leader(other->evsel);

		if (other->ran && !is_starved(other) && other->pmu_type == starved->pmu_type &&
		    !other_leader->core.attr.pinned && !leader->core.attr.pinned &&
		    max(other_leader->core.nr_members, 1) >= leader->core.nr_members &&
		    perf_cpu_map__equal(other->evsel->core.cpus, starved->evsel->core.cpus))
			return true;
	}
	return false;
}

/* The CPUs that the threads may run on. A workload that is gone had our affinity. */
static struct perf_cpu_map *allowed_cpus(const struct evsel *evsel)
{
	struct perf_cpu_map *opened = numbered_cpus(evsel), *allowed = NULL;
	const int max_cpus = cpu__max_cpu().cpu;
	const size_t size = CPU_ALLOC_SIZE(max_cpus);
	cpu_set_t *mask = CPU_ALLOC(max_cpus);
	struct perf_cpu cpu;
	unsigned int idx;

	if (mask && perf_thread_map__nr(evsel->core.threads) == 1 &&
	    (!sched_getaffinity(perf_thread_map__pid(evsel->core.threads, 0), size, mask) ||
	     (evlist__workload_pid(evsel->evlist) > 0 && !sched_getaffinity(0, size, mask)))) {
		perf_cpu_map__for_each_cpu(cpu, idx, opened) {
			if (CPU_ISSET_S(cpu.cpu, size, mask))
				add_cpu(&allowed, cpu);
		}
	}
	CPU_FREE(mask);
	if (!allowed)
		return opened;
	perf_cpu_map__put(opened);
	return allowed;
}

static void explain_outcome(struct starvation_check *check, const struct outcome *outcome)
{
	struct conflict_request request = { .failure = FAILURE__NEVER_RAN };
	const struct perf_pmu *pmu = perf_pmus__find_by_type(outcome->pmu_type);
	struct event_set *set = get_set(check);
	struct evsel *evsel = outcome->evsel;

	if (!set || !pmu)
		return;
	if (!check->collected)
		event_set__collect(set, event_listing_path());
	check->collected = true;

	request.cpus = evsel->opened_on_task ? allowed_cpus(evsel) :
					       perf_cpu_map__get(outcome->starved_cpus);
	free(evsel->reason);
	evsel->reason = describe(set, evsel, pmu, &request);
	evsel->reason_shown = false;
}

static bool needs_counter(const struct evsel *evsel)
{
	const u32 type = evsel->core.attr.type;

	return evsel->supported && evsel->pmu && perf_pmu__kind(evsel->pmu) == PERF_PMU_KIND_PE &&
	       type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT && !evsel->core.attr.aux_output;
}

/* Give a reason to each open event that was enabled and never ran. Returns whether any did. */
bool evlist__explain_starvation(struct evlist *evlist)
{
	struct outcome *outcomes = calloc(evlist__nr_entries(evlist), sizeof(*outcomes));
	struct starvation_check check = {};
	struct evsel *evsel;
	int nr = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (!outcomes || !needs_counter(evsel))
			continue;
		outcomes[nr] = (struct outcome) { .evsel = evsel, .pmu_type = evsel->pmu->type };
		check_evsel(&check, &outcomes[nr++]);
	}
	for (int i = 0; i < nr; i++) {
		if (is_starved(&outcomes[i]) && !missed_its_turn(&outcomes[i], outcomes, nr))
			explain_outcome(&check, &outcomes[i]);
	}

	while (nr--)
		perf_cpu_map__put(outcomes[nr].starved_cpus);
	free(outcomes);
	if (check.set_ready)
		event_set__exit(&check.set);
	return check.collected;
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

/* For commands that sample: tell the user about events that never ran. */
void evlist__warn_starved(struct evlist *evlist)
{
	char *text = NULL;

	if (!quiet && evlist__explain_starvation(evlist))
		text = evlist__take_reasons(evlist, "No samples:");
	if (text)
		ui__warning("%s", text);
	free(text);
}
