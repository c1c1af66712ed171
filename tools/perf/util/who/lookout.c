// SPDX-License-Identifier: GPL-2.0
/* Tell a healthy run from one that is worth a look, at next to no cost. */
#include "lookout.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <perf/cpumap.h>

#include "evlist.h"
#include "evsel.h"
#include "info.h"
#include "pmu.h"
#include "time-utils.h"
#include "usage.h"

/* Before the events are enabled. This opens nothing. */
void who_lookout__init(struct who_lookout *lookout)
{
	*lookout = (struct who_lookout) { .fd = -1, .last_loss = rdclock() };
}

void who_lookout__exit(struct who_lookout *lookout)
{
	if (lookout->fd >= 0)
		close(lookout->fd);
}

/* Find out whether the kernel has announced a loss, of any event. */
void who_lookout__read(struct who_lookout *lookout)
{
	char text[PATH_MAX];
	ssize_t len;
	u64 time;

	if (!lookout->looked) {
		snprintf(text, sizeof(text), "%s/kernel/perf_event_last_loss",
			 sysfs__mountpoint() ?: "");
		lookout->fd = open(text, O_RDONLY | O_CLOEXEC);
		lookout->looked = true;
	}
	len = lookout->fd < 0 ? 0 : pread(lookout->fd, text, sizeof(text) - 1, 0);
	text[len > 0 ? len : 0] = '\0';
	time = strtoull(text, NULL, 10);
	if (time <= lookout->last_loss)
		return;
	lookout->last_loss = time;
	lookout->announcements++;
}

static bool is_open_group(struct evsel *evsel)
{
	return evsel__is_group_leader(evsel) && evsel->supported && evsel->core.fd &&
	       !evsel__is_bpf(evsel) && who_evsel__hardware_member(evsel);
}

static bool was_turned_away(const struct evsel *leader)
{
	struct xyarray *fds = leader->core.fd;
	struct who_info info;

	for (size_t i = 0; i < fds->entries; i++) {
		if (who_info__read_own(&info, who_evsel__fd(leader, i / xyarray__max_y(fds),
							    i % xyarray__max_y(fds))) &&
		    info.turned_away_by)
			return true;
	}
	return false;
}

static bool are_in_one_list(struct evsel *a, struct evsel *b)
{
	const struct evsel *x = who_evsel__hardware_member(a), *y = who_evsel__hardware_member(b);

	return x->pmu == y->pmu && x->core.attr.precise_ip == y->core.attr.precise_ip &&
	       a->core.attr.pinned == b->core.attr.pinned && a->cgrp == b->cgrp &&
	       perf_cpu_map__equal(a->core.cpus, b->core.cpus);
}

/* No group is tried after one that fails, so the last of each list speaks for it. */
static bool any_turned_away(struct evlist *evlist)
{
	struct evsel *evsel, *last = NULL;

	evlist__for_each_entry_reverse(evlist, evsel) {
		if (!is_open_group(evsel) || (last && are_in_one_list(evsel, last)))
			continue;
		if (was_turned_away(evsel))
			return true;
		last = evsel;
	}
	return false;
}

static bool is_read_locally(struct evsel *evsel)
{
	return is_open_group(evsel) && !evsel->opened_on_task && evsel->pmu &&
	       !evsel->pmu->is_uncore;
}

/* Without the kernel's record. Reading an event of the CPU that we are on interrupts no other. */
static bool any_lost_here(struct evlist *evlist)
{
	const struct perf_cpu here = { sched_getcpu() };
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const int idx = is_read_locally(evsel) ? perf_cpu_map__idx(evsel->core.cpus, here) :
							 -1;
		struct who_times times;

		if (idx < 0)
			continue;
		times = who_evsel__times(evsel, idx, 0, WHO_SOURCE__READ);
		if (times.running < times.enabled ||
		    who_evsel__has_failed(evsel, who_evsel__fd(evsel, idx, 0)))
			return true;
	}
	return false;
}

/* Returns whether there is a new announcement, and finds out whether @evlist is touched. */
bool who_lookout__look(struct who_lookout *lookout, struct evlist *evlist)
{
	bool announced;

	who_lookout__read(lookout);
	announced = lookout->examined != lookout->announcements;
	lookout->examined = lookout->announcements;
	if (!lookout->touched)
		lookout->touched = lookout->fd < 0 ? any_lost_here(evlist) :
						     announced && any_turned_away(evlist);
	return announced;
}

/* Whether looking again, with no announcement, could find anything. */
bool who_lookout__can_see(const struct who_lookout *lookout, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (lookout->touched || (lookout->fd < 0 && is_read_locally(evsel)))
			return true;
	}
	return false;
}
