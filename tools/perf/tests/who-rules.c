// SPDX-License-Identifier: GPL-2.0
/* Test the conflict rules from a table, and against the kernel. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/bits.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "debug.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "tests.h"
#include "who/diagnosis.h"
#include "who/view.h"

#define PMU		9
#define TASK		100
#define ALL		WHO_PID__NONE
#define MAX_EVENTS	7

/* An event on @cpu for @task. */
#define ON(_cpu, _task, ...) { \
	.detail = WHO_DETAIL__FULL, .pmu_type = PMU, .cpu = _cpu, .target = _task, \
	.ctx_task = WHO_PID__NONE, __VA_ARGS__ }
#define TRACER(cpu, task, ...)	ON(cpu, task, .pmu_exclusive = true, __VA_ARGS__)
#define IDLE(cpu, task)		TRACER(cpu, task, .state = WHO_STATE__OFF)
#define WATCH(cpu, task)	ON(cpu, task, .state = WHO_STATE__OFF, .bp_type = HW_BREAKPOINT_W)
#define COUNT(cpu, task, ...)	ON(cpu, task, .state = WHO_STATE__ACTIVE, __VA_ARGS__)

static const struct refused_case {
	const char *name;
	enum who_failure failure;
	const char *cpus, *tids, *class;
	bool unlisted;
	struct who_info events[MAX_EVENTS];
	enum who_cause cause;
	const char *verdicts;	/* for each event: yes, possible, or a dot */
} refused_cases[] = {
	{ "CPU-wide against tasks, even dead ones", WHO_FAILURE__BUSY, "0",
	  .events = { IDLE(1, 7), TRACER(-1, WHO_PID__GONE, .state = WHO_STATE__EXIT),
		      COUNT(0, 7) },
	  .cause = WHO_CAUSE__SCOPE, .verdicts = "yy." },
	{ "same CPU", WHO_FAILURE__BUSY, "1-2",
	  .events = { IDLE(0, ALL), IDLE(1, ALL), TRACER(2, ALL, .state = WHO_STATE__REVOKED) },
	  .cause = WHO_CAUSE__SAME_CPU, .verdicts = ".y." },
	{ "same task", WHO_FAILURE__BUSY, "0", "100",
	  .events = { IDLE(-1, TASK), IDLE(1, TASK), IDLE(0, 7),
		      TRACER(0, TASK, .state = WHO_STATE__EXIT) },
	  .cause = WHO_CAUSE__SAME_TASK, .verdicts = "y..." },
	{ "an unseen copy", WHO_FAILURE__BUSY, "0", "100", .unlisted = true,
	  .events = { IDLE(0, 7), TRACER(0, 8, .state = WHO_STATE__OFF, .has_copies = true) },
	  .cause = WHO_CAUSE__SAME_TASK, .verdicts = ".p" },
	{ "no copy in the listing", WHO_FAILURE__BUSY, "0", "100",
	  .events = { TRACER(0, 8, .state = WHO_STATE__OFF, .has_copies = true) },
	  .cause = WHO_CAUSE__BUSY, .verdicts = "." },
	{ "LBR excludes PT", WHO_FAILURE__BUSY, "0", NULL, "pt",
	  .events = { COUNT(1, 7, .conflicts_with = "bts pt"), COUNT(0, ALL) },
	  .cause = WHO_CAUSE__CLASS, .verdicts = "y." },
	{ "LBR and PT coexist", WHO_FAILURE__BUSY, "0", NULL, "pt",
	  .events = { COUNT(1, 7, .conflicts_with = "bts") },
	  .cause = WHO_CAUSE__BUSY, .verdicts = "." },
	{ "slots of one task", WHO_FAILURE__NO_SLOT, "0-1", "100",
	  .events = { WATCH(0, ALL), WATCH(1, ALL), WATCH(0, TASK), WATCH(-1, TASK),
		      WATCH(-1, TASK), WATCH(-1, 7) },
	  .cause = WHO_CAUSE__SLOTS, .verdicts = "y.yyy." },
	{ "slots of the fullest task", WHO_FAILURE__NO_SLOT, "0",
	  .events = { WATCH(0, ALL), WATCH(0, ALL), WATCH(-1, 7), WATCH(0, 7), WATCH(-1, 8) },
	  .cause = WHO_CAUSE__SLOTS, .verdicts = "yyyy." },
	{ "slots freed meanwhile", WHO_FAILURE__NO_SLOT, "0",
	  .events = { WATCH(0, ALL) },
	  .cause = WHO_CAUSE__SLOTS, .verdicts = "." },
	{ "an unpatched kernel", WHO_FAILURE__BUSY, "0", .unlisted = true,
	  .events = { { .detail = WHO_DETAIL__TYPE, .pmu_type = PMU },
		      { .detail = WHO_DETAIL__TYPE, .pmu_type = PERF_TYPE_SOFTWARE } },
	  .cause = WHO_CAUSE__BUSY, .verdicts = "p." },
};

#define GENERAL		0xfULL
#define FIXED		BIT_ULL(WHO_FIRST_FIXED_COUNTER)
#define PINNED(cpu, task, usable, ...) \
	COUNT(cpu, task, .pinned = true, .counters_usable = usable, __VA_ARGS__)
#define FLEXIBLE(cpu, task, usable, ...) COUNT(cpu, task, .counters_usable = usable, __VA_ARGS__)
#define REG(value)	.shared_regs = { { reg_name, value, 1 } }

static const char reg_name[] = "filter";

/* The last event is the subject, which was turned away on CPU 0. */
static const struct starved_case {
	const char *name;
	u32 turned_away_by;
	struct who_info events[MAX_EVENTS];
	enum who_cause cause;
	const char *verdicts;
} starved_cases[] = {
	{ "not a fixed counter that it cannot use", WHO_AWAY__DRIVER | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, 3 | FIXED), PINNED(0, ALL, 3), PINNED(0, ALL, 3), PINNED(1, ALL, 3),
	    PINNED(0, ALL, FIXED << 1), FLEXIBLE(0, ALL, 3) },
	  WHO_CAUSE__COUNTERS, ".yy..." },
	{ "one that has pushed another into its way", WHO_AWAY__DRIVER | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, FIXED), PINNED(0, ALL, 1 | FIXED), FLEXIBLE(0, ALL, 1) },
	  WHO_CAUSE__COUNTERS, "yy." },
	{ "a missed turn", WHO_AWAY__BEHIND,
	  { PINNED(0, ALL, 3), FLEXIBLE(0, ALL, 3), FLEXIBLE(0, ALL, 3) },
	  WHO_CAUSE__NONE, "..." },
	{ "a task comes after CPU-wide events", WHO_AWAY__DRIVER | WHO_AWAY__FIRST,
	  { FLEXIBLE(0, ALL, 3), PINNED(-1, TASK, 3), PINNED(-1, 7, 3), FLEXIBLE(-1, TASK, 3) },
	  WHO_CAUSE__COUNTERS, "yy.." },
	{ "only the other value of a register",
	  WHO_AWAY__DRIVER | WHO_AWAY__REGISTER | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, GENERAL), PINNED(0, ALL, GENERAL, REG(1)),
	    FLEXIBLE(0, ALL, GENERAL, REG(2)) },
	  WHO_CAUSE__REGISTER, ".y." },
	{ "a pair", WHO_AWAY__DRIVER | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, 3), FLEXIBLE(0, ALL, 3, .counter_pair = true) },
	  WHO_CAUSE__COUNTERS, "y." },
	{ "an exclusive group", WHO_AWAY__EXCLUSIVE | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, GENERAL, .exclusive = true), FLEXIBLE(0, ALL, GENERAL) },
	  WHO_CAUSE__EXCLUSIVE, "y." },
	{ "a holder that has gone", WHO_AWAY__DRIVER | WHO_AWAY__FIRST,
	  { PINNED(0, ALL, GENERAL), FLEXIBLE(0, ALL, GENERAL) },
	  WHO_CAUSE__COUNTERS, ".." },
};

/* Returns the last event, or NULL. */
static const struct who_event *make_snapshot(struct who_snapshot *snapshot,
					     const struct who_info *events, size_t nr, bool listed)
{
	const struct who_event *last = NULL;

	if (who_snapshot__init(snapshot))
		return NULL;
	snapshot->listed = listed;
	for (size_t i = 0; i < nr; i++) {
		struct who_info info = events[i];

		info.id = i + 1;
		last = who_snapshot__add(snapshot, &info);
	}
	return who_snapshot__link(snapshot) ? NULL : last;
}

/* Frees the first two. */
static bool check_diagnosis(struct who_snapshot *snapshot, struct who_diagnosis diagnosis,
			    enum who_cause cause, const char *expected)
{
	char verdicts[MAX_EVENTS + 1] = "";
	const struct who_pick *pick;

	memset(verdicts, '.', snapshot->nr_events);
	who_selection__for_each(&diagnosis.culprits, pick)
		verdicts[pick->event->index] = pick->possible ? 'p' : 'y';
	pr_debug("cause %d, verdicts %s\n", diagnosis.shortage.cause, verdicts);

	who_selection__exit(&diagnosis.culprits);
	who_snapshot__exit(snapshot);
	return diagnosis.shortage.cause == cause && !strcmp(verdicts, expected);
}

static bool check_refused(const struct refused_case *c)
{
	const struct who_resources pmu = {
		.type = PMU, .traces = true, .exclusive_class = c->class,
		.data_slots = 4, .instruction_slots = 4,
	};
	const struct who_refused subject = {
		.failure = c->failure, .cpus = perf_cpu_map__new(c->cpus),
		.tids = c->tids ? intlist__new(c->tids) : NULL, .bp_type = HW_BREAKPOINT_W,
	};
	struct who_snapshot snapshot;
	const bool ok = make_snapshot(&snapshot, c->events, strlen(c->verdicts), !c->unlisted) &&
			check_diagnosis(&snapshot, who__diagnose_refused(&snapshot, &pmu, &subject),
					c->cause, c->verdicts);

	intlist__delete(subject.tids);
	perf_cpu_map__put(subject.cpus);
	return ok;
}

static bool check_starved(const struct starved_case *c)
{
	const struct who_resources pmu = { .type = PMU, .counters = 4 };
	struct who_snapshot snapshot;
	const struct who_starved subject = {
		.leader = make_snapshot(&snapshot, c->events, strlen(c->verdicts), /*listed=*/true),
		.turned_away_by = c->turned_away_by,
		.recorded = true,
	};

	return subject.leader &&
	       check_diagnosis(&snapshot, who__diagnose_starved(&snapshot, &pmu, &subject),
			       c->cause, c->verdicts);
}

static int test__table(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(refused_cases); i++)
		TEST_ASSERT_VAL(refused_cases[i].name, check_refused(&refused_cases[i]));
	for (size_t i = 0; i < ARRAY_SIZE(starved_cases); i++)
		TEST_ASSERT_VAL(starved_cases[i].name, check_starved(&starved_cases[i]));
	return TEST_OK;
}

#define SEED		20270102
#define ROUNDS		400
#define NR_TASKS	3
#define MAX_HOLDERS	10

struct kind {
	struct perf_event_attr attr;
};

struct spec {
	const struct kind *kind;
	pid_t pid;
	int cpu;
};

struct world {
	unsigned int seed;
	struct kind kinds[5];
	int nr_kinds;
	pid_t tasks[NR_TASKS];

	struct spec holders[MAX_HOLDERS], request;
	int fds[MAX_HOLDERS];
	bool named[MAX_HOLDERS];
	int nr_holders;
};

static int open_spec(const struct spec *spec)
{
	struct perf_event_attr attr = spec->kind->attr;
	const int fd = sys_perf_event_open(&attr, spec->pid, spec->cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int try_spec(const struct spec *spec)
{
	const int fd = open_spec(spec);

	return fd < 0 ? fd : close(fd);
}

static void add_kind(struct world *world, const char *pmu_name, struct kind kind)
{
	const struct perf_pmu *pmu = perf_pmus__find(pmu_name);

	kind.attr.type = pmu ? pmu->type : 0;
	kind.attr.size = sizeof(kind.attr);
	kind.attr.disabled = 1;
	if (pmu && !try_spec(&(struct spec){ &kind, -1, 0 }))
		world->kinds[world->nr_kinds++] = kind;
}

static void find_kinds(struct world *world)
{
	static long variable;

	add_kind(world, "breakpoint", (struct kind) { .attr = {
		.bp_type = HW_BREAKPOINT_W, .bp_addr = (unsigned long)&variable, .bp_len = 1,
	} });
	/* On some machines these have slots of their own. */
	add_kind(world, "breakpoint", (struct kind) { .attr = {
		.bp_type = HW_BREAKPOINT_X, .bp_addr = (unsigned long)find_kinds,
		.bp_len = sizeof(long),
	} });
	add_kind(world, "intel_pt", (struct kind) {});
	add_kind(world, "intel_bts", (struct kind) {});
	if (perf_pmus__find("intel_pt")) {
		add_kind(world, "cpu", (struct kind) { .attr = {
			.config = 0x3c, .sample_period = 1000000,
			.sample_type = PERF_SAMPLE_BRANCH_STACK,
			.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
		} });
	}
}

/* Mostly of the round's favourite kind, or conflicts would be rare. */
static struct spec random_spec(struct world *world, int favourite)
{
	const int task = rand_r(&world->seed) % (NR_TASKS + 1);
	const bool stray = rand_r(&world->seed) % 4 == 0;

	return (struct spec) {
		.kind = &world->kinds[stray ? rand_r(&world->seed) % world->nr_kinds : favourite],
		.pid = task == NR_TASKS ? -1 : world->tasks[task],
		.cpu = task == NR_TASKS ? rand_r(&world->seed) % 2 : rand_r(&world->seed) % 3 - 1,
	};
}

static void note_named(struct world *world, const struct who_view *view,
		       const struct who_pick *pick)
{
	const struct who_holder *holder = who_view__holders(view, pick->event);

	for (int i = 0; i < world->nr_holders; i++)
		world->named[i] |= !pick->possible && holder && holder->fd == world->fds[i];
}

static void name_holders(struct world *world, int err)
{
	const struct spec *spec = &world->request;
	const struct who_refused subject = {
		.failure = err == -ENOSPC ? WHO_FAILURE__NO_SLOT : WHO_FAILURE__BUSY,
		.cpus = spec->cpu < 0 ? perf_cpu_map__new_online_cpus() :
					perf_cpu_map__new_int(spec->cpu),
		.tids = spec->pid < 0 ? NULL : intlist__new(NULL),
		.bp_type = spec->kind->attr.bp_type,
	};
	struct who_diagnosis diagnosis;
	const struct who_pick *pick;
	struct who_resources pmu;
	struct who_view view;

	if (subject.tids)
		intlist__add(subject.tids, spec->pid);
	who_resources__read(&pmu, perf_pmus__find_by_type(spec->kind->attr.type));
	if (!who_view__init(&view, procfs__mountpoint())) {
		/* Every other round does without the listing. */
		who_view__collect(&view, rand_r(&world->seed) % 2 ? who_listing_path() : "", NULL);
		diagnosis = who__diagnose_refused(&view.snapshot, &pmu, &subject);
		who_view__find_holders(&view, &diagnosis.culprits);
		who_selection__for_each(&diagnosis.culprits, pick)
			note_named(world, &view, pick);
		who_selection__exit(&diagnosis.culprits);
		who_view__exit(&view);
	}
	intlist__delete(subject.tids);
	perf_cpu_map__put(subject.cpus);
}

static void close_holders(struct world *world, bool named)
{
	for (int i = 0; i < world->nr_holders; i++) {
		if (world->named[i] == named)
			close(world->fds[i]);
	}
}

/* How many copies of the request can be open at once. */
static int room_for_request(const struct world *world)
{
	int fds[32], nr = 0;

	while (nr < (int)ARRAY_SIZE(fds) && (fds[nr] = open_spec(&world->request)) >= 0)
		nr++;
	for (int i = 0; i < nr; i++)
		close(fds[i]);
	return nr;
}

/* With nothing else open, a holder that is in the way leaves less room for the request. */
static bool is_in_the_way(const struct world *world, const struct spec *holder)
{
	const int alone = room_for_request(world), fd = open_spec(holder);
	const int beside = room_for_request(world);

	close(fd);
	return fd >= 0 && beside < alone;
}

/* Returns 1 if the request was refused and explained rightly, 0 if it was not refused, or -1. */
static int play_round(struct world *world)
{
	const int favourite = rand_r(&world->seed) % world->nr_kinds;
	bool ok = true;
	int err;

	memset(world->named, 0, sizeof(world->named));
	world->nr_holders = 0;
	for (int tries = 1 + rand_r(&world->seed) % MAX_HOLDERS; tries; tries--) {
		world->holders[world->nr_holders] = random_spec(world, favourite);
		world->fds[world->nr_holders] = open_spec(&world->holders[world->nr_holders]);
		world->nr_holders += world->fds[world->nr_holders] >= 0;
	}

	world->request = random_spec(world, favourite);
	err = try_spec(&world->request);
	if (err) {
		name_holders(world, err);
		close_holders(world, /*named=*/true);
		ok = !try_spec(&world->request);
	}
	close_holders(world, /*named=*/false);

	for (int i = 0; i < world->nr_holders; i++)
		ok = ok && (!world->named[i] || is_in_the_way(world, &world->holders[i]));

	for (int i = 0; !ok && i <= world->nr_holders; i++) {
		const struct spec *spec = i < world->nr_holders ? &world->holders[i] :
								  &world->request;

		pr_debug("%s: type %u pid %d cpu %d\n",
			 spec == &world->request ? "request" : world->named[i] ? "named" : "other",
			 spec->kind->attr.type, spec->pid, spec->cpu);
	}
	return ok ? err != 0 : -1;
}

static bool kernel_describes_events(const struct world *world)
{
	const int fd = open_spec(&(struct spec){ world->kinds, -1, 0 });
	struct who_info info = {};
	struct who_view view;

	if (!who_view__init(&view, procfs__mountpoint())) {
		who_view__read_own(&view, fd, &info);
		who_view__exit(&view);
	}
	close(fd);
	return info.detail == WHO_DETAIL__FULL;
}

static int test__kernel(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct world world = { .seed = SEED };
	int refusals = 0, result = 0;

	find_kinds(&world);
	if (!world.nr_kinds || sysconf(_SC_NPROCESSORS_ONLN) < 2 ||
	    !kernel_describes_events(&world))
		return TEST_SKIP;

	for (int i = 0; i < NR_TASKS; i++) {
		world.tasks[i] = fork();
		if (!world.tasks[i]) {
			pause();
			_exit(0);
		}
	}
	for (int round = 0; round < ROUNDS && result >= 0; round++) {
		result = play_round(&world);
		refusals += result;
	}
	for (int i = 0; i < NR_TASKS; i++) {
		if (world.tasks[i] > 0 && !kill(world.tasks[i], SIGKILL))
			waitpid(world.tasks[i], NULL, 0);
	}

	pr_debug("%d refusals, on %d kinds of event\n", refusals, world.nr_kinds);
	return result >= 0 && refusals ? TEST_OK : TEST_FAIL;
}

static struct test_case tests__who_rules[] = {
	TEST_CASE("Rules", table),
	TEST_CASE_REASON_EXCLUSIVE("Random holders, with the kernel as the oracle", kernel,
				   "needs privilege, two CPUs and full fdinfo"),
	{ .name = NULL }
};

struct test_suite suite__who_rules = {
	.desc = "Event conflicts",
	.test_cases = tests__who_rules,
};
