// SPDX-License-Identifier: GPL-2.0
/* perf who: show which processes are using which PMUs. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/intlist.h"
#include "util/levenshtein.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/strbuf.h"
#include "util/strlist.h"
#include "util/target.h"
#include "util/who/who.h"

/* More edits than this make another word. */
#define MAX_TYPOS	2

static void suggest_pmu(const char *name)
{
	struct perf_pmu *pmu = NULL, *best = NULL;
	int fewest = MAX_TYPOS + 1;

	while ((pmu = perf_pmus__scan(pmu))) {
		const int edits = strcasestr(pmu->name, name) ? MAX_TYPOS :
				  levenshtein(name, pmu->name, 1, 1, 1, 1);

		if (edits < fewest) {
			fewest = edits;
			best = pmu;
		}
	}
	if (best)
		pr_err("No PMU matches '%s'. Did you mean '%s'?\n", name, best->name);
	else
		pr_err("No PMU matches '%s'; see /sys/bus/event_source/devices.\n", name);
}

static int add_pmus(struct who_filter *filter, char *pattern)
{
	struct perf_pmu *pmu = NULL;
	bool found = false;

	/* As in an event: "intel_pt//". */
	pattern[strcspn(pattern, "/")] = '\0';
	while ((pmu = perf_pmus__scan_matching_wildcard(pmu, pattern))) {
		found = true;
		if (strlist__add(filter->pmus, pmu->name) == -ENOMEM)
			return -1;
	}
	if (!found)
		suggest_pmu(pattern);
	return found ? 0 : -1;
}

static int add_pid(struct intlist *pids, const char *text)
{
	char *end;
	const long pid = strtol(text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX) {
		pr_err("'%s' is not a process ID.\n", text);
		return -1;
	}
	if (kill(pid, 0) && errno == ESRCH) {
		pr_err("There is no process %ld.\n", pid);
		return -1;
	}
	return intlist__findnew(pids, pid) ? 0 : -1;
}

static int add_user(struct who_filter *filter, const char *text)
{
	char *end;
	const unsigned long number = strtoul(text, &end, 10);
	/* The users of a container need not have a name here. */
	const uid_t uid = isdigit(*text) && !*end && number < UINT_MAX ? number : parse_uid(text);

	if (uid == UINT_MAX) {
		pr_err("There is no user '%s'.\n", text);
		return -1;
	}
	return intlist__findnew(filter->uids, uid) ? 0 : -1;
}

/* With or without the mount point. */
static int add_cgroup(struct who_filter *filter, const char *name)
{
	char mount[PATH_MAX] = "", *path;
	bool exists;

	if (!cgroupfs_find_mountpoint(mount, sizeof(mount), "perf_event") && strstarts(name, mount))
		name += strlen(mount);
	if (asprintf(&path, "%s/%s/cgroup.procs", mount, name) < 0)
		return -1;
	exists = !access(path, F_OK);
	free(path);
	if (!exists)
		pr_err("There is no cgroup '%s'.\n", name);
	return exists && strlist__add(filter->cgroups, name) != -ENOMEM ? 0 : -1;
}

static int add_cpus(struct who_filter *filter, char *text)
{
	struct perf_cpu_map *cpus = isdigit(*text) ? perf_cpu_map__new(text) : NULL;
	int err = -1;

	if (!cpus)
		pr_err("'%s' is not a CPU or a range of CPUs.\n", text);
	else if (perf_cpu_map__max(cpus).cpu >= cpu__max_cpu().cpu)
		pr_err("There is no CPU %d.\n", perf_cpu_map__max(cpus).cpu);
	else
		err = perf_cpu_map__merge(&filter->cpus, cpus);
	perf_cpu_map__put(cpus);
	return err;
}

/* pidof and pgrep separate their output with spaces and newlines. */
static int parse_list(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct who_filter *filter = opt->value;
	char *copy = strdup(arg ?: ""), *rest = copy, *item;
	int err = copy ? 0 : -ENOMEM, items = 0;

	while (!err && (item = strsep(&rest, ", \t\n"))) {
		if (!*item)
			continue;
		items++;
		if (opt->short_name == 'p')
			err = add_pid(filter->pids, item);
		else if (!strcmp(opt->long_name, "target"))
			err = add_pid(filter->targets, item);
		else if (opt->short_name == 'u')
			err = add_user(filter, item);
		else if (opt->short_name == 'G')
			err = add_cgroup(filter, item);
		else if (opt->short_name == 'C')
			err = add_cpus(filter, item);
		else
			err = add_pmus(filter, item);
	}
	free(copy);
	if (!err && !items) {
		pr_err("--%s needs at least one value.\n", opt->long_name);
		err = -1;
	}
	return err;
}

/* For the CPUs or the processes of @filter or, without either, for a task like this one. */
static int forecast(struct evlist *evlist, const struct who_filter *filter, bool json)
{
	struct strbuf pids = STRBUF_INIT, cpus = STRBUF_INIT;
	struct target target = {};
	struct int_node *pid;
	struct perf_cpu cpu;
	unsigned int idx;
	int ret;

	intlist__for_each_entry(pid, filter->targets)
		strbuf_addf(&pids, "%s%lu", pids.len ? "," : "", pid->i);
	if (filter->cpus) {
		perf_cpu_map__for_each_cpu(cpu, idx, filter->cpus)
			strbuf_addf(&cpus, "%s%d", cpus.len ? "," : "", cpu.cpu);
	} else if (!pids.len) {
		strbuf_addf(&pids, "%d", getpid());
	}
	target.pid = pids.len ? pids.buf : NULL;
	target.cpu_list = cpus.len ? cpus.buf : NULL;

	ret = evlist__create_maps(evlist, &target) ? -ESRCH : who__forecast(evlist, &target, json);
	strbuf_release(&pids);
	strbuf_release(&cpus);
	return ret;
}

/* Returns what is wrong with the combination of options, or NULL. */
static const char *check_options(const struct who_options *options, bool has_events, bool watches)
{
	const struct who_filter *filter = &options->filter;

	if (has_events + options->why + watches > 1)
		return "-e, --why and -I cannot be combined";
	if (watches && !options->interval_ms)
		return "-I needs at least 1 millisecond";
	if (has_events && (!strlist__empty(filter->pmus) || !intlist__empty(filter->pids) ||
			   !intlist__empty(filter->uids) || !strlist__empty(filter->cgroups)))
		return "-e takes -C or --target, and no other filter";
	if (has_events && filter->cpus && !intlist__empty(filter->targets))
		return "-e takes -C or --target, but not both";
	return NULL;
}

int cmd_who(int argc, const char **argv)
{
	static const char *const usage[] = { "perf who [<options>]", NULL };
	struct who_options who = {
		.filter = {
			.pmus = strlist__new(NULL, NULL), .cgroups = strlist__new(NULL, NULL),
			.pids = intlist__new(NULL), .targets = intlist__new(NULL),
			.uids = intlist__new(NULL),
		},
		.interval_ms = UINT_MAX,
	};
	struct who_filter *filter = &who.filter;
	struct evlist *evlist = evlist__new();
	struct parse_events_option_args events = { .evlistp = &evlist };
	struct option options[] = {
		OPT_CALLBACK(0, "pmu", filter, "pmu", "only events of these PMUs", parse_list),
		OPT_CALLBACK('p', "pid", filter, "pid", "only events that these processes hold",
			     parse_list),
		OPT_CALLBACK(0, "target", filter, "pid", "only events that measure these processes",
			     parse_list),
		OPT_CALLBACK('u', "uid", filter, "user", "only events that these users hold",
			     parse_list),
		OPT_CALLBACK('G', "cgroup", filter, "cgroup",
			     "only events held in, or measuring, these cgroups", parse_list),
		OPT_CALLBACK('C', "cpu", filter, "cpu", "only events that can run on these CPUs",
			     parse_list),
		OPT_BOOLEAN(0, "why", &who.why, "explain the events that are losing time"),
		OPT_CALLBACK('e', "event", &events, "event", "would these events open and run now?",
			     parse_events_option),
		OPT_UINTEGER('I', "interval", &who.interval_ms,
			     "keep watching, and print the changes every so many ms"),
		OPT_BOOLEAN('f', "per-fd", &who.per_fd, "one row for each file descriptor"),
		OPT_BOOLEAN('j', "json", &who.json, "print JSON"),
		OPT_INCR('v', "verbose", &verbose, "show the details of each row"),
		OPT_END()
	};
	const char *complaint;
	int ret = -ENOMEM;

	if (!evlist || !filter->pmus || !filter->cgroups || !filter->pids || !filter->targets ||
	    !filter->uids)
		goto out;
	set_option_flag(options, 'e', "event", PARSE_OPT_NONEG);
	who_command__set_options(argc, argv, options);
	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "unexpected argument '%s'", argv[0]);
	complaint = check_options(&who, !evlist__empty(evlist), who.interval_ms != UINT_MAX);
	if (complaint)
		usage_with_options_msg(usage, options, "%s", complaint);

	if (!evlist__empty(evlist))
		ret = forecast(evlist, filter, who.json);
	else if (who.interval_ms != UINT_MAX)
		ret = who__watch(&who);
	else
		ret = who.why ? who__explain(&who) : who__list(&who);
out:
	if (ret < 0)
		pr_err("Failed to look at the events: %s\n", strerror(-ret));
	evlist__put(evlist);
	strlist__delete(filter->pmus);
	strlist__delete(filter->cgroups);
	intlist__delete(filter->pids);
	intlist__delete(filter->targets);
	intlist__delete(filter->uids);
	perf_cpu_map__put(filter->cpus);
	return ret;
}
