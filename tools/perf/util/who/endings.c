// SPDX-License-Identifier: GPL-2.0
/* Find the events that ended before their run did. No other event is the cause of that. */
#include "endings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <linux/time64.h>
#include <perf/cpumap.h>

#include "cgroup.h"
#include "cpumap.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "proc-text.h"

/* Events are enabled and disabled one by one. A shorter run cannot miss much by a removal. */
#define SLACK		(100 * NSEC_PER_MSEC)
/* The workload runs a little before its exec enables the events. */
#define BEFORE_EXEC	(2 * NSEC_PER_MSEC)

static bool is_in_kernel(const struct evsel *evsel)
{
	return evsel->supported && evsel->core.fd && !evsel__is_bpf((struct evsel *)evsel) &&
	       (!evsel->pmu || perf_pmu__kind(evsel->pmu) == PERF_PMU_KIND_PE) &&
	       !evsel__is_retire_lat(evsel) && !evsel__is_dummy_event((struct evsel *)evsel);
}

/* An uncore driver moves its events to another CPU. */
static bool stays_on_its_cpu(const struct evsel *evsel)
{
	return is_in_kernel(evsel) && !evsel->opened_on_task &&
	       !(evsel->pmu && evsel->pmu->is_uncore);
}

static enum who_cause why_stopped(const struct who_run *run, struct evsel *evsel, int idx)
{
	const struct perf_cpu cpu = perf_cpu_map__cpu(evsel->core.cpus, idx);
	struct perf_cpu_map *online;
	struct who_info info;
	bool is_short = false;

	if (!run->watched && run->enabled > SLACK) {
		const u64 enabled = who_evsel__times(evsel, idx, 0, run->source).enabled;

		is_short = enabled + SLACK + run->enabled / WHO_TOLERANCE < run->enabled;
		/* Without times, or for a cgroup that was idle, that says nothing. */
		if (!is_short || (evsel->core.attr.pinned && !enabled))
			return WHO_CAUSE__NONE;
		is_short = enabled && !evsel->cgrp;
	} else if (!run->announced) {
		return WHO_CAUSE__NONE;
	}

	who_info__read_own(&info, who_evsel__fd(evsel, idx, 0));
	if (info.state == WHO_STATE__EXIT && info.pmu_type != WHO_INFO_NO_PMU)
		return WHO_CAUSE__CPU_OFFLINE;
	if (info.detail == WHO_DETAIL__FULL)
		return WHO_CAUSE__NONE;

	online = perf_cpu_map__new_online_cpus();
	is_short = is_short && online && perf_cpu_map__has(online, cpu);
	if (online && !perf_cpu_map__has(online, cpu)) {
		perf_cpu_map__put(online);
		return WHO_CAUSE__CPU_OFFLINE;
	}
	perf_cpu_map__put(online);
	return is_short ? WHO_CAUSE__STOPPED : WHO_CAUSE__NONE;
}

static void add_stopped(struct who_report *report, struct evlist *evlist, enum who_cause cause,
			struct perf_cpu_map *cpus)
{
	static const char offline[] =
		"The CPU went offline. Its events end there, and do not come back with it.";
	static const char unknown[] =
		"The events there ended before the run did. The kernel does not say why;\n"
		"it ends those of a CPU that goes offline, even for a moment.";
	const char *text = cause == WHO_CAUSE__CPU_OFFLINE ? offline : unknown;
	struct who_finding *finding = NULL;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_cpu_map *common = cpus && stays_on_its_cpu(evsel) ?
			perf_cpu_map__intersect(cpus, evsel->core.cpus) : NULL;

		if (common && finding)
			who_finding__add_evsel(finding, evsel);
		else if (common)
			finding = who_report__add_text(report, cause, evsel, strdup(text));
		perf_cpu_map__put(common);
	}
	if (finding)
		finding->cpus = perf_cpu_map__get(cpus);
	perf_cpu_map__put(cpus);
}

/* All the CPU-wide events of a CPU end together, so one speaks for them. */
void who_report__add_offline_cpus(struct who_report *report, const struct who_run *run)
{
	struct perf_cpu_map *seen = NULL, *offline = NULL, *stopped = NULL;
	struct evsel *evsel;
	struct perf_cpu cpu;
	unsigned int idx;

	if (!run->announced && (run->watched || run->enabled <= SLACK))
		return;
	evlist__for_each_entry(run->evlist, evsel) {
		if (!stays_on_its_cpu(evsel) || perf_cpu_map__is_subset(seen, evsel->core.cpus))
			continue;
		perf_cpu_map__for_each_cpu_skip_any(cpu, idx, evsel->core.cpus) {
			const enum who_cause cause = seen && perf_cpu_map__has(seen, cpu) ?
				WHO_CAUSE__NONE : why_stopped(run, evsel, idx);

			if (cause == WHO_CAUSE__STOPPED)
				who__add_cpu(&stopped, cpu.cpu);
			else if (cause)
				who__add_cpu(&offline, cpu.cpu);
		}
		perf_cpu_map__merge(&seen, evsel->core.cpus);
	}
	add_stopped(report, run->evlist, WHO_CAUSE__CPU_OFFLINE, offline);
	add_stopped(report, run->evlist, WHO_CAUSE__STOPPED, stopped);
	perf_cpu_map__put(seen);
}

static bool has_other_id(const char *status, const char *key, unsigned int ours)
{
	const char *line = strstr(status, key);
	unsigned int real, effective, saved;

	return line && sscanf(line + strlen(key), "%u %u %u", &real, &effective, &saved) == 3 &&
	       (effective != ours || saved != ours);
}

/* Root can change its identity without an exec. @pid may be a zombie. */
bool who__has_changed_identity(pid_t pid)
{
	char path[PATH_MAX], *status;
	bool changed;
	size_t len;

	snprintf(path, sizeof(path), "%s/%d/status", procfs__mountpoint() ?: "", pid);
	if (!geteuid() || filename__read_str(path, &status, &len))
		return false;
	changed = has_other_id(status, "\nUid:", geteuid()) ||
		  has_other_id(status, "\nGid:", getegid());
	free(status);
	return changed;
}

static bool left_at_exec(const struct who_run *run, struct evsel *evsel)
{
	const int threads = run->announced ? xyarray__max_y(evsel->core.fd) : 1;
	struct who_info info;

	if (run->watched && !run->announced)
		return false;
	if (run->cpu_time) {
		const u64 enabled = who_evsel__times(evsel, 0, 0, run->source).enabled;
		const u64 missed = run->cpu_time - min(run->cpu_time, enabled + BEFORE_EXEC);

		if (enabled && missed < run->cpu_time / (missed > SLACK ? WHO_TOLERANCE : 2))
			return false;
	}
	for (int thread = 0; thread < threads; thread++) {
		who_info__read_own(&info, who_evsel__fd(evsel, 0, thread));
		if (info.left_at_exec || (!info.create_time && run->changed_identity))
			return true;
	}
	return false;
}

static void add_exec(struct who_report *report, const struct who_run *run)
{
	static const char text[] =
		"A task ran a set-user-ID or otherwise privileged program. The kernel takes\n"
		"a task's events away at such an exec. To measure it, use -a as root.";
	struct who_finding *finding = NULL;
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		if (!is_in_kernel(evsel) || !evsel->opened_on_task)
			continue;
		if (finding)
			who_finding__add_evsel(finding, evsel);
		else if (left_at_exec(run, evsel))
			finding = who_report__add_text(report, WHO_CAUSE__EXEC, evsel,
						       strdup(text));
		if (!finding)
			return;
	}
}

static char *cgroup_text(const struct cgroup *cgroup)
{
	char *name = printable_text(cgroup->name, strlen(cgroup->name), PATH_MAX), *text;

	if (!name ||
	    asprintf(&text, "The cgroup %s was removed during the run.\n%s", name,
		     "One that is made with the same name is another, and is not measured.") < 0)
		text = NULL;
	free(name);
	return text;
}

static void add_removed_cgroups(struct who_report *report, const struct who_run *run)
{
	struct who_finding *finding = NULL;
	const struct cgroup *cgroup = NULL;
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		if (!evsel->cgrp || !evsel->supported)
			continue;
		if (evsel->cgrp == cgroup) {
			who_finding__add_evsel(finding, evsel);
			continue;
		}
		cgroup = evsel->cgrp;
		finding = NULL;
		if (faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) && errno == ENOENT)
			finding = who_report__add_text(report, WHO_CAUSE__CGROUP_REMOVED, evsel,
						       cgroup_text(cgroup));
	}
}

/* Only a module's PMU can go. read() still gives the count, but ioctl() fails. */
static bool is_revoked(const struct evsel *evsel)
{
	u64 id;

	return evsel->pmu->type >= PERF_TYPE_MAX && !evsel->pmu->is_core &&
	       ioctl(who_evsel__fd(evsel, 0, 0), PERF_EVENT_IOC_ID, &id) && errno == ENODEV;
}

static void add_removed_pmus(struct who_report *report, const struct who_run *run)
{
	struct who_finding *finding = NULL;
	const struct perf_pmu *pmu = NULL;
	struct evsel *evsel;
	char *text;

	evlist__for_each_entry(run->evlist, evsel) {
		if (!is_in_kernel(evsel) || !evsel->pmu)
			continue;
		if (evsel->pmu == pmu) {
			who_finding__add_evsel(finding, evsel);
			continue;
		}
		pmu = evsel->pmu;
		finding = NULL;
		if (is_revoked(evsel) &&
		    asprintf(&text,
			     "The %s PMU was removed during the run, and its events with it.",
			     pmu->name) > 0)
			finding = who_report__add_text(report, WHO_CAUSE__PMU_REMOVED, evsel, text);
	}
}

/* For the end of a run. */
void who_report__add_endings(struct who_report *report, const struct who_run *run)
{
	who_report__add_offline_cpus(report, run);
	add_exec(report, run);
	add_removed_cgroups(report, run);
	add_removed_pmus(report, run);
}
