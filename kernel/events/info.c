// SPDX-License-Identifier: GPL-2.0
/*
 * Describe a perf event to user space.
 *
 * No mutex is taken here. The holder of an event can keep ctx->mutex across a
 * page fault for as long as it likes, and must not stall those who look for
 * it. The fields are therefore read one by one, and not as a snapshot.
 */
#include <linux/bpf.h>
#include <linux/cgroup.h>
#include <linux/kallsyms.h>
#include <linux/perf/turn_away.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>
#include <linux/time_namespace.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "info.h"

static pid_t task_nr(struct task_struct *task, struct pid_namespace *ns)
{
	pid_t nr = task_pid_nr_ns(task, ns);

	return nr || pid_alive(task) ? nr : PERF_INFO_PID_GONE;
}

static void fill_tasks(struct perf_event_info *info, const struct perf_event *event,
		       struct pid_namespace *ns)
{
	struct task_struct *task = READ_ONCE(READ_ONCE(event->ctx)->task);

	info->has_target = true;
	info->target = task_nr(event->hw.target, ns);

	/* Context switches swap equivalent contexts between related tasks. */
	if (task != event->hw.target && !IS_ERR_OR_NULL(task))
		info->ctx_task = task_nr(task, ns);
}

static bool is_kprobe(const struct perf_event_info *info)
{
	return !strcmp(info->pmu_name, "kprobe");
}

/* Of a long path, the end says the most. */
static void fill_uprobe_path(struct perf_event_info *info, const struct perf_event *event)
{
#ifdef CONFIG_UPROBE_EVENTS
	const size_t room = sizeof(info->uprobe_path) - 1;
	const char *path;
	u64 offset, address;
	u32 kind;

	if (bpf_get_uprobe_info(event, &kind, &path, &offset, &address, false))
		return;
	if (strlen(path) <= room)
		strscpy(info->uprobe_path, path, sizeof(info->uprobe_path));
	else
		snprintf(info->uprobe_path, sizeof(info->uprobe_path), "...%s",
			 path + strlen(path) - (room - 3));
#endif
}

static u32 bpf_prog_id(const struct perf_event *event)
{
#ifdef CONFIG_BPF_SYSCALL
	const struct bpf_prog *prog = READ_ONCE(event->prog);

	if (prog)
		return READ_ONCE(prog->aux->id);
#endif
	return 0;
}

static void fill_pmu(struct perf_event_info *info, const struct perf_event *event,
		     const struct pmu *pmu)
{
	info->pmu_type = pmu->type;
	info->pmu_exclusive = !!(pmu->capabilities & PERF_PMU_CAP_EXCLUSIVE);
	strscpy(info->pmu_name, pmu->name, sizeof(info->pmu_name));

	/* This is the driver's data, and may go when the PMU does. */
	if (event->exclusive_class) {
		strscpy(info->exclusive_class, event->exclusive_class->name,
			sizeof(info->exclusive_class));
		strscpy(info->conflicts_with, event->exclusive_class->conflicts_with,
			sizeof(info->conflicts_with));
	}

#ifdef CONFIG_KPROBE_EVENTS
	if (is_kprobe(info) && event->attr.kprobe_func)
		strscpy(info->kprobe_func, trace_event_name(event->tp_event),
			sizeof(info->kprobe_func));
#endif
	if (!strcmp(info->pmu_name, "uprobe"))
		fill_uprobe_path(info, event);
}

/*
 * @event must be fully created and must not start to be freed meanwhile. @pmu
 * is its PMU, kept alive by the caller, or NULL if that has been unregistered.
 */
void perf_event_info_fill(struct perf_event_info *info, struct perf_event *event,
			  const struct pmu *pmu, struct pid_namespace *ns)
{
	const struct perf_event_attr *attr = &event->attr;

	*info = (struct perf_event_info) {
		.id			= event->id,
		.type			= event->orig_type,
		.cpu			= READ_ONCE(event->cpu),
		.state			= READ_ONCE(event->state),
		.create_time		= event->create_time,
		.sample_period		= READ_ONCE(attr->sample_period),
		.bp_type		= READ_ONCE(attr->bp_type),
		.precise_ip		= attr->precise_ip,
		.pinned			= attr->pinned,
		.exclusive		= attr->exclusive,
		.inherit		= attr->inherit,
		.exclude_user		= attr->exclude_user,
		.exclude_kernel		= attr->exclude_kernel,
		.exclude_guest		= attr->exclude_guest,
		.freq			= attr->freq,
		.has_copies		= !list_empty(&event->child_list),
		.turned_away		= atomic_long_read(&event->turned_away),
		.turned_away_by		= atomic_read(&event->turned_away_by),
		.turned_away_newest_id	= atomic64_read(&event->turned_away_newest_id),
		.left_at_exec		= READ_ONCE(event->left_at_exec),
	};
	/* The mark stays on an event that is scheduled out, until it runs again. */
	info->throttled = info->state == PERF_EVENT_STATE_ACTIVE &&
			  READ_ONCE(event->hw.interrupts) == U64_MAX;
	info->nr_config = perf_event_config_words(event, info->config);
	if (pmu && pmu->name)
		fill_pmu(info, event, pmu);

#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		info->cgroup_id = cgroup_id(event->cgrp->css.cgroup);
#endif

	/* The context, its task, the leader and the program can change, and are freed by RCU. */
	rcu_read_lock();
	perf_event_times_now(event, &info->total_time_enabled, &info->total_time_running);
	info->total_time_enabled += atomic64_read(&event->child_total_time_enabled);
	info->total_time_running += atomic64_read(&event->child_total_time_running);
	info->bpf_prog_id = bpf_prog_id(event);
	if (event->hw.target)
		fill_tasks(info, event, ns);
	/* An event that has left its group still points to the old leader. */
	if (READ_ONCE(event->attach_state) & PERF_ATTACH_GROUP)
		info->group_leader = READ_ONCE(event->group_leader)->id;
	info->competes = READ_ONCE(event->group_leader) == event &&
			 !(READ_ONCE(event->group_caps) & PERF_EV_CAP_SOFTWARE);
	if (pmu && pmu->describe_counters)
		pmu->describe_counters(pmu, event, &info->counters);
	rcu_read_unlock();
}

static const char *state_name(enum perf_event_state state)
{
	switch (state) {
	case PERF_EVENT_STATE_ACTIVE:
		return "active";
	case PERF_EVENT_STATE_INACTIVE:
		return "inactive";
	case PERF_EVENT_STATE_OFF:
		return "off";
	case PERF_EVENT_STATE_ERROR:
		return "error";
	case PERF_EVENT_STATE_EXIT:
		return "exit";
	case PERF_EVENT_STATE_DEAD:
		return "dead";
	default:
		return "revoked";
	}
}

/*
 * Only breakpoints and kprobes take addresses. For other PMUs, a large value is
 * an encoding. Where kernel and user addresses overlap, as on s390, the value
 * does not tell, but a kprobe without a function is placed by address, in config2.
 */
static bool is_kernel_address(const struct perf_event_info *info, int word)
{
	const bool above_user = info->config[word] >= TASK_SIZE_MAX;

	if (!info->config[word])
		return false;
	if (is_kprobe(info))
		return above_user || (word == 2 && !info->kprobe_func[0]);
	return above_user && info->type == PERF_TYPE_BREAKPOINT;
}

static u64 shown_config(struct seq_file *m, const struct perf_event_info *info, int word)
{
	if (is_kernel_address(info, word) && !kallsyms_show_value(m->file->f_cred))
		return 0;
	return info->config[word];
}

static void show_hex(struct seq_file *m, const char *label, u64 value)
{
	seq_put_hex_ll(m, label, value, 0);
	seq_putc(m, '\n');
}

static void show_string(struct seq_file *m, const char *label, const char *value)
{
	if (!value[0])
		return;
	seq_puts(m, label);
	seq_puts(m, value);
	seq_putc(m, '\n');
}

static void show_config(struct seq_file *m, const struct perf_event_info *info)
{
	static const char key[] = "perf_event_attr.config";
	int word;

	for (word = 0; word < info->nr_config; word++) {
		seq_write(m, key, sizeof(key) - 1);
		if (word)
			seq_putc(m, '0' + word);
		show_hex(m, ":\t0x", shown_config(m, info, word));
	}
}

/* A descriptor can be passed to somebody who could not have made the probe, or found the file. */
static void show_uprobe_path(struct seq_file *m, const struct perf_event_info *info)
{
	if (!info->uprobe_path[0] || !(file_ns_capable(m->file, &init_user_ns, CAP_PERFMON) ||
				       file_ns_capable(m->file, &init_user_ns, CAP_SYS_ADMIN)))
		return;
	seq_puts(m, "perf_event_attr.uprobe_path:\t");
	seq_escape_str(m, info->uprobe_path, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(m, '\n');
}

static void show_counters(struct seq_file *m, const struct perf_event_info *info)
{
	const struct perf_counter_use *use = &info->counters;
	const char *before = "shared_regs:\t";
	int i;

	if (use->usable)
		show_hex(m, "counters_usable:\t0x", use->usable);
	if (use->held && info->state == PERF_EVENT_STATE_ACTIVE)
		show_hex(m, "counters_held:\t0x", use->held);
	perf_info_show_if_set(m, "counter_pair", use->pair);

	for (i = 0; i < ARRAY_SIZE(use->regs) && use->regs[i].name[0]; i++) {
		seq_printf(m, "%s%s:%u:0x%llx", before, use->regs[i].name, use->regs[i].count,
			   use->regs[i].value);
		before = " ";
	}
	if (i)
		seq_putc(m, '\n');
}

static void show_turned_away(struct seq_file *m, const struct perf_event_info *info)
{
	/* In the order of enum perf_turn_away. */
	static const char * const reasons[] = {
		"driver", "register", "exclusive", "not_alone", "behind", "first",
	};
	const unsigned long why = info->turned_away_by;
	const char *before = "turned_away_by:\t";
	int bit;

	if (info->competes || info->turned_away)
		perf_info_show(m, "turned_away", info->turned_away);

	for_each_set_bit(bit, &why, ARRAY_SIZE(reasons)) {
		seq_puts(m, before);
		seq_puts(m, reasons[bit]);
		before = " ";
	}
	if (why)
		seq_putc(m, '\n');
}

/* This is ABI. Add keys at the end, and to the documentation. */
void perf_event_info_show(struct seq_file *m, const struct perf_event_info *info)
{
	perf_info_show(m, "perf_event_attr.type", info->type);
	if (info->pmu_name[0])
		perf_info_show(m, "pmu_type", info->pmu_type);
	show_config(m, info);

	perf_info_show(m, "id", info->id);
	show_string(m, "pmu_name:\t", info->pmu_name);
	perf_info_show_if_set(m, "pmu_exclusive", info->pmu_exclusive);
	if (info->exclusive_class[0])
		seq_printf(m, "exclusive_class:\t%s\nconflicts_with:\t%s\n",
			   info->exclusive_class, info->conflicts_with);
	if (info->cpu >= 0)
		perf_info_show(m, "cpu", info->cpu);
	if (info->has_target)
		perf_info_show(m, "target", info->target);
	if (info->ctx_task > 0)
		perf_info_show(m, "ctx_task", info->ctx_task);
	perf_info_show_if_set(m, "cgroup_id", info->cgroup_id);
	show_string(m, "state:\t", state_name(info->state));
	if (info->group_leader != info->id)
		perf_info_show_if_set(m, "group_leader", info->group_leader);
	perf_info_show_if_set(m, "total_time_enabled", info->total_time_enabled);
	perf_info_show_if_set(m, "total_time_running", info->total_time_running);

	perf_info_show_if_set(m, "perf_event_attr.pinned", info->pinned);
	perf_info_show_if_set(m, "perf_event_attr.exclusive", info->exclusive);
	perf_info_show_if_set(m, "perf_event_attr.inherit", info->inherit);
	perf_info_show_if_set(m, "perf_event_attr.exclude_user", info->exclude_user);
	perf_info_show_if_set(m, "perf_event_attr.exclude_kernel", info->exclude_kernel);
	perf_info_show_if_set(m, "perf_event_attr.precise_ip", info->precise_ip);
	if (info->freq)
		perf_info_show_if_set(m, "perf_event_attr.sample_freq", info->sample_period);
	else
		perf_info_show_if_set(m, "perf_event_attr.sample_period", info->sample_period);
	if (info->type == PERF_TYPE_BREAKPOINT)
		perf_info_show_if_set(m, "perf_event_attr.bp_type", info->bp_type);
	show_string(m, "perf_event_attr.kprobe_func:\t", info->kprobe_func);

	perf_info_show_if_set(m, "perf_event_attr.exclude_guest", info->exclude_guest);
	perf_info_show_if_set(m, "throttled", info->throttled);
	perf_info_show_if_set(m, "has_copies", info->has_copies);
	show_counters(m, info);
	show_turned_away(m, info);
	perf_info_show_if_set(m, "turned_away_newest_id", info->turned_away_newest_id);
	perf_info_show_if_set(m, "left_at_exec", info->left_at_exec);
	if (info->create_time)
		perf_info_show(m, "create_time", timens_add_boottime_ns(info->create_time));
	perf_info_show_if_set(m, "bpf_prog_id", info->bpf_prog_id);
	show_uprobe_path(m, info);
}

void perf_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct perf_event *event = file->private_data;
	const struct cpumask *cpus = perf_turned_away_cpus(event);
	struct perf_event_info info;

	rcu_read_lock();
	perf_event_info_fill(&info, event, perf_event_pmu_rcu(event),
			     proc_pid_ns(file_inode(m->file)->i_sb));
	rcu_read_unlock();
	perf_event_info_show(m, &info);

	/* The mask can be too large for a record of the listing. */
	if (!cpumask_empty(cpus))
		seq_printf(m, "turned_away_cpus:\t%*pbl\n", cpumask_pr_args(cpus));
}
