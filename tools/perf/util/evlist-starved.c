// SPDX-License-Identifier: GPL-2.0
/* Find the evsels that were open and enabled but never got a counter, and say why. */
#include "evlist-starved.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "counts.h"
#include "cpumap.h"
#include "debug.h"
#include "event-conflict.h"
#include "event-set.h"
#include "evlist.h"
#include "evsel-reason.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"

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

/* BPF follows a task with CPU-wide events. */
static bool follows_task(struct evsel *evsel)
{
	return evsel->opened_on_task ||
	       (evsel__is_bperf(evsel) && perf_thread_map__pid(evsel->core.threads, 0) != -1);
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
static struct progress check_fds(struct starvation_check *check, struct outcome *outcome,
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
	return progress;
}

/* The events behind a BPF counter count more than its target, and may be another perf's. */
static struct progress check_bpf_counts(const struct evsel *evsel, int first_cpu, int nr_cpus)
{
	const int threads = xyarray__max_y(evsel->counts->values);
	struct progress progress = {};

	for (int i = 0; i < nr_cpus * threads; i++) {
		const struct perf_counts_values *counts =
			perf_counts(evsel->counts, first_cpu + i / threads, i % threads);

		progress.ran |= counts->run != 0;
		progress.waited |= counts->ena != 0;
	}
	return progress;
}

static struct progress check_cpus(struct starvation_check *check, struct outcome *outcome,
				  int first_cpu, int nr_cpus)
{
	const struct progress progress = evsel__is_bpf(outcome->evsel) ?
		check_bpf_counts(outcome->evsel, first_cpu, nr_cpus) :
		check_fds(check, outcome, first_cpu, nr_cpus);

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
	struct evsel *evsel = outcome->evsel;
	const int nr_cpus = evsel__is_bpf(evsel) ? evsel__nr_cpus(evsel) : nr_cpus_opened(evsel);

	/* A task is on one CPU at a time, so its events on the others always wait. */
	if (follows_task(evsel)) {
		check_cpus(check, outcome, 0, nr_cpus);
		return;
	}
	for (int idx = 0; idx < nr_cpus; idx++) {
		const struct progress progress = check_cpus(check, outcome, idx, 1);

		if (progress.waited && !progress.ran)
			add_cpu(&outcome->starved_cpus, perf_cpu_map__cpu(evsel->core.cpus, idx));
	}
}

static bool is_starved(const struct outcome *outcome)
{
	if (follows_task(outcome->evsel))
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
	struct perf_cpu_map *opened = evsel__numbered_cpus(evsel), *allowed = NULL;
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

static void explain_outcome(struct starvation_check *check, const struct outcome *outcome)
{
	struct conflict_request request = { .failure = FAILURE__NEVER_RAN };
	const struct perf_pmu *pmu = perf_pmus__find_by_type(outcome->pmu_type);
	struct event_set *set = get_set(check);
	struct evsel *evsel = outcome->evsel, *pos;

	if (!set || !pmu)
		return;
	if (!check->collected)
		event_set__collect(set, event_listing_path());
	check->collected = true;

	evlist__for_each_entry(evsel->evlist, pos) {
		set_kinship(set, pos, evsel__leader(pos) == evsel__leader(evsel) ?
			    KINSHIP__SAME_GROUP : KINSHIP__SAME_COMMAND);
	}
	request.through_bpf = follows_task(evsel) && !evsel->opened_on_task;
	request.cpus = follows_task(evsel) ? allowed_cpus(evsel) :
					     perf_cpu_map__get(outcome->starved_cpus);
	free(evsel->reason);
	evsel->reason = evsel__describe_conflict(evsel, pmu, set, &request);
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
