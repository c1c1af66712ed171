// SPDX-License-Identifier: GPL-2.0
/* Fold events and their holders into rows, for error messages and 'perf who'. */
#include "rows.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "cgroup.h"
#include "intlist.h"
#include "proc-text.h"
#include "strbuf.h"

static int order(s64 a, s64 b)
{
	return (a > b) - (a < b);
}

static int order_strings(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

enum kernel_user {
	KERNEL_USER__WATCHDOG,
	KERNEL_USER__KVM,
	KERNEL_USER__PTRACE,
	KERNEL_USER__OTHER,
};

static enum kernel_user kernel_user(const char *creator)
{
	if (strstarts(creator, "watchdog_"))
		return KERNEL_USER__WATCHDOG;
	if (strstarts(creator, "kvm_") || strstr(creator, "[kvm") || strstr(creator, "guest_lbr"))
		return KERNEL_USER__KVM;
	if (strstarts(creator, "ptrace_"))
		return KERNEL_USER__PTRACE;
	return KERNEL_USER__OTHER;
}

/* For an in-kernel counter: "watchdog", "KVM", "ptrace", or a symbol and its module. */
const char *hold__kernel_user(const struct hold *hold)
{
	static const char *const names[] = {
		[KERNEL_USER__WATCHDOG]	= "watchdog",
		[KERNEL_USER__KVM]	= "KVM",
		[KERNEL_USER__PTRACE]	= "ptrace",
		[KERNEL_USER__OTHER]	= NULL,
	};
	const char *creator = hold->event->root->info.creator;

	return creator ? names[kernel_user(creator)] ?: creator : NULL;
}

/* KVM and ptrace work for the process that was running. For the others it is a bystander. */
pid_t hold__pid(const struct hold *hold)
{
	const char *creator = hold->event->root->info.creator;

	if (creator && kernel_user(creator) != KERNEL_USER__KVM &&
	    kernel_user(creator) != KERNEL_USER__PTRACE)
		return WHO_PID__NONE;
	return hold->holder->pid;
}

static int compare_holders(const struct hold *a, const struct hold *b)
{
	const struct who_info *x = &a->event->info, *y = &b->event->info;

	return order(a->possible, b->possible) ?:
	       order(hold__pid(a), hold__pid(b)) ?:
	       order(a->holder->kind, b->holder->kind) ?:
	       order(a->role, b->role) ?:
	       order_strings(hold__kernel_user(a), hold__kernel_user(b)) ?:
	       order(who_info__has_target(x), who_info__has_target(y)) ?:
	       order(x->cgroup_id, y->cgroup_id) ?:
	       order(a->event->leader->info.pinned, b->event->leader->info.pinned) ?:
	       order(a->event->leader->info.exclusive, b->event->leader->info.exclusive);
}

/* Everything that goes into the name of an event. A copy has lost its original type. */
static int compare_names(const struct hold *a, const struct hold *b)
{
	const struct who_info *x = &a->event->root->info, *y = &b->event->root->info;
	int ret = order(x->detail, y->detail) ?: order(x->type, y->type) ?:
		  order_strings(a->pmu_name, b->pmu_name) ?:
		  order_strings(x->kprobe_func, y->kprobe_func);
	const bool is_probe = strstr(a->pmu_name, "probe");

	for (int word = 0; word < WHO_INFO_CONFIGS; word++) {
		if (word != 1 || !is_probe)
			ret = ret ?: order(x->config[word], y->config[word]);
	}
	return ret ?: order(x->bp_type, y->bp_type) ?: order(x->precise_ip, y->precise_ip) ?:
	       order(x->exclude_user, y->exclude_user) ?:
	       order(x->exclude_kernel, y->exclude_kernel);
}

bool hold__is_same_event(const struct hold *a, const struct hold *b)
{
	return !compare_names(a, b);
}

/* An enabled event flips between the two all the time. */
static enum who_state steady_state(const struct hold *hold)
{
	return min_t(enum who_state, hold->event->family_state, WHO_STATE__INACTIVE);
}

static int compare_events(const struct hold *a, const struct hold *b)
{
	const struct who_info *x = &a->event->info, *y = &b->event->info;

	return order_strings(a->pmu_name, b->pmu_name) ?: compare_holders(a, b) ?:
	       compare_names(a, b) ?: order(x->inherit, y->inherit) ?:
	       order(!x->sample_period, !y->sample_period) ?:
	       order(x->exclude_guest, y->exclude_guest) ?:
	       order_strings(x->exclusive_class, y->exclusive_class) ?:
	       order(x->cpu < 0, y->cpu < 0) ?: order(steady_state(a), steady_state(b));
}

/* An original is known by the thread that it was opened for, a copy by where it is. */
static pid_t task_of(const struct hold *hold)
{
	const struct who_info *info = &hold->event->info;

	return info->parent ? who_info__task(info) : info->target;
}

static int compare_places(const struct hold *a, const struct hold *b)
{
	return order(a->event->info.cpu, b->event->info.cpu) ?: order(task_of(a), task_of(b));
}

static int compare_identity(const struct hold *a, const struct hold *b)
{
	return order(a->event->info.id, b->event->info.id) ?: order(a->holder->fd, b->holder->fd);
}

static int sort_by_holder(const void *a, const void *b)
{
	return compare_holders(a, b) ?: compare_places(a, b) ?: compare_identity(a, b);
}

static int sort_by_event(const void *a, const void *b)
{
	return compare_events(a, b) ?: compare_places(a, b) ?: compare_identity(a, b);
}

/* The holders of the events in @selection must have been found. */
int who_rows__init(struct who_rows *rows, const struct who_view *view,
		   const struct who_selection *selection, enum row_unit unit)
{
	const struct who_holder *holder;
	const struct who_pick *pick;
	size_t nr = 0;

	*rows = (struct who_rows) { .view = view, .unit = unit, .cgroups = RB_ROOT };
	who_selection__for_each(selection, pick) {
		for (holder = who_view__holders(view, pick->event); holder; holder = holder->next)
			nr++;
	}
	rows->holds = selection->failed ? NULL : calloc(nr + 1, sizeof(*rows->holds));
	if (!rows->holds)
		return -ENOMEM;

	who_selection__for_each(selection, pick) {
		for (holder = who_view__holders(view, pick->event); holder; holder = holder->next) {
			rows->holds[rows->nr_holds++] = (struct hold) {
				holder, pick->event, who_info__pmu_name(&pick->event->root->info),
				pick->role,
				pick->possible || holder->kind == HOLD__POSSIBLE_MAPPING,
			};
		}
	}
	qsort(rows->holds, nr, sizeof(*rows->holds),
	      unit == ROW_UNIT__HOLDER ? sort_by_holder : sort_by_event);
	return 0;
}

void who_rows__exit(struct who_rows *rows)
{
	while (!RB_EMPTY_ROOT(&rows->cgroups)) {
		struct cgroup *cgroup = rb_entry(rb_first(&rows->cgroups), struct cgroup, node);

		rb_erase(&cgroup->node, &rows->cgroups);
		cgroup__put(cgroup);
	}
	free(rows->holds);
}

static bool belongs_to_row(const struct who_rows *rows, const struct hold *first,
			   const struct hold *hold)
{
	if (rows->unit == ROW_UNIT__FD)
		return hold == first;
	return !(rows->unit == ROW_UNIT__HOLDER ? compare_holders : compare_events)(first, hold);
}

/* Returns 1 and fills in @row, which needs who_row__exit(); 0 at the end; or -ENOMEM. */
int who_rows__next(struct who_rows *rows, struct who_row *row)
{
	const struct hold *first = &rows->holds[rows->next], *end = &rows->holds[rows->nr_holds];
	const struct hold *hold;
	size_t depth = 0, counters = 0;
	bool failed;

	if (first == end)
		return 0;

	*row = (struct who_row) {
		.holds = first,
		.cpus = intlist__new(NULL),
		.tids = intlist__new(NULL),
		.possible = first->possible,
	};
	failed = !row->cpus || !row->tids;

	for (hold = first; !failed && hold < end && belongs_to_row(rows, first, hold); hold++) {
		const struct who_info *info = &hold->event->info;

		if (hold != first && compare_places(hold, hold - 1)) {
			depth = 0;
			counters = 0;
		}
		if (hold == first || hold->event != hold[-1].event) {
			depth++;
			counters += 1 + info->counter_pair;
		}
		row->depth = max(row->depth, depth);
		row->counters = max(row->counters, counters);
		row->state = max(row->state, hold->event->family_state);
		row->throttled |= info->throttled;

		/* Any CPU sorts first, and covers the others. */
		if (first->event->info.cpu >= 0)
			failed |= !intlist__findnew(row->cpus, info->cpu);
		if (task_of(hold) > 0)
			failed |= !intlist__findnew(row->tids, task_of(hold));
	}
	if (failed) {
		who_row__exit(row);
		return -ENOMEM;
	}
	row->nr_holds = hold - first;
	rows->next += row->nr_holds;
	return 1;
}

void who_row__exit(struct who_row *row)
{
	intlist__delete(row->cpus);
	intlist__delete(row->tids);
}

/* The path of a cgroup, or its ID if it is not to be found. The caller frees it. */
char *who_rows__cgroup(struct who_rows *rows, u64 id)
{
	const struct cgroup *cgroup;
	char *text;

	if (RB_EMPTY_ROOT(&rows->cgroups))
		read_all_cgroups(&rows->cgroups);
	cgroup = __cgroup__find(&rows->cgroups, id);
	if (cgroup)
		return printable_text(cgroup->name, strlen(cgroup->name), PATH_MAX);
	return asprintf(&text, "#%" PRIu64, id) < 0 ? NULL : text;
}

/* Add "0-3,8". After @max_ranges, add how many numbers are left: "0-3,8,+5". */
void strbuf_add_ranges(struct strbuf *sb, struct intlist *numbers, size_t max_ranges)
{
	unsigned int left = intlist__nr_entries(numbers);
	struct int_node *first = intlist__first(numbers);

	for (size_t ranges = 0; first && ranges < max_ranges; ranges++) {
		struct int_node *last = first;

		while (intlist__next(last) && intlist__next(last)->i == last->i + 1)
			last = intlist__next(last);
		strbuf_addf(sb, last == first ? "%s%lu" : "%s%lu-%lu", ranges ? "," : "",
			    first->i, last->i);
		left -= last->i - first->i + 1;
		first = intlist__next(last);
	}
	if (left)
		strbuf_addf(sb, ",+%u", left);
}
