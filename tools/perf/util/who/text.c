// SPDX-License-Identifier: GPL-2.0
/* Put a diagnosis into words: what happened, why, a line for each holder, and what to do. */
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "intlist.h"
#include "proc-text.h"
#include "process.h"
#include "rows.h"
#include "strbuf.h"
#include "who.h"

#define CONTINUATION	"\n      "
#define MAX_HOLDERS	10
#define MAX_NAMED	100
#define MAX_EVENT_NAMES	3
#define MAX_RANGES	8
#define MAX_CGROUP_LEN	56
/* Enough for all but the holders. */
#define ADVICE_LEN	700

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

/* @sb has just the start of the line. */
static void add_process(struct strbuf *sb, const struct who_view *view, pid_t pid)
{
	char *command = NULL;

	if (pid == WHO_PID__OUTSIDE) {
		strbuf_addstr(sb, "a process outside this PID namespace");
	} else if (pid == WHO_PID__GONE) {
		strbuf_addstr(sb, "a process that has exited");
	} else if (pid < 0) {
		strbuf_addstr(sb, "an unknown process");
	} else if (pid == getpid() && view->walk.proc_is_ours) {
		strbuf_addf(sb, "PID %d  (this command)", pid);
	} else {
		strbuf_addf(sb, "PID %d  ", pid);
		command = proc__command(view->walk.proc_fd, pid, WHO_LINE_WIDTH - sb->len);
		strbuf_addstr(sb,
			      command ?: (view->walk.error || view->walk.denied ? "?" : "(gone)"));
	}
	free(command);
}

static void add_holder(struct strbuf *sb, const struct who_view *view, const struct hold *hold)
{
	const pid_t pid = hold__pid(hold);

	if (pid == WHO_PID__NONE) {
		strbuf_addf(sb, "the kernel (%s)", hold__kernel_user(hold));
		return;
	}
	if (hold->holder->kind == HOLD__OPENER)
		strbuf_addstr(sb, "opened by ");
	add_process(sb, view, pid);
}

static void add_events(struct strbuf *sb, const struct who_row *row)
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
		who_info__print_name(&hold->event->root->info, name, sizeof(name));
		strbuf_addf(sb, "%s%s", nr_shown ? ", " : "  ", name);
		shown[nr_shown++] = hold;
	}
}

static void add_numbers(struct strbuf *sb, const char *prefix, struct intlist *numbers)
{
	strbuf_addf(sb, "%s%s ", prefix, intlist__nr_entries(numbers) > 1 ? "s" : "");
	strbuf_add_ranges(sb, numbers, MAX_RANGES);
}

static void add_place(struct strbuf *sb, struct who_rows *rows, const struct who_row *row)
{
	const struct who_info *info = &row->holds->event->info;
	const unsigned int nr_cpus = intlist__nr_entries(row->cpus);

	if (info->detail != WHO_DETAIL__FULL)
		return;

	if (!who_info__has_target(info)) {
		char *cgroup = info->cgroup_id ? who_rows__cgroup(rows, info->cgroup_id) : NULL;
		char *shorter = cgroup ? who_cgroup__shorten(cgroup, MAX_CGROUP_LEN) : NULL;

		add_numbers(sb, "  CPU", row->cpus);
		if (shorter)
			strbuf_addf(sb, ", cgroup %s", shorter);
		free(shorter);
		free(cgroup);
		return;
	}

	if (!intlist__empty(row->tids))
		add_numbers(sb, "  task", row->tids);
	else if (info->target == WHO_PID__GONE)
		strbuf_addstr(sb, "  a task that has exited");
	else
		strbuf_addstr(sb, "  a task in another PID namespace");
	/* One event for each CPU is just how perf follows a task. */
	if (nr_cpus && nr_cpus < sysconf(_SC_NPROCESSORS_ONLN))
		add_numbers(sb, " on CPU", row->cpus);
}

static void add_notes(struct strbuf *sb, const struct who_row *row)
{
	static const char *const through[] = {
		[HOLD__BPF_MAP]		 = "a BPF map",
		[HOLD__BPF_LINK]	 = "a BPF link",
		[HOLD__MAPPING]		 = "a mapping",
		[HOLD__POSSIBLE_MAPPING] = "a mapping",
		[HOLD__KERNEL]		 = NULL,
	};
	const struct hold *hold = row->holds;
	const struct who_info *leader = &hold->event->leader->info;
	const char *how = through[hold->holder->kind];
	const char *plural = row->depth > 1 ? "s" : "";

	if (hold->role == WHO_ROLE__SLOT)
		strbuf_addf(sb, "  %zu slot%s", row->depth, plural);
	else if (hold->role == WHO_ROLE__EXCLUSIVE)
		strbuf_addstr(sb, "  exclusive");
	else if (hold->role == WHO_ROLE__TURNS && !leader->pinned)
		strbuf_addf(sb, "  %zu event%s, taking turns", row->depth, plural);
	else if (hold->role == WHO_ROLE__QUEUED)
		strbuf_addf(sb, "  %zu event%s, also in the queue", row->depth, plural);
	else if (hold->role == WHO_ROLE__COUNTER && !leader->pinned)
		strbuf_addf(sb, "  %zu event%s, ahead in the queue", row->depth, plural);
	else if (hold->role == WHO_ROLE__COUNTER)
		strbuf_addf(sb, "  %zu pinned counter%s", row->counters,
			    row->counters > 1 ? "s" : "");

	if (hold->holder->kind == HOLD__KERNEL && hold__pid(hold) != WHO_PID__NONE)
		how = hold__kernel_user(hold);
	if (how)
		strbuf_addf(sb, "  (through %s)", how);
}

/* The last gap between two fields or events of @line that leaves @width columns, or NULL. */
static const char *find_break(const char *line, size_t width)
{
	for (const char *c = line + width; c > line + 1; c--) {
		if (c[0] == ' ' && c[-1] != ' ' && (c[1] == ' ' || c[-1] == ','))
			return c;
	}
	return NULL;
}

static void add_row(struct strbuf *sb, struct who_rows *rows, const struct who_row *row)
{
	struct strbuf line = STRBUF_INIT;
	size_t width = WHO_LINE_WIDTH;
	const char *rest, *end;

	strbuf_addstr(&line, row->possible ? "  possible: " : "  ");
	add_holder(&line, rows->view, row->holds);
	add_events(&line, row);
	add_place(&line, rows, row);
	add_notes(&line, row);

	strbuf_addch(sb, '\n');
	for (rest = line.buf; strlen(rest) > width && (end = find_break(rest, width));) {
		strbuf_addf(sb, "%.*s" CONTINUATION, (int)(end - rest), rest);
		rest = skip_spaces(end);
		width = WHO_LINE_WIDTH - strlen(CONTINUATION);
	}
	strbuf_addstr(sb, rest);
	strbuf_release(&line);
}

static void summarize(struct summary *summary, const struct who_view *view,
		      const struct who_row *row)
{
	const struct hold *hold = row->holds;
	const pid_t pid = hold__pid(hold);

	summary->possible |= row->possible;
	summary->exclusive_class = who_info__class(&hold->event->info);

	if (pid == WHO_PID__NONE && !strcmp(hold__kernel_user(hold), "watchdog"))
		summary->watchdog = true;
	else if (pid == WHO_PID__NONE)
		summary->kernel = true;
	else if (pid == getpid() && view->walk.proc_is_ours)
		summary->self = true;
	else if (hold->holder->kind == HOLD__OPENER && pid != WHO_PID__OUTSIDE)
		summary->lost = true;
	else
		intlist__add(summary->processes, pid);
}

static void add_named(struct who_finding *finding, const struct who_view *view,
		      const struct who_row *row)
{
	struct who_named named = {
		.pid = hold__pid(row->holds),
		.events = row->depth,
		.pinned = row->holds->event->leader->info.pinned,
		.possible = row->possible,
	};
	char *comm = named.pid > 0 ? proc__comm(view->walk.proc_fd, named.pid) : NULL;

	scnprintf(named.name, sizeof(named.name), "%s",
		  comm					?:
			  hold__kernel_user(row->holds) ?:
							  "");
	who_finding__add_named(finding, &named);
	free(comm);
}

/* Add as many holders as fit in @max_len, and a count of the rest. */
static int add_holders(struct strbuf *sb, const struct who_view *view,
		       const struct who_selection *culprits, size_t max_len,
		       struct summary *summary, struct who_finding *finding)
{
	size_t shown = 0, left_out = 0;
	struct who_rows rows;
	struct who_row row;
	int ret = who_rows__init(&rows, view, culprits, ROW_UNIT__HOLDER);

	while (ret >= 0 && (ret = who_rows__next(&rows, &row)) > 0) {
		const size_t len = sb->len;

		summarize(summary, view, &row);
		if (finding->nr_named < MAX_NAMED)
			add_named(finding, view, &row);
		if (!left_out && shown++ < MAX_HOLDERS)
			add_row(sb, &rows, &row);
		if (sb->len > max_len)
			strbuf_setlen(sb, len);
		left_out += sb->len == len;
		who_row__exit(&row);
	}
	if (left_out)
		strbuf_addf(sb, "\n  and %zu more; 'perf who' lists them all", left_out);
	who_rows__exit(&rows);
	return ret;
}

const char * __weak arch_who__title(const char *name)
{
	return name;
}

static const char *had(const struct who_case *item)
{
	return item->forecast ? "would have" : "had";
}

/* End a sentence about a subject that was turned away. */
static void add_where(struct strbuf *sb, const struct who_case *item)
{
	if (item->cpus)
		who_text__add_cpus(sb, item->cpus);
	else
		strbuf_addstr(sb, " while the task ran");
	strbuf_addch(sb, '.');
}

static void add_counter_list(struct strbuf *sb, const char *prefix, u32 mask)
{
	struct intlist *numbers = intlist__new(NULL);

	for (int i = 0; numbers && i < 32; i++) {
		if (mask & BIT_ULL(i))
			intlist__add(numbers, i);
	}
	if (numbers)
		add_numbers(sb, prefix, numbers);
	intlist__delete(numbers);
}

static void add_lack_of_counters(struct strbuf *sb, const struct who_case *item)
{
	const struct who_shortage *shortage = &item->diagnosis.shortage;
	const u32 general = shortage->usable, fixed = shortage->usable >> WHO_FIRST_FIXED_COUNTER;
	const bool one_event = shortage->needed <= 1 + shortage->pair;

	strbuf_addf(sb, "%s %s %s", item->pmu.name, had(item),
		    !one_event ? "too few free counters" :
		    shortage->pair ? "no free pair of counters" : "no free counter");
	add_where(sb, item);

	if (!one_event) {
		strbuf_addf(sb, "\nThe group needs %d of the %d that it can use, all at once.",
			    shortage->needed, (int)hweight64(shortage->counters));
	} else if ((int)hweight32(general) < item->pmu.counters) {
		strbuf_addf(sb, "\nThis %sevent can use only", shortage->precise ? "precise " : "");
		if (general)
			add_counter_list(sb, " counter", general);
		if (general && fixed)
			strbuf_addstr(sb, " and");
		if (fixed)
			add_counter_list(sb, " fixed counter", fixed);
		strbuf_addch(sb, '.');
	}
}

static void add_lack_of_register(struct strbuf *sb, const struct who_case *item)
{
	const struct who_shared_reg *reg = &item->diagnosis.shortage.reg;

	strbuf_addf(sb, "%s %s no free %s", item->pmu.name, had(item),
		    reg->name ? arch_who__title(reg->name) : "shared register");
	add_where(sb, item);
	if (reg->name)
		strbuf_addf(sb, "\nEach CPU has %u. Events share one only if they set it alike.",
			    reg->count);
}

static void add_turns(struct strbuf *sb, const struct who_case *item)
{
	const struct who_resources *pmu = &item->pmu;
	const int counters = pmu->counters > 0 ? pmu->counters : item->room.counters;
	struct strbuf text = STRBUF_INIT;

	if (counters) {
		strbuf_addf(&text, "The %s PMU has %d", pmu->name, counters);
		if (pmu->fixed_counters > 0)
			strbuf_addf(&text, " general and %d fixed", pmu->fixed_counters);
		strbuf_addf(&text, " counter%s%s%s.\n", counters > 1 ? "s" : "",
			    pmu->counters > 0 ? "" : " for such events",
			    pmu->domain_cpus ? "" : " on each CPU");
	}
	strbuf_addf(&text, "%s %s to be shared",
		    !counters ? pmu->name : counters > 1 ? "They" : "It", had(item));
	if (item->cpus)
		who_text__add_cpus(&text, item->cpus);
	else
		strbuf_addstr(&text, " while the task ran");
	strbuf_addf(sb, "%s%s", text.buf, item->diagnosis.culprits.nr ? ", with:" : ".");
	strbuf_release(&text);
}

/* One line, which stands without a heading. */
static void add_own_list(struct strbuf *sb, const struct who_case *item)
{
	const struct who_room *room = &item->room;

	strbuf_addf(sb, "%s: %d events %s ", item->pmu.name, room->events,
		    item->forecast ? "would share" : "shared");
	if (room->shortage.cause == WHO_CAUSE__REGISTER)
		strbuf_addf(sb, "%u register%s", room->shortage.reg.count,
			    room->shortage.reg.count > 1 ? "s" : "");
	else if (room->counters && room->counters < room->events)
		strbuf_addf(sb, "%d counter%s", room->counters, room->counters > 1 ? "s" : "");
	else
		strbuf_addstr(sb, "the PMU");
	if (item->share.known) {
		strbuf_addstr(sb, " and ran ");
		who_text__add_share(sb, &item->share);
	}
	strbuf_addf(sb, room->fit ? "; only %d fit%s." : ".", room->fit, room->fit > 1 ? "" : "s");
}

static void add_cause(struct strbuf *sb, const struct who_case *item, const struct summary *summary)
{
	const enum who_cause cause = item->diagnosis.shortage.cause;
	const char *pmu = item->pmu.name;

	switch (cause) {
	case WHO_CAUSE__SCOPE:
		strbuf_addf(sb, "%s is busy: CPU-wide and per-task events cannot share it.", pmu);
		break;
	case WHO_CAUSE__SAME_CPU:
	case WHO_CAUSE__SAME_TASK:
		strbuf_addf(sb, "%s is busy: it takes only one event on each %s.", pmu,
			    cause == WHO_CAUSE__SAME_CPU ? "CPU" : "task");
		break;
	case WHO_CAUSE__CLASS:
		strbuf_addf(sb, "%s is busy: %s conflicts with %s, on any CPU or task.", pmu,
			    arch_who__title(item->pmu.exclusive_class),
			    arch_who__title(summary->exclusive_class ?: "?"));
		break;
	case WHO_CAUSE__SLOTS:
		strbuf_addstr(sb, "All hardware breakpoint slots are in use.");
		break;
	case WHO_CAUSE__TURNED_AWAY:
		strbuf_addf(sb, "%s had no room", pmu);
		add_where(sb, item);
		strbuf_addstr(sb, "\nThe kernel does not say what was lacking.");
		break;
	case WHO_CAUSE__COUNTERS:
		add_lack_of_counters(sb, item);
		break;
	case WHO_CAUSE__REGISTER:
		add_lack_of_register(sb, item);
		break;
	case WHO_CAUSE__EXCLUSIVE:
		strbuf_addf(sb, "An exclusive group %s %s to itself", had(item), pmu);
		add_where(sb, item);
		break;
	case WHO_CAUSE__NOT_ALONE:
		strbuf_addf(sb, "The group is exclusive, and %s %s other events", pmu, had(item));
		add_where(sb, item);
		break;
	case WHO_CAUSE__BEHIND:
		strbuf_addf(sb, "An earlier pinned group did not fit in %s", pmu);
		add_where(sb, item);
		strbuf_addstr(sb, "\nThe kernel then gives up on the pinned groups after it.");
		break;
	case WHO_CAUSE__STUCK:
		strbuf_addf(sb, "It was behind a group that did not fit in %s", pmu);
		add_where(sb, item);
		strbuf_addstr(sb, "\nThe kernel gives up at that group, and does not rotate it.");
		break;
	case WHO_CAUSE__NO_AUX_BUFFER:
		strbuf_addf(sb, "%s traces into an AUX buffer, and does not run without one.", pmu);
		break;
	case WHO_CAUSE__TAKES_TURNS:
		add_turns(sb, item);
		break;
	case WHO_CAUSE__OWN_LIST:
		add_own_list(sb, item);
		break;
	case WHO_CAUSE__THROTTLED ... WHO_CAUSE__LAST:
	case WHO_CAUSE__BUSY:
	case WHO_CAUSE__NONE:
	default:
		strbuf_addf(sb, "%s is busy.", pmu);
	}
}

/* The remedies that stop nobody come first. */
static void add_remedies(struct strbuf *sb, const struct who_case *item,
			 const struct summary *summary)
{
	static const struct {
		const char *sentence, *or_else;
	} remedies[] = {
		[WHO_REMEDY__TRY_AGAIN] = { .sentence = "The holder has gone; try again." },
		[WHO_REMEDY__PER_TASK] = { .or_else = ", or make both per-task" },
		[WHO_REMEDY__OTHER_CPUS] = { .or_else = ", or choose other CPUs with -C" },
		[WHO_REMEDY__OTHER_TASK] = { .or_else = ", or choose another task" },
		[WHO_REMEDY__FEWER_BREAKPOINTS] = { .or_else = ", or use fewer breakpoints" },
		[WHO_REMEDY__NOT_EXCLUSIVE] = {
			.sentence = "To share the PMU, drop the e modifier."
		},
		[WHO_REMEDY__NOT_PINNED] = { .sentence = "Put it first, or drop its D modifier." },
		[WHO_REMEDY__RECORD] = { .sentence = "To trace with it, use perf record." },
	};
	const struct who_diagnosis *diagnosis = &item->diagnosis;
	const unsigned int processes = intlist__nr_entries(summary->processes);
	/* An estimate is no reason to stop anybody, if there is another way. */
	const bool enough = who_remedies__describe(item, sb) && item->share.known;

	if (remedies[diagnosis->remedy].sentence)
		strbuf_addf(sb, "\n%s", remedies[diagnosis->remedy].sentence);
	if (summary->self) {
		strbuf_addstr(sb, diagnosis->shortage.cause < WHO_CAUSE__SLOTS ?
			      "\nThis command asks for both: drop one of its events." :
			      "\nThis command uses some itself: give it fewer events.");
	}
	if (enough && (processes || summary->kernel))
		return;
	if (summary->watchdog || diagnosis->unseen_watchdog)
		strbuf_addstr(sb, "\nTo stop the watchdog: sysctl kernel.nmi_watchdog=0");
	if (processes && !diagnosis->undescribed) {
		strbuf_addf(sb, "\nStop %s%s.", processes > 1 ? "those processes" : "that process",
			    remedies[diagnosis->remedy].or_else ?: "");
	}
	if (summary->kernel)
		strbuf_addstr(sb,
			      "\nNo process can free a kernel counter: stop or unload its user.");
	if (summary->lost) {
		strbuf_addstr(sb, "\nOnly the opener is known. A pinned BPF object, an io_uring");
		strbuf_addstr(sb, "\nor a descriptor in transit can keep an event alive.");
	}
}

static bool has_culprits_by_nature(const struct who_diagnosis *diagnosis)
{
	return diagnosis->shortage.cause != WHO_CAUSE__BEHIND &&
	       diagnosis->shortage.cause != WHO_CAUSE__NO_AUX_BUFFER &&
	       diagnosis->shortage.cause != WHO_CAUSE__OWN_LIST &&
	       diagnosis->remedy != WHO_REMEDY__TRY_AGAIN;
}

/* Say how sure the list of holders is. */
static void add_certainty(struct strbuf *sb, const struct who_case *item,
			  const struct who_view *view, const struct summary *summary)
{
	const struct who_diagnosis *diagnosis = &item->diagnosis;

	if (diagnosis->unseen_watchdog)
		strbuf_addstr(sb, "\nThe NMI watchdog is on, and normally holds a counter.");

	if (diagnosis->culprits.nr && diagnosis->undescribed)
		strbuf_addstr(sb, "\nThe kernel says too little about these events to be sure.");
	else if (summary->possible)
		strbuf_addstr(sb, "\nperf cannot tell if a \"possible\" holder is in the way.");
	else if (diagnosis->culprits.nr || diagnosis->unseen_watchdog ||
		 !has_culprits_by_nature(diagnosis))
		return;
	else if (diagnosis->shortage.cause == WHO_CAUSE__BUSY && !item->pmu.traces &&
		 !item->pmu.exclusive_class)
		strbuf_addstr(sb, "\nNo other perf event is known to be the cause.");
	else if (view->snapshot.listed)
		strbuf_addstr(sb, "\nNo event that exists now is known to be in the way.");
	else
		strbuf_addstr(sb, "\nNo holder was found.");
}

/* A sentence about what could not be seen, or NULL. */
const char *who_blind_spot__text(enum who_blind_spot spot)
{
	static const char *const texts[] = {
		[WHO_BLIND__NO_PROC] =
			"Processes could not be inspected: /proc is not mounted.",
		[WHO_BLIND__TOO_MANY_FILES] =
			"Some processes could not be inspected: too many files are open.",
		[WHO_BLIND__PROC_FAILED] =
			"Some processes could not be inspected: reading /proc failed.",
		[WHO_BLIND__PROCESSES_DENIED] =
			"Some processes could not be inspected for lack of privilege; try as root.",
		[WHO_BLIND__PID_NAMESPACE] =
			"Processes outside this PID namespace cannot be seen.",
		[WHO_BLIND__LISTING_DENIED] =
			"Events without a descriptor cannot be seen for lack of privilege.",
		[WHO_BLIND__NO_LISTING] =
			"Events without a descriptor cannot be seen: debugfs has no perf_events.",
	};

	return texts[spot];
}

/*
 * Fill in the words and the holders of @finding. Those of the culprits must have been
 * found. Text and advice are together shorter than @max_len, but for commands.
 */
void who_case__describe(const struct who_case *item, const struct who_view *view, size_t max_len,
			struct who_finding *finding)
{
	static const struct who_named watchdog = {
		.pid = WHO_PID__NONE,
		.name = "watchdog",
		.events = 1,
		.pinned = true,
		.possible = true,
	};
	const char *blind_spot = who_blind_spot__text(who_view__blind_spot(view));
	struct summary summary = { .processes = intlist__new(NULL) };
	struct strbuf holders = STRBUF_INIT, sb = STRBUF_INIT;

	if (!summary.processes || add_holders(&holders, view, &item->diagnosis.culprits,
					      max_len - ADVICE_LEN, &summary, finding))
		goto out;
	if (item->diagnosis.unseen_watchdog)
		who_finding__add_named(finding, &watchdog);

	add_cause(&sb, item, &summary);
	if (holders.len)
		strbuf_add(&sb, holders.buf, holders.len);
	add_certainty(&sb, item, view, &summary);
	finding->text = strbuf_detach(&sb, NULL);

	add_remedies(&sb, item, &summary);
	if (blind_spot && has_culprits_by_nature(&item->diagnosis))
		strbuf_addf(&sb, "\n%s", blind_spot);
	finding->advice = strbuf_detach(&sb, NULL);
out:
	intlist__delete(summary.processes);
	strbuf_release(&holders);
}
