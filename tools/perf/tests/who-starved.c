// SPDX-License-Identifier: GPL-2.0
/*
 * Start random holders, and make a random request. The kernel is the oracle:
 *
 *  - perf speaks exactly when the request gets no time;
 *  - with just the named holders gone, the request gets all its time; and
 *  - each named holder has something that the request can use.
 */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>

#include "cgroup.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "pmu.h"
#include "pmus.h"
#include "target.h"
#include "tests.h"
#include "util.h"
#include "who/report.h"
#include "who/usage.h"

#define SEED		20270102
#define ROUNDS		40
#define MAX_HOLDERS	7
#define MAX_MEMBERS	4
/* Enough rotations for every group to have been first. */
#define MAX_REFUSALS	(4 * MAX_HOLDERS)
#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"

/* Those that a PMU does not have are left out. */
static const char *const all_kinds[] = {
	"branches", "branch-misses", "cpu-cycles", "instructions", "ref-cycles", "stall_frontend",
	/* On AMD, this needs a pair of counters. */
	"event=0x3,umask=0xff",
	"event=0xb7,umask=1,offcore_rsp=0x10001", "event=0xb7,umask=1,offcore_rsp=0x10002",
	"event=0xb7,umask=1,offcore_rsp=0x10004",
};

/* In the first three, a group is there whenever the worker is. */
enum place {
	PLACE__CPU,
	PLACE__WORKER,
	PLACE__CGROUP,
	PLACE__OTHER_CPU,
	PLACE__SLEEPER,
	PLACE__EMPTY_CGROUP,
};

struct group {
	const char *kinds[MAX_MEMBERS];
	int nr;
	enum place place;
	bool pinned;
	bool exclusive;
};

struct world {
	unsigned int seed;
	/* Where the worker spins. */
	int cpu;
	const struct perf_pmu *pmu;
	const char *kinds[ARRAY_SIZE(all_kinds)];
	int nr_kinds;
	pid_t worker, sleeper;
	char cgroup_root[PATH_MAX];
	/* The worker's, and an empty one. */
	char cgroups[2][32];

	struct group request, groups[MAX_HOLDERS];
	pid_t holders[MAX_HOLDERS];
	bool named[MAX_HOLDERS];
	int nr_holders;
};

static void print_events(const struct world *world, const struct group *group, char *buf,
			 size_t size)
{
	size_t len = 0;

	for (int i = 0; i < group->nr; i++) {
		len += scnprintf(buf + len, size - len, "%c%s/%s/", i ? ',' : '{', world->pmu->name,
				 group->kinds[i]);
	}
	scnprintf(buf + len, size - len, "}%s%s%s", group->pinned || group->exclusive ? ":" : "",
		  group->pinned ? "D" : "", group->exclusive ? "e" : "");
}

static struct evlist *parse_group(const struct world *world, const struct group *group)
{
	struct evlist *evlist = evlist__new();
	struct parse_events_error error;
	char events[256];

	print_events(world, group, events, sizeof(events));
	parse_events_error__init(&error);
	if (evlist && parse_events(evlist, events, &error)) {
		evlist__put(evlist);
		evlist = NULL;
	}
	parse_events_error__exit(&error);
	return evlist;
}

/* Returns NULL if the PMU cannot count that. */
static struct evlist *start_group(const struct world *world, const struct group *group)
{
	const enum place place = group->place;
	struct evlist *evlist = parse_group(world, group);
	struct target target = {};
	struct evsel *evsel;
	char number[16];

	if (!evlist)
		return NULL;
	if (place == PLACE__WORKER || place == PLACE__SLEEPER) {
		sprintf(number, "%d", place == PLACE__WORKER ? world->worker : world->sleeper);
		target.tid = number;
	} else {
		sprintf(number, "%d", place == PLACE__OTHER_CPU ? !world->cpu : world->cpu);
		target.cpu_list = number;
	}
	evlist__for_each_entry(evlist, evsel) {
		evsel->core.attr.disabled = evsel__is_group_leader(evsel);
		evsel->core.attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (place == PLACE__CGROUP || place == PLACE__EMPTY_CGROUP)
			evsel->cgrp = cgroup__new(world->cgroups[place != PLACE__CGROUP], true);
	}
	if (evlist__create_maps(evlist, &target) || evlist__empty(evlist) || evlist__open(evlist)) {
		evlist__put(evlist);
		return NULL;
	}
	evlist__enable(evlist);
	return evlist;
}

/* What the kernel says about the leader now. */
static struct who_info look_at(struct evlist *evlist)
{
	struct perf_evsel *leader = &evlist__first(evlist)->core;
	struct perf_counts_values counts;
	struct who_info info = {};
	struct who_view view;

	/* This brings the times up to date. */
	perf_evsel__read(leader, 0, 0, &counts);
	if (!who_view__init(&view, procfs__mountpoint())) {
		who_view__read_own(&view, *(const int *)xyarray__entry(leader->fd, 0, 0), &info);
		who_view__exit(&view);
	}
	return info;
}

/* Wait until the request has run for @ns, or has been turned away time and again. */
static struct who_info watch(struct evlist *evlist, u64 ns)
{
	struct who_info info;
	int tries = 1000;

	do {
		usleep(5000);
		info = look_at(evlist);
	} while (--tries && info.total_time_running < ns && info.turned_away < MAX_REFUSALS &&
		 info.state != WHO_STATE__ERROR);
	evlist__disable(evlist);
	return look_at(evlist);
}

static bool gets_all_its_time(const struct world *world)
{
	struct evlist *evlist = start_group(world, &world->request);
	const struct who_info info = watch(evlist, 20 * NSEC_PER_MSEC);

	evlist__put(evlist);
	/* It still waits behind groups that fail for lack of something else. */
	return info.total_time_running && !(info.turned_away_by & ~WHO_AWAY__BEHIND);
}

static pid_t start_process(void)
{
	const pid_t pid = fork();

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static void end_process(pid_t pid)
{
	if (pid > 0 && !kill(pid, SIGKILL))
		waitpid(pid, NULL, 0);
}

static pid_t start_holder(const struct world *world, const struct group *group)
{
	const pid_t pid = start_process();

	if (!pid) {
		start_group(world, group);
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

static void end_holders(const struct world *world, bool named)
{
	for (int i = 0; i < world->nr_holders; i++) {
		if (world->named[i] == named)
			end_process(world->holders[i]);
	}
}

/* How many events of @kind can be pinned on the worker's CPU, after as many of @first as fit. */
static int room_for(const struct world *world, const char *kind, const char *first)
{
	const struct group one = { .kinds = { first ?: kind }, .nr = 1, .pinned = true };
	struct evlist *evlist = start_group(world, &one);
	const bool fits = look_at(evlist).state == WHO_STATE__ACTIVE;
	int room = 0;

	if (fits)
		room = !first + room_for(world, kind, first);
	evlist__put(evlist);
	return !fits && first ? room_for(world, kind, NULL) : room;
}

static bool is_in_the_way(const struct world *world, const struct group *holder)
{
	bool found = holder->exclusive || world->request.exclusive;

	for (int i = 0; i < holder->nr * world->request.nr && !found; i++) {
		const char *wanted = world->request.kinds[i / holder->nr];

		found = room_for(world, wanted, holder->kinds[i % holder->nr]) <
			room_for(world, wanted, NULL);
	}
	return found && holder->place <= PLACE__CGROUP;
}

static int roll(struct world *world, int sides)
{
	return rand_r(&world->seed) % sides;
}

static struct group random_group(struct world *world, bool is_request)
{
	struct group group = { .nr = 1 + roll(world, MAX_MEMBERS) };

	group.place = roll(world, is_request || roll(world, 2) ? PLACE__CGROUP + 1 :
								 PLACE__EMPTY_CGROUP + 1);
	group.pinned = is_request ? !roll(world, 4) : roll(world, 3);
	group.exclusive = !roll(world, 12);
	for (int i = 0; i < group.nr; i++)
		group.kinds[i] = world->kinds[roll(world, world->nr_kinds)];
	return group;
}

/* What perf says about @evlist, or NULL. */
static char *explain(struct world *world, struct evlist *evlist)
{
	struct who_report *report = who_report__new();
	char *text, line[32];

	/* The facts of all the rounds would bury those of one that fails. */
	verbose--;
	who_report__add_losses(report, evlist, &(struct who_usage){}, /*with_gaps=*/true);
	verbose++;
	text = who_report__text(report, /*with_shares=*/false);
	who_report__delete(report);

	for (int i = 0; i < world->nr_holders; i++) {
		sprintf(line, " PID %d ", world->holders[i]);
		world->named[i] = text && strstr(text, line);
	}
	return text;
}

static void print_round(const struct world *world, const char *fault, const char *text)
{
	char events[256];

	for (int i = 0; i < world->nr_holders; i++) {
		print_events(world, &world->groups[i], events, sizeof(events));
		pr_debug("PID %d, place %d: %s\n", world->holders[i], world->groups[i].place,
			 events);
	}
	print_events(world, &world->request, events, sizeof(events));
	pr_debug("request, place %d: %s\n%s%s\n", world->request.place, events, text ?: "", fault);
}

/* Returns 1 if the request was starved and that was explained rightly, 0 if it ran, or -1. */
static int play_round(struct world *world)
{
	struct evlist *evlist;
	const char *fault = NULL;
	bool starved, watchdog;
	struct who_info info;
	char *text;

	world->nr_holders = 1 + roll(world, MAX_HOLDERS);
	for (int i = 0; i < world->nr_holders; i++) {
		world->groups[i] = random_group(world, /*is_request=*/false);
		world->holders[i] = start_holder(world, &world->groups[i]);
	}
	do {
		world->request = random_group(world, /*is_request=*/true);
		evlist = start_group(world, &world->request);
	} while (!evlist);

	/* What a pinned group has counted is lost when it fails. */
	info = watch(evlist, world->request.pinned ? 10 * NSEC_PER_MSEC : 1);
	starved = !info.total_time_running || info.state == WHO_STATE__ERROR;
	text = explain(world, evlist);
	evlist__put(evlist);

	end_holders(world, /*named=*/true);
	watchdog = text && strstr(text, "(watchdog)");
	if (watchdog)
		filename__write_int(WATCHDOG, 0);
	if (starved != !!text)
		fault = starved ? "It got no time, and perf was silent." : "It did get time.";
	else if (starved && !gets_all_its_time(world))
		fault = "Those are not all that are in its way.";
	end_holders(world, /*named=*/false);
	if (watchdog)
		filename__write_int(WATCHDOG, 1);

	/* A group that is stuck has the request's place in the queue. */
	for (int i = 0; i < world->nr_holders && !fault; i++) {
		if (world->named[i] && !strstr(text, "does not rotate") &&
		    !is_in_the_way(world, &world->groups[i]))
			fault = "One of those has nothing that it can use.";
	}
	if (fault)
		print_round(world, fault, text);
	free(text);
	return fault ? -1 : starved;
}

static int move_to_cpu(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(pid, sizeof(set), &set);
}

/* Returns false if the kernel does not describe the counters of that CPU. */
static bool choose_cpu(struct world *world, int cpu)
{
	struct perf_pmu *pmu = NULL;

	do {
		pmu = perf_pmus__scan_core(pmu);
	} while (pmu && !perf_cpu_map__has(pmu->cpus, (struct perf_cpu){ cpu }));
	world->pmu = pmu;
	world->cpu = cpu;
	world->nr_kinds = 0;
	if (!pmu || move_to_cpu(world->worker, cpu) || move_to_cpu(0, !cpu))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(all_kinds); i++) {
		const struct group one = { .kinds = { all_kinds[i] }, .nr = 1 };
		struct evlist *evlist = start_group(world, &one);

		if (evlist && look_at(evlist).counters_usable)
			world->kinds[world->nr_kinds++] = all_kinds[i];
		evlist__put(evlist);
	}
	return world->nr_kinds;
}

static const char *cgroup_path(const struct world *world, int index, const char *file)
{
	static char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/%s/%s", world->cgroup_root, world->cgroups[index], file);
	return path;
}

static bool make_world(struct world *world)
{
	world->sleeper = start_process();
	while (!world->sleeper)
		pause();
	world->worker = start_process();
	while (!world->worker)
		;

	if (cgroupfs_find_mountpoint(world->cgroup_root, sizeof(world->cgroup_root), "perf_event"))
		return false;
	for (int i = 0; i < 2; i++) {
		sprintf(world->cgroups[i], "perf-test-%d-%d", getpid(), i);
		if (mkdir(cgroup_path(world, i, ""), 0755))
			return false;
	}
	return !filename__write_int(cgroup_path(world, 0, "cgroup.procs"), world->worker);
}

static int play_rounds(struct world *world)
{
	const int rounds = atoi(getenv("PERF_TEST_WHO_ROUNDS") ?: "0") ?: ROUNDS;
	int starved = 0, faults = 0;

	for (int round = 0; round < rounds && faults < 5; round++) {
		unsigned int seed;
		int result;

		/* On a hybrid machine the two may be of different kinds. */
		if (round % 10 == 0 && !choose_cpu(world, round / 10 % 2))
			return TEST_SKIP;
		seed = world->seed;
		result = play_round(world);
		/* Another task can take the worker's CPU at the moment when perf looks. */
		if (result < 0) {
			world->seed = seed;
			result = play_round(world);
		}
		starved += result > 0;
		faults += result < 0;
	}
	pr_debug("%d of %d requests were starved\n", starved, rounds);
	return starved && !faults ? TEST_OK : TEST_FAIL;
}

static int test__starved(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct world world = { .seed = SEED };
	const int result = make_world(&world) ? play_rounds(&world) : TEST_SKIP;

	end_process(world.worker);
	end_process(world.sleeper);
	for (int i = 0; i < 2 && world.cgroups[i][0]; i++)
		rmdir(cgroup_path(&world, i, ""));
	return result;
}

static struct test_case tests__who_starved[] = {
	TEST_CASE_REASON_EXCLUSIVE("Random starvation, with the kernel as the oracle", starved,
				   "needs root, two CPUs, cgroups and described counters"),
	{ .name = NULL }
};

struct test_suite suite__who_starved = {
	.desc = "Starved events",
	.test_cases = tests__who_starved,
};
