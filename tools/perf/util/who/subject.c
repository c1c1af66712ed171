// SPDX-License-Identifier: GPL-2.0
/* Find out what a snapshot does not say about a subject and its surroundings. */
#include "subject.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "cgroup.h"
#include "dwarf-regs.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "snapshot.h"
#include "util.h"

/* The IDs of cgroup @name and of those above it, or NULL if they cannot be had. */
struct intlist *who__cgroups_above(const char *name)
{
	struct cgroup *cgroup = cgroup__new(name, /*do_open=*/false);
	struct intlist *ids = cgroup ? intlist__new(NULL) : NULL;

	while (ids) {
		if (read_cgroup_id(cgroup) || cgroup->id == -1ULL ||
		    !intlist__findnew(ids, cgroup->id)) {
			intlist__delete(ids);
			ids = NULL;
		} else if (cgroup->name[0]) {
			*(strrchr(cgroup->name, '/') ?: cgroup->name) = '\0';
		} else {
			break;
		}
	}
	cgroup__put(cgroup);
	return ids;
}

/* The same for the cgroup of a thread, in the hierarchy that has the perf_event controller. */
struct intlist *who__cgroups_of_task(pid_t tid)
{
	const bool unified = cgroup_is_v2("perf_event") > 0;
	struct intlist *ids = NULL;
	char file[PATH_MAX], *text, *rest, *line;
	size_t len;

	snprintf(file, sizeof(file), "%s/%d/cgroup", procfs__mountpoint() ?: "", tid);
	if (filename__read_str(file, &text, &len))
		return NULL;

	/* Each line is HIERARCHY:CONTROLLERS:PATH. */
	for (rest = text; !ids && (line = strsep(&rest, "\n"));) {
		const char *controllers = strsep(&line, ":") && line ? strsep(&line, ":") : NULL;

		if (line && (unified ? !*controllers : !!strstr(controllers, "perf_event")))
			ids = who__cgroups_above(line);
	}
	free(text);
	return ids;
}

/* The CPU on which @tid runs or waits to run, or -1. */
static int running_cpu(pid_t tid)
{
	char file[PATH_MAX], *text, *field;
	size_t len;
	int cpu;

	snprintf(file, sizeof(file), "%s/%d/task/%d/stat", procfs__mountpoint() ?: "", tid, tid);
	if (filename__read_str(file, &text, &len))
		return -1;

	/* After the name come the state, which is field 3, and in field 39 the CPU. */
	field = strrchr(text, ')');
	if (field && strncmp(field, ") R", 3))
		field = NULL;
	for (int i = 3; field && i <= 39; i++)
		field = strchr(field + 1, ' ');
	cpu = field ? atoi(field) : -1;
	free(text);
	return cpu;
}

/* The threads that have enabled hardware events, each with its running_cpu() in priv. */
struct intlist *who__find_running(const struct who_snapshot *snapshot)
{
	struct intlist *running = intlist__new(NULL);
	const struct who_event *event;

	who_snapshot__for_each(snapshot, event) {
		const pid_t tid = who_info__task(&event->info);
		struct int_node *node;

		if (!running || tid <= 0 || event->info.turned_away == WHO_INFO_NO_RECORD ||
		    event->info.state < WHO_STATE__INACTIVE || intlist__has_entry(running, tid))
			continue;
		node = intlist__findnew(running, tid);
		if (node)
			node->priv = (void *)(long)running_cpu(tid);
	}
	return running;
}

/* Those of @running that are on @cpu and, unless @cgroup_id is 0, inside that cgroup. */
struct intlist *who__running_on(struct intlist *running, int cpu, u64 cgroup_id)
{
	struct intlist *here = running ? intlist__new(NULL) : NULL;
	struct int_node *node;

	if (!here)
		return NULL;
	intlist__for_each_entry(node, running) {
		struct intlist *cgroups;

		if ((long)node->priv != cpu)
			continue;
		cgroups = cgroup_id ? who__cgroups_of_task(node->i) : NULL;
		if (!cgroup_id || (cgroups && intlist__has_entry(cgroups, cgroup_id)))
			intlist__add(here, node->i);
		intlist__delete(cgroups);
	}
	return here;
}

/* *@cpus may be NULL. */
void who__add_cpu(struct perf_cpu_map **cpus, int cpu)
{
	struct perf_cpu_map *one = perf_cpu_map__new_int(cpu);

	perf_cpu_map__merge(cpus, one);
	perf_cpu_map__put(one);
}

/* A thread that cannot be asked may run anywhere. One that has no ID is taken to be like us. */
bool who__may_run_on(pid_t tid, int cpu)
{
	cpu_set_t allowed;

	return sched_getaffinity(max(tid, 0), sizeof(allowed), &allowed) ||
	       CPU_ISSET(cpu, &allowed);
}

/*
 * The counters that the NMI watchdog may use, if it is on. They are those of
 * any event for cycles, so this opens one that never runs.
 */
u64 who__watchdog_counters(const struct perf_pmu *pmu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	struct who_info info;
	u64 counters = 0;
	int fd;

	/* Elsewhere the CPUs often watch each other, which takes no counter. */
	if (EM_HOST != EM_X86_64 && EM_HOST != EM_386)
		return 0;
	if (!pmu->is_core || !sysctl__nmi_watchdog_enabled())
		return 0;

	if (perf_pmus__supports_extended_type())
		attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	fd = sys_perf_event_open(&attr, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1,
				 PERF_FLAG_FD_CLOEXEC);
	if (who_info__read_own(&info, fd))
		counters = info.counters_usable;
	if (fd >= 0)
		close(fd);
	return counters ?: ~0ULL;
}
