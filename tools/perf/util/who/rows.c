// SPDX-License-Identifier: GPL-2.0
/* Fold events and their holders into rows, for error messages and 'perf who'. */
#include "rows.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "cgroup.h"
#include "hashmap.h"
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
		  order_strings(x->kprobe_func, y->kprobe_func) ?:
		  order_strings(x->uprobe_path, y->uprobe_path);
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
	       order(x->bpf_prog_id, y->bpf_prog_id) ?:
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

static int compare_in_rows(const void *first, const void *second)
{
	const struct hold *a = first, *b = second;

	return order(a->kind, b->kind) ?: compare_places(a, b) ?: compare_identity(a, b);
}

static int compare_kinds(const struct hold *a, const struct hold *b, enum row_unit unit)
{
	return unit == ROW_UNIT__HOLDER ? compare_holders(a, b) : compare_events(a, b);
}

static size_t hash_kind(long key, void *rows)
{
	const struct hold *hold = (const struct hold *)key;
	const struct who_info *info = &hold->event->root->info;
	const size_t holder = hold__pid(hold) * 31 + hold->event->info.cgroup_id;

	if (((const struct who_rows *)rows)->unit == ROW_UNIT__HOLDER)
		return holder;
	return (holder * 31 + info->config[0]) * 31 + info->config[2] +
	       (info->type == PERF_TYPE_BREAKPOINT ? info->config[1] : (size_t)info->kprobe_func);
}

static bool equal_kind(long a, long b, void *rows)
{
	return !compare_kinds((const struct hold *)a, (const struct hold *)b,
			      ((const struct who_rows *)rows)->unit);
}

static int sort_by_holder(const void *a, const void *b)
{
	return compare_holders(*(struct hold *const *)a, *(struct hold *const *)b);
}

static int sort_by_event(const void *a, const void *b)
{
	return compare_events(*(struct hold *const *)a, *(struct hold *const *)b);
}

/* Comparing two kinds is slow, and there are few. So number them first. Returns 0 or -ENOMEM. */
static int sort_holds(struct who_rows *rows)
{
	struct hold **firsts = calloc(rows->nr_holds + 1, sizeof(*firsts)), *first;
	size_t *ranks = calloc(rows->nr_holds + 1, sizeof(*ranks)), nr = 0;
	int err = firsts && ranks ? 0 : -ENOMEM;
	struct hashmap kinds;

	hashmap__init(&kinds, hash_kind, equal_kind, rows);
	for (struct hold *hold = rows->holds; !err && hold < rows->holds + rows->nr_holds; hold++) {
		if (hashmap__find(&kinds, hold, &first)) {
			hold->kind = first->kind;
			continue;
		}
		hold->kind = nr;
		firsts[nr++] = hold;
		err = hashmap__add(&kinds, hold, hold);
	}
	hashmap__clear(&kinds);

	if (!err) {
		qsort(firsts, nr, sizeof(*firsts),
		      rows->unit == ROW_UNIT__HOLDER ? sort_by_holder : sort_by_event);
		for (size_t i = 0; i < nr; i++)
			ranks[firsts[i]->kind] = i;
		for (size_t i = 0; i < rows->nr_holds; i++)
			rows->holds[i].kind = ranks[rows->holds[i].kind];
		qsort(rows->holds, rows->nr_holds, sizeof(*rows->holds), compare_in_rows);
	}
	free(firsts);
	free(ranks);
	return err;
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
			rows->holds[rows->nr_holds++] = (struct hold){
				holder,
				pick->event,
				who_info__pmu_name(&pick->event->root->info),
				pick->role,
				pick->possible || holder->kind == HOLD__POSSIBLE_MAPPING,
				/*kind=*/0,
			};
		}
	}
	return sort_holds(rows);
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
	return rows->unit == ROW_UNIT__FD ? hold == first : hold->kind == first->kind;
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

void who_rows__print_name(struct who_rows *rows, const struct who_row *row, char *buf, size_t size)
{
	if (!rows->last_named || !hold__is_same_event(rows->last_named, row->holds))
		who_info__print_name(&row->holds->event->info, rows->last_name,
				     sizeof(rows->last_name));
	rows->last_named = row->holds;
	scnprintf(buf, size, "%s", rows->last_name);
}

/* How often the groups of its events have been turned away. */
u64 who_row__turned_away(const struct who_row *row)
{
	u64 sum = 0;

	for (size_t i = 0; i < row->nr_holds; i++) {
		const struct who_info *leader = &row->holds[i].event->leader->info;

		sum += leader->turned_away == WHO_INFO_NO_RECORD ? 0 : leader->turned_away;
	}
	return sum;
}

/* A task's event on one CPU is also enabled while the task is on another. */
struct who_times who_row__times(const struct who_row *row)
{
	const struct who_info *first = &row->holds->event->info;
	struct who_times sum = {};

	for (size_t i = 0; i < row->nr_holds; i++) {
		sum.enabled += row->holds[i].event->info.total_time_enabled;
		sum.running += row->holds[i].event->info.total_time_running;
	}
	if (who_info__has_target(first) && first->cpu >= 0)
		sum.enabled = max(sum.enabled / intlist__nr_entries(row->cpus), sum.running);
	return sum;
}

/* How much of their time its events have run so far, in percent. -1 if they are not enabled. */
int who_row__share(const struct who_row *row)
{
	const struct who_times times = who_row__times(row);

	if (row->state == WHO_STATE__ERROR)
		return 0;
	if (min(row->state, row->holds->event->leader->family_state) < WHO_STATE__INACTIVE)
		return -1;
	/* No other time counts as lost. */
	if (!who_row__turned_away(row))
		return 100;
	return times.enabled ? who_times__percent(times) : -1;
}

/* That of its oldest event, in seconds; or -1. */
s64 who_row__age(const struct who_row *row)
{
	u64 oldest = row->holds->event->info.create_time;
	struct timespec now;

	for (size_t i = 1; i < row->nr_holds; i++)
		oldest = min(oldest, row->holds[i].event->info.create_time);
	if (!oldest || clock_gettime(CLOCK_BOOTTIME, &now))
		return -1;
	return (now.tv_sec * (s64)NSEC_PER_SEC + now.tv_nsec - (s64)oldest) / NSEC_PER_SEC;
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
