// SPDX-License-Identifier: GPL-2.0
/* Put a conflict into words: the rule, one line for each holder, and what to do. */
#include "conflict-text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "holder-rows.h"
#include "intlist.h"
#include "proc-text.h"
#include "strbuf.h"

#define MAX_HOLDERS	10
#define MAX_EVENT_NAMES	3
#define MAX_RANGES	8
#define MAX_COMMAND_LEN	72
/* Enough for all that follows the holders. */
#define ADVICE_LEN	480

/* What the holders have in common, which decides the advice. */
struct summary {
	struct intlist *processes;
	bool self;
	bool watchdog;
	bool kernel;
	bool lost;
	bool possible;
	const char *exclusive_class;
};

static void add_process(struct strbuf *sb, const struct event_set *set, pid_t pid)
{
	char *command = NULL;

	if (pid == EVENT_PID__OUTSIDE) {
		strbuf_addstr(sb, "a process outside this PID namespace");
	} else if (pid == EVENT_PID__GONE) {
		strbuf_addstr(sb, "a process that has exited");
	} else if (pid < 0) {
		strbuf_addstr(sb, "an unknown process");
	} else if (pid == getpid() && set->walk.proc_is_ours) {
		strbuf_addf(sb, "PID %d  (this command)", pid);
	} else {
		command = proc__command(set->walk.proc_fd, pid, MAX_COMMAND_LEN);
		strbuf_addf(sb, "PID %d  %s", pid,
			    command ?: (set->walk.error || set->walk.denied ? "?" : "(gone)"));
	}
	free(command);
}

static void add_holder(struct strbuf *sb, const struct event_set *set, const struct hold *hold)
{
	const pid_t pid = hold__pid(hold);

	if (pid == EVENT_PID__NONE) {
		strbuf_addf(sb, "the kernel (%s)", hold__kernel_user(hold));
		return;
	}
	if (hold->holder->kind == HOLD__OPENER)
		strbuf_addstr(sb, "opened by ");
	add_process(sb, set, pid);
}

static void add_events(struct strbuf *sb, struct holder_rows *rows, const struct holder_row *row)
{
	const struct hold *shown[MAX_EVENT_NAMES];
	size_t nr_shown = 0;

	for (const struct hold *hold = row->holds; hold < row->holds + row->nr_holds; hold++) {
		char name[64];
		size_t i = 0;

		while (i < nr_shown && !hold__is_same_event(shown[i], hold))
			i++;
		if (i < nr_shown)
			continue;
		if (nr_shown == MAX_EVENT_NAMES) {
			strbuf_addstr(sb, " and others");
			break;
		}
		event_names__print(&rows->names, &hold->event->root->info, name, sizeof(name));
		strbuf_addf(sb, "%s%s", nr_shown ? ", " : "  ", name);
		shown[nr_shown++] = hold;
	}
}

static void add_numbers(struct strbuf *sb, const char *prefix, struct intlist *numbers)
{
	strbuf_addf(sb, "%s%s ", prefix, intlist__nr_entries(numbers) > 1 ? "s" : "");
	strbuf_add_ranges(sb, numbers, MAX_RANGES);
}

static void add_place(struct strbuf *sb, struct holder_rows *rows, const struct holder_row *row)
{
	const struct event_info *info = &row->holds->event->info;
	const unsigned int nr_cpus = intlist__nr_entries(row->cpus);

	if (info->detail != EVENT_DETAIL__FULL)
		return;

	if (!event_info__has_target(info)) {
		char *cgroup = info->cgroup_id ? holder_rows__cgroup(rows, info->cgroup_id) : NULL;

		add_numbers(sb, "  CPU", row->cpus);
		if (cgroup)
			strbuf_addf(sb, ", cgroup %.*s", MAX_COMMAND_LEN, cgroup);
		free(cgroup);
		return;
	}

	if (!intlist__empty(row->tids))
		add_numbers(sb, "  task", row->tids);
	else if (info->target == EVENT_PID__GONE)
		strbuf_addstr(sb, "  a task that has exited");
	else
		strbuf_addstr(sb, "  a task in another PID namespace");
	/* One event for each CPU is just how perf follows a task. */
	if (nr_cpus && nr_cpus < sysconf(_SC_NPROCESSORS_ONLN))
		add_numbers(sb, " on CPU", row->cpus);
}

static void add_notes(struct strbuf *sb, const struct holder_row *row, enum conflict_rule rule)
{
	static const char *const through[] = {
		[HOLD__BPF_MAP]		 = "a BPF map",
		[HOLD__BPF_LINK]	 = "a BPF link",
		[HOLD__MAPPING]		 = "a mapping",
		[HOLD__POSSIBLE_MAPPING] = "a mapping",
		[HOLD__KERNEL]		 = NULL,
	};
	const struct hold *hold = row->holds;
	const struct event_info *leader = &hold->event->leader->info;
	const char *how = through[hold->holder->kind];
	const char *plural = row->depth > 1 ? "s" : "";

	if (rule == RULE__SLOTS)
		strbuf_addf(sb, "  %zu slot%s", row->depth, plural);
	else if (rule == RULE__COUNTERS && leader->exclusive)
		strbuf_addstr(sb, "  exclusive");
	else if (rule == RULE__COUNTERS)
		strbuf_addf(sb, "  %zu %scounter%s", row->depth, leader->pinned ? "pinned " : "",
			    plural);

	if (hold->holder->kind == HOLD__KERNEL && hold__pid(hold) != EVENT_PID__NONE)
		how = hold__kernel_user(hold);
	if (how)
		strbuf_addf(sb, "  (through %s)", how);
}

static void add_row(struct strbuf *sb, struct holder_rows *rows, const struct holder_row *row,
		    enum conflict_rule rule)
{
	strbuf_addstr(sb, row->possible ? "\n  possible: " : "\n  ");
	add_holder(sb, rows->set, row->holds);
	add_events(sb, rows, row);
	add_place(sb, rows, row);
	add_notes(sb, row, rule);
}

static void summarize(struct summary *summary, const struct event_set *set,
		      const struct holder_row *row)
{
	const struct hold *hold = row->holds;
	const pid_t pid = hold__pid(hold);

	summary->possible |= row->possible;
	summary->exclusive_class = hold->event->info.exclusive_class;

	if (pid == EVENT_PID__NONE && !strcmp(hold__kernel_user(hold), "watchdog"))
		summary->watchdog = true;
	else if (pid == EVENT_PID__NONE)
		summary->kernel = true;
	else if (pid == getpid() && set->walk.proc_is_ours)
		summary->self = true;
	else if (hold->holder->kind == HOLD__OPENER && pid != EVENT_PID__OUTSIDE)
		summary->lost = true;
	else
		intlist__add(summary->processes, pid);
}

/* Add as many holders as fit in @max_len, and a count of the rest. */
static int add_holders(struct strbuf *sb, struct event_set *set, enum conflict_rule rule,
		       size_t max_len, struct summary *summary)
{
	size_t shown = 0, left_out = 0;
	struct holder_rows rows;
	struct holder_row row;
	int ret = holder_rows__init(&rows, set, ROW_UNIT__HOLDER);

	while (ret >= 0 && (ret = holder_rows__next(&rows, &row)) > 0) {
		const size_t len = sb->len;

		summarize(summary, set, &row);
		if (!left_out && shown++ < MAX_HOLDERS)
			add_row(sb, &rows, &row, rule);
		if (sb->len > max_len)
			strbuf_setlen(sb, len);
		left_out += sb->len == len;
		holder_row__exit(&row);
	}
	if (left_out)
		strbuf_addf(sb, "\n  and %zu more; 'perf who' lists them all", left_out);
	holder_rows__exit(&rows);
	return ret;
}

static const char *class_title(const char *name)
{
	if (!name)
		return "?";
	if (!strcmp(name, "lbr"))
		return "LBR (branch stacks)";
	if (!strcmp(name, "bts"))
		return "BTS";
	return strcmp(name, "pt") ? name : "PT";
}

static void add_rule(struct strbuf *sb, const struct conflict_request *request,
		     enum conflict_rule rule, const char *pmu, const struct summary *summary)
{
	char cpus[64];

	if (request->failure == FAILURE__NO_SLOT) {
		strbuf_addstr(sb, "All hardware breakpoint slots are in use.");
	} else if (request->failure == FAILURE__NEVER_RAN && request->tids) {
		strbuf_addf(sb, "%s had no free counter while the task ran.", pmu);
	} else if (request->failure == FAILURE__NEVER_RAN) {
		cpu_map__snprint(request->cpus, cpus, sizeof(cpus));
		strbuf_addf(sb, "%s had no free counter on CPU%s %s%s.", pmu,
			    perf_cpu_map__nr(request->cpus) > 1 ? "s" : "", cpus,
			    strlen(cpus) == sizeof(cpus) - 1 ? ".." : "");
	} else if (rule == RULE__SCOPE) {
		strbuf_addf(sb, "%s is busy: CPU-wide and per-task events cannot share it.", pmu);
	} else if (rule == RULE__SAME_CPU || rule == RULE__SAME_TASK) {
		strbuf_addf(sb, "%s is busy: it takes only one event on each %s.", pmu,
			    rule == RULE__SAME_CPU ? "CPU" : "task");
	} else if (rule == RULE__CLASS) {
		strbuf_addf(sb, "%s is busy: %s conflicts with %s, on any CPU or task.", pmu,
			    class_title(request->exclusive_class),
			    class_title(summary->exclusive_class));
	} else {
		strbuf_addf(sb, "%s is busy.", pmu);
	}
}

static void add_advice(struct strbuf *sb, const struct conflict_request *request,
		       enum conflict_rule rule, const struct summary *summary)
{
	static const char *const alternatives[] = {
		[RULE__SCOPE]		= ", or make both per-task",
		[RULE__SAME_CPU]	= ", or choose other CPUs with -C",
		[RULE__SAME_TASK]	= ", or choose another task",
		[RULE__SLOTS]		= ", or use fewer breakpoints",
		[RULE__COUNTERS]	= NULL,
	};
	const unsigned int processes = intlist__nr_entries(summary->processes);

	if (rule == RULE__UNKNOWN)
		strbuf_addstr(sb,
			      "\nThe kernel does not say enough about these events to be sure.");
	else if (summary->possible)
		strbuf_addstr(sb,
			      "\nperf cannot tell whether a \"possible\" holder is in the way.");

	if (processes && rule != RULE__UNKNOWN) {
		strbuf_addf(sb, "\nStop %s%s.", processes > 1 ? "those processes" : "that process",
			    alternatives[rule] ?: "");
	}
	if (summary->self) {
		strbuf_addstr(sb, request->failure == FAILURE__BUSY ?
			      "\nThis command asks for both: drop one of its events." :
			      "\nThis command uses some itself: give it fewer events.");
	}
	if (summary->watchdog)
		strbuf_addstr(sb, "\nTo stop the watchdog: sysctl kernel.nmi_watchdog=0");
	if (summary->kernel)
		strbuf_addstr(sb,
			      "\nNo process can free a kernel counter: stop or unload its user.");
	if (summary->lost) {
		strbuf_addstr(sb, "\nOnly the opener is known. A pinned BPF object, an io_uring");
		strbuf_addstr(sb, "\nor a descriptor in transit can keep an event alive.");
	}
}

static void add_nobody(struct strbuf *sb, const struct event_set *set,
		       const struct conflict_request *request)
{
	if (request->failure == FAILURE__BUSY && !request->pmu_traces && !request->exclusive_class)
		strbuf_addstr(sb, "\nNo other perf event is known to be the cause.");
	else if (set->listed)
		strbuf_addstr(sb, "\nNo holder is left; try again.");
	else
		strbuf_addstr(sb, "\nNo holder was found. It may have gone; try again.");
}

/*
 * @set has been judged by @rule, and its holders found. The text is shorter
 * than @max_len, does not end in a newline, and is the caller's to free.
 */
char *conflict__describe(struct event_set *set, const struct conflict_request *request,
			 enum conflict_rule rule, const char *pmu_name, size_t max_len)
{
	struct summary summary = { .processes = intlist__new(NULL) };
	struct strbuf holders = STRBUF_INIT, sb = STRBUF_INIT;
	const char *blind_spot;

	if (!summary.processes || add_holders(&holders, set, rule, max_len - ADVICE_LEN, &summary))
		goto out;

	add_rule(&sb, request, rule, pmu_name, &summary);
	if (holders.len) {
		strbuf_add(&sb, holders.buf, holders.len);
		add_advice(&sb, request, rule, &summary);
	} else {
		add_nobody(&sb, set, request);
	}
	blind_spot = event_set__blind_spot(set);
	if (blind_spot)
		strbuf_addf(&sb, "\n%s", blind_spot);
out:
	intlist__delete(summary.processes);
	strbuf_release(&holders);
	return strbuf_detach(&sb, NULL);
}
