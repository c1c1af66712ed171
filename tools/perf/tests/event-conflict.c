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
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "debug.h"
#include "event-conflict.h"
#include "event-set.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "tests.h"

#define PMU		9
#define TASK		100
#define ALL		EVENT_PID__NONE
#define MAX_EVENTS	7

/* An event on @cpu for @task. */
#define ON(_cpu, _task, ...) { \
	.detail = EVENT_DETAIL__FULL, .pmu_type = PMU, .cpu = _cpu, .target = _task, \
	.ctx_task = EVENT_PID__NONE, __VA_ARGS__ }
#define TRACER(cpu, task, ...)	ON(cpu, task, .pmu_exclusive = true, __VA_ARGS__)
#define IDLE(cpu, task)		TRACER(cpu, task, .state = EVENT_STATE__OFF)
#define WATCH(cpu, task)	ON(cpu, task, .state = EVENT_STATE__OFF, .bp_type = HW_BREAKPOINT_W)
#define COUNT(cpu, task, ...)	ON(cpu, task, .state = EVENT_STATE__ACTIVE, __VA_ARGS__)
#define PINNED(cpu, task)	COUNT(cpu, task, .pinned = true)

static const struct rule_case {
	const char *name;
	enum failure failure;
	const char *cpus, *tids, *class;
	bool unlisted;
	struct event_info events[MAX_EVENTS];
	enum conflict_rule rule;
	const char *verdicts;	/* for each event: yes, possible, or a dot */
} rule_cases[] = {
	{ "CPU-wide against tasks, even dead ones", FAILURE__BUSY, "0",
	  .events = { IDLE(1, 7), TRACER(-1, EVENT_PID__GONE, .state = EVENT_STATE__EXIT),
		      COUNT(0, 7) },
	  .rule = RULE__SCOPE, .verdicts = "yy." },
	{ "same CPU", FAILURE__BUSY, "1-2",
	  .events = { IDLE(0, ALL), IDLE(1, ALL), TRACER(2, ALL, .state = EVENT_STATE__REVOKED) },
	  .rule = RULE__SAME_CPU, .verdicts = ".y." },
	{ "same task", FAILURE__BUSY, "0", "100",
	  .events = { IDLE(-1, TASK), IDLE(1, TASK), IDLE(0, 7),
		      TRACER(0, TASK, .state = EVENT_STATE__EXIT) },
	  .rule = RULE__SAME_TASK, .verdicts = "y..." },
	{ "an unseen copy", FAILURE__BUSY, "0", "100", .unlisted = true,
	  .events = { IDLE(0, 7), TRACER(0, 8, .state = EVENT_STATE__OFF, .inherit = true) },
	  .rule = RULE__SAME_TASK, .verdicts = ".p" },
	{ "no copy in the listing", FAILURE__BUSY, "0", "100",
	  .events = { TRACER(0, 8, .state = EVENT_STATE__OFF, .inherit = true) },
	  .rule = RULE__NONE, .verdicts = "." },
	{ "LBR excludes PT", FAILURE__BUSY, "0", NULL, "pt",
	  .events = { COUNT(1, 7, .conflicts_with = "bts pt"), COUNT(0, ALL) },
	  .rule = RULE__CLASS, .verdicts = "y." },
	{ "LBR and PT coexist", FAILURE__BUSY, "0", NULL, "pt",
	  .events = { COUNT(1, 7, .conflicts_with = "bts") },
	  .rule = RULE__NONE, .verdicts = "." },
	{ "slots of one task", FAILURE__NO_SLOT, "0-1", "100",
	  .events = { WATCH(0, ALL), WATCH(1, ALL), WATCH(0, TASK), WATCH(-1, TASK),
		      WATCH(-1, TASK), WATCH(-1, 7) },
	  .rule = RULE__SLOTS, .verdicts = "y.yyy." },
	{ "slots of the fullest task", FAILURE__NO_SLOT, "0",
	  .events = { WATCH(0, ALL), WATCH(0, ALL), WATCH(-1, 7), WATCH(0, 7), WATCH(-1, 8) },
	  .rule = RULE__SLOTS, .verdicts = "yyyy." },
	{ "slots freed meanwhile", FAILURE__NO_SLOT, "0",
	  .events = { WATCH(0, ALL) },
	  .rule = RULE__NONE, .verdicts = "." },
	{ "pinned counters", FAILURE__NEVER_RAN, "0",
	  .events = { PINNED(0, ALL), PINNED(1, ALL), COUNT(0, ALL),
		      ON(0, ALL, .pinned = true, .state = EVENT_STATE__ERROR),
		      COUNT(0, ALL, .exclusive = true) },
	  .rule = RULE__COUNTERS, .verdicts = "y...y" },
	{ "a task comes after CPU-wide events", FAILURE__NEVER_RAN, "0-1", "100",
	  .events = { PINNED(0, ALL), COUNT(0, ALL), PINNED(1, ALL), PINNED(-1, TASK),
		      PINNED(-1, 7), COUNT(-1, TASK) },
	  .rule = RULE__COUNTERS, .verdicts = "yy.y.." },
	{ "an unpatched kernel", FAILURE__BUSY, "0", .unlisted = true,
	  .events = { { .detail = EVENT_DETAIL__TYPE, .pmu_type = PMU },
		      { .detail = EVENT_DETAIL__TYPE, .pmu_type = PERF_TYPE_SOFTWARE } },
	  .rule = RULE__UNKNOWN, .verdicts = "p." },
};

static bool check_rule_case(const struct rule_case *c)
{
	struct conflict_request request = {
		.failure = c->failure, .pmu_type = PMU, .pmu_traces = true,
		.exclusive_class = c->class, .cpus = perf_cpu_map__new(c->cpus),
		.tids = c->tids ? intlist__new(c->tids) : NULL,
		.bp_type = HW_BREAKPOINT_W, .bp_slots = 4,
	};
	char verdicts[MAX_EVENTS + 1] = "";
	const struct live_event *event;
	enum conflict_rule rule;
	struct event_set set;
	size_t nr = 0;

	if (event_set__init(&set, /*proc_root=*/NULL))
		return false;
	set.listed = !c->unlisted;
	for (size_t i = 0; c->verdicts[i]; i++)
		event_set__add(&set, &c->events[i]);

	rule = event_set__judge(&set, &request);
	event_set__for_each(&set, event)
		verdicts[nr++] = ".py"[event->verdict];
	pr_debug("%s: rule %d, verdicts %s\n", c->name, rule, verdicts);

	event_set__exit(&set);
	intlist__delete(request.tids);
	perf_cpu_map__put(request.cpus);
	return rule == c->rule && !strcmp(verdicts, c->verdicts);
}

static int test__table(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(rule_cases); i++)
		TEST_ASSERT_VAL(rule_cases[i].name, check_rule_case(&rule_cases[i]));
	return TEST_OK;
}

#define SEED		20270102
#define ROUNDS		400
#define NR_TASKS	3
#define MAX_HOLDERS	10

struct kind {
	struct perf_event_attr attr;
	const char *class;
};

struct spec {
	const struct kind *kind;
	pid_t pid;
	int cpu;
};

struct world {
	unsigned int seed;
	struct kind kinds[4];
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
	add_kind(world, "intel_pt", (struct kind) { .class = "pt" });
	add_kind(world, "intel_bts", (struct kind) { .class = "bts" });
	if (perf_pmus__find("intel_pt")) {
		add_kind(world, "cpu", (struct kind) { .class = "lbr", .attr = {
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

static void name_holders(struct world *world, int err)
{
	const struct spec *spec = &world->request;
	struct conflict_request request = {
		.failure = err == -ENOSPC ? FAILURE__NO_SLOT : FAILURE__BUSY,
		.pmu_type = spec->kind->attr.type,
		.exclusive_class = spec->kind->class,
		.cpus = spec->cpu < 0 ? perf_cpu_map__new_online_cpus() :
					perf_cpu_map__new_int(spec->cpu),
		.tids = spec->pid < 0 ? NULL : intlist__new(NULL),
		.bp_type = HW_BREAKPOINT_W,
	};
	struct event_set set;

	if (request.tids)
		intlist__add(request.tids, spec->pid);
	if (!event_set__init(&set, procfs__mountpoint())) {
		/* Every other round does without the listing. */
		event_set__collect(&set, rand_r(&world->seed) % 2 ? event_listing_path() : "");
		event_set__judge(&set, &request);
		event_set__find_holders(&set);

		for (int i = 0; i < world->nr_holders; i++) {
			const struct live_event *event;
			u64 id = 0;

			ioctl(world->fds[i], PERF_EVENT_IOC_ID, &id);
			event = event_set__find(&set, id);
			world->named[i] = event && event->verdict == VERDICT__YES &&
					  event->holders && event->holders->fd == world->fds[i];
		}
		event_set__exit(&set);
	}
	intlist__delete(request.tids);
	perf_cpu_map__put(request.cpus);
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
	const struct fd_found own = {
		getpid(), getpid(), open_spec(&(struct spec){ world->kinds, -1, 0 }),
		FD_KIND__PERF_EVENT,
	};
	struct event_info info = {};
	struct event_set set;

	if (!event_set__init(&set, procfs__mountpoint())) {
		event_set__read_fdinfo(&set, &own, &info);
		event_set__exit(&set);
	}
	close(own.fd);
	return info.detail == EVENT_DETAIL__FULL;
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

static struct test_case tests__event_conflict[] = {
	TEST_CASE("Rules", table),
	TEST_CASE_REASON_EXCLUSIVE("Random holders, with the kernel as the oracle", kernel,
				   "needs privilege, two CPUs and full fdinfo"),
	{ .name = NULL }
};

struct test_suite suite__event_conflict = {
	.desc = "Event conflicts",
	.test_cases = tests__event_conflict,
};
