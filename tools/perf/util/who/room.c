// SPDX-License-Identifier: GPL-2.0
/* Find out how many of our own events fit a PMU, without looking at any other process. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "survey.h"

/* A driver that takes a group of this size does not check groups. */
#define MAX_TRIAL_GROUP	48

/* A group that never runs. Drivers check it against an empty PMU, so nobody is disturbed. */
struct trial_group {
	int fds[MAX_TRIAL_GROUP + 1];
	int nr;
	pid_t pid;
	int cpu;
};

static bool try_to_add(struct trial_group *group, struct perf_event_attr attr)
{
	int fd;

	if (group->nr > MAX_TRIAL_GROUP)
		return false;
	attr.size = sizeof(attr);
	attr.disabled = !group->nr;
	attr.enable_on_exec = 0;
	attr.inherit = 0;
	attr.pinned = 0;
	attr.exclusive = 0;
	attr.use_clockid = 0;
	attr.write_backward = 0;
	fd = sys_perf_event_open(&attr, group->pid, group->cpu, group->nr ? group->fds[0] : -1,
				 PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		group->fds[group->nr++] = fd;
	return fd >= 0;
}

static void start_trial(struct trial_group *group, const struct who_loss *loss, bool with_watchdog)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1,
	};

	*group = (struct trial_group) {
		.pid = loss->place == WHO_ANY_CPU ? 0 : -1, .cpu = loss->place,
	};
	if (!try_to_add(group, attr) || !with_watchdog)
		return;
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	if (perf_pmus__supports_extended_type())
		attr.config |= (u64)loss->pmu->type << PERF_PMU_TYPE_SHIFT;
	try_to_add(group, attr);
}

/* Returns whether the group got as far as to be refused. */
static bool end_trial(struct trial_group *group)
{
	const bool refused = group->nr && group->nr <= MAX_TRIAL_GROUP;

	while (group->nr)
		close(group->fds[--group->nr]);
	return refused;
}

static bool is_on_pmu(const struct who_loss *loss, const struct evsel *member)
{
	return member->supported && member->pmu == who_evsel__hardware_member(loss->leader)->pmu &&
	       (loss->pmu == member->pmu || member->core.attr.precise_ip);
}

/* How many of our events the driver takes together. Also counts them all. */
static int count_by_trial(struct who_survey *survey, const struct who_loss *loss,
			  bool with_watchdog, int *events)
{
	struct trial_group group;
	struct evsel *leader, *member;
	bool full = false;
	int fit = 0;

	*events = 0;
	start_trial(&group, loss, with_watchdog);
	evlist__for_each_entry(survey->evlist, leader) {
		if (!who_survey__compete(loss->leader, leader))
			continue;
		for_each_group_evsel(member, leader) {
			if (!is_on_pmu(loss, member))
				continue;
			full = full || !group.nr || !try_to_add(&group, member->core.attr);
			++*events;
		}
		fit = full ? fit : *events;
	}
	end_trial(&group);
	return fit;
}

/* How many events like @attr the driver takes together, or 0 if it does not say. */
static int count_copies(const struct who_loss *loss, const struct perf_event_attr *attr)
{
	struct trial_group group;
	int copies = 0;

	start_trial(&group, loss, /*with_watchdog=*/false);
	while (group.nr && try_to_add(&group, *attr))
		copies++;
	return end_trial(&group) ? copies : 0;
}

/* For a core PMU that sysfs does not say it of. Returns WHO_UNKNOWN if that fails too. */
int who__count_general_counters(const struct perf_pmu *pmu)
{
	/* No CPU has a fixed counter for this. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_BRANCH_MISSES,
		.exclude_kernel = 1,
	};

	if (perf_pmus__supports_extended_type())
		attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	return count_copies(&(struct who_loss){ .pmu = pmu, .place = WHO_ANY_CPU }, &attr) ?:
	       WHO_UNKNOWN;
}

static struct who_room measure_by_trial(struct who_survey *survey, const struct who_loss *loss)
{
	struct who_room room = {
		.counters =
			count_copies(loss, &who_evsel__hardware_member(loss->leader)->core.attr),
	};

	room.fit_without_watchdog = count_by_trial(survey, loss, false, &room.events);
	room.fit = survey->watchdog_counters ? count_by_trial(survey, loss, true, &room.events) :
					       room.fit_without_watchdog;
	room.fewest_on = room.fit;
	room.mean_on = room.fit;
	return room;
}

static const struct who_event *add_own_group(struct who_snapshot *own, struct who_survey *survey,
					     struct evsel *leader, int cpu_idx, int thread)
{
	const struct who_event *first = NULL;
	struct evsel *member;

	for_each_group_evsel(member, leader) {
		const int fd = who_evsel__fd(member, cpu_idx, thread);
		const struct who_event *known = who_survey__find_own(survey, fd);
		struct who_event *event = NULL;
		struct who_info info;

		if (known)
			event = who_snapshot__add(own, &known->info);
		else if (fd >= 0 && !who_view__read_own(&survey->inquiry.view, fd, &info))
			event = who_snapshot__add(own, &info);
		if (event)
			event->own_fd = fd;
		first = member == leader ? event : first;
	}
	return first;
}

static struct who_room measure_described(struct who_survey *survey, const struct who_loss *loss)
{
	const struct perf_cpu cpu = perf_cpu_map__cpu(loss->leader->core.cpus, loss->cpu_idx);
	struct who_starved subject = {
		.watchdog_counters = survey->watchdog_counters,
		.own = calloc(evlist__nr_entries(survey->evlist), sizeof(void *)),
	};
	struct who_room room = {};
	struct who_snapshot own;
	struct evsel *evsel;

	if (!subject.own || who_snapshot__init(&own))
		goto out;
	evlist__for_each_entry(survey->evlist, evsel) {
		const int idx = max(perf_cpu_map__idx(evsel->core.cpus, cpu),
				    perf_cpu_map__has_any_cpu(evsel->core.cpus) - 1);

		if (idx < 0 || !who_survey__compete(loss->leader, evsel))
			continue;
		subject.own[subject.nr_own] = add_own_group(&own, survey, evsel, idx,
							    loss->thread);
		subject.nr_own += !!subject.own[subject.nr_own];
	}
	if (!who_snapshot__link(&own))
		room = who__measure_room(&survey->pmu, &subject);
	who_snapshot__exit(&own);
out:
	free(subject.own);
	return room;
}

/* For the groups that compete with that of @loss, whose PMU is the survey's. */
struct who_room who_survey__measure_room(struct who_survey *survey, const struct who_loss *loss)
{
	return survey->pmu.counters > 0 && loss->info.id ? measure_described(survey, loss) :
							    measure_by_trial(survey, loss);
}
