// SPDX-License-Identifier: GPL-2.0
/* Choose the events that 'perf who' shows, and read no more than that takes. */
#include "census.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/perf_event.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "probes.h"
#include "proc-text.h"
#include "strlist.h"
#include "subject.h"

/* Returns false if the whole listing is needed. */
static bool ask_for_pmus(struct who_query *query, struct strlist *names)
{
	struct str_node *name;

	strlist__for_each_entry(name, names) {
		const struct perf_pmu *pmu = perf_pmus__find(name->s);

		/* Inside the kernel, the two clocks are PMUs of their own. */
		if (!pmu || pmu->type == PERF_TYPE_SOFTWARE)
			return false;
		who_query__add(query, "pmu_type", pmu->type);
		if (strstr(pmu->name, "probe"))
			who_query__add(query, "pmu_type", PERF_TYPE_TRACEPOINT);
		if (arch_who__exclusive_class(pmu))
			who_query__add_classed(query);
	}
	return true;
}

static void collect(struct who_census *census, const struct who_options *options)
{
	const struct who_filter *filter = census->filter;
	struct who_query query = {};
	bool narrow = false;

	if (!strlist__empty(filter->pmus)) {
		narrow = ask_for_pmus(&query, filter->pmus);
	} else if (!intlist__empty(filter->pids) && !options->why) {
		narrow = who_view__ask_for_holders(census->view, &query, filter->pids);
		census->has_whole_pmus = false;
	}
	who_view__collect(census->view, who_listing_path(), narrow ? &query : NULL);
	who_query__exit(&query);
	who_view__collect_bare_mappings(census->view);
}

static bool add_thread(pid_t tid, void *threads)
{
	return intlist__findnew(threads, tid);
}

/* Mark each original that is, or has a copy, on one of the processes or on a cgroup of theirs. */
static bool *find_watchers(const struct who_view *view, struct intlist *targets)
{
	struct intlist *threads = intlist__new(NULL), *cgroups = intlist__new(NULL);
	bool *watches = threads && cgroups ? zalloc(view->snapshot.nr_events + 1) : NULL;
	const struct who_event *event;
	struct int_node *pid, *id;
	char path[32];

	intlist__for_each_entry(pid, targets) {
		struct intlist *above = watches ? who__cgroups_of_task(pid->i) : NULL;

		snprintf(path, sizeof(path), "%lu/task", pid->i);
		if (watches && add_thread(pid->i, threads))
			proc__walk_pids(view->walk.proc_fd, path, add_thread, threads);
		if (!above)
			continue;
		intlist__for_each_entry(id, above)
			intlist__add(cgroups, id->i);
		intlist__delete(above);
	}
	who_snapshot__for_each(&view->snapshot, event) {
		const struct who_info *info = &event->info;

		if (watches && (info->detail != WHO_DETAIL__FULL ||
				intlist__has_entry(threads, info->target) ||
				intlist__has_entry(threads, info->ctx_task) ||
				intlist__has_entry(cgroups, info->cgroup_id)))
			watches[event->root->index] = true;
	}
	intlist__delete(threads);
	intlist__delete(cgroups);
	return watches;
}

/* What the kernel does not say about an event cannot rule it out. */
static bool event_passes(const struct who_filter *filter, const struct who_info *info)
{
	if (info->parent || info->state == WHO_STATE__DEAD)
		return false;
	if (!strlist__empty(filter->pmus) && info->detail != WHO_DETAIL__NONE &&
	    !strlist__has_entry(filter->pmus, who_info__pmu_name(info)) &&
	    !strlist__has_entry(filter->pmus, who_info__probe_kind(info) ?: ""))
		return false;
	return !filter->cpus || info->cpu < 0 ||
	       perf_cpu_map__has(filter->cpus, (struct perf_cpu){ info->cpu });
}

/* The event is for one CPU, but a program on a probe or tracepoint runs on all of them. */
static bool runs_everywhere(const struct who_info *info)
{
	return info->bpf_prog_id && !who_info__has_target(info) &&
	       (info->type == PERF_TYPE_TRACEPOINT || who_info__probe_kind(info));
}

/* @view is ready to collect. Returns 0 or -ENOMEM; either way, call who_census__exit(). */
int who_census__take(struct who_census *census, struct who_view *view,
		     const struct who_options *options)
{
	const struct who_filter *filter = &options->filter;
	struct who_event *event;
	bool *watches = NULL;

	*census = (struct who_census) { .filter = filter, .view = view, .has_whole_pmus = true };
	collect(census, options);
	if (!intlist__empty(filter->targets)) {
		watches = find_watchers(view, filter->targets);
		if (!watches)
			return -ENOMEM;
	}

	who_snapshot__for_each(&view->snapshot, event) {
		if (runs_everywhere(&event->info))
			event->info.cpu = -1;
		if ((!watches || watches[event->index]) && event_passes(filter, &event->info))
			who_selection__add(&census->selection, (struct who_pick){ .event = event });
	}
	free(watches);
	who_view__find_holders(view, &census->selection);
	return who_rows__init(&census->rows, view, &census->selection,
			      options->per_fd ? ROW_UNIT__FD : ROW_UNIT__EVENT);
}

static bool is_in_cgroups(struct who_census *census, const struct who_row *row)
{
	const u64 id = row->holds->event->info.cgroup_id;
	char *measured = id ? who_rows__cgroup(&census->rows, id) : NULL;
	const char *own = census->process.cgroup;
	struct str_node *cgroup;
	bool found = false;

	strlist__for_each_entry(cgroup, census->filter->cgroups) {
		found |= (own && who_cgroup__contains(cgroup->s, own)) ||
			 (measured && who_cgroup__contains(cgroup->s, measured));
	}
	free(measured);
	return found;
}

static bool holder_passes(struct who_census *census, const struct who_row *row)
{
	const struct who_filter *filter = census->filter;
	const bool by_user = !intlist__empty(filter->uids);
	const bool by_cgroup = !strlist__empty(filter->cgroups);
	const pid_t pid = hold__pid(row->holds);

	if (!intlist__empty(filter->pids) && !intlist__has_entry(filter->pids, pid))
		return false;
	who_process__look_up(&census->process, census->view->walk.proc_fd, pid,
			     by_user || by_cgroup);
	return (!by_user || intlist__has_entry(filter->uids, census->process.uid)) &&
	       (!by_cgroup || is_in_cgroups(census, row));
}

/* As who_rows__next(), but only the rows that pass. */
int who_census__next(struct who_census *census, struct who_row *row)
{
	int ret;

	while ((ret = who_rows__next(&census->rows, row)) > 0 && !holder_passes(census, row))
		who_row__exit(row);
	return ret;
}

void who_census__exit(struct who_census *census)
{
	who_process__exit(&census->process);
	who_rows__exit(&census->rows);
	who_selection__exit(&census->selection);
}
