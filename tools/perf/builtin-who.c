// SPDX-License-Identifier: GPL-2.0
/* perf who: show which processes are using which PMUs. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/intlist.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/strlist.h"
#include "util/who/who.h"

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
		pr_err("No PMU matches '%s'; see /sys/bus/event_source/devices.\n", pattern);
	return found ? 0 : -1;
}

static int add_pid(struct who_filter *filter, char *text)
{
	char *end;
	const long pid = strtol(text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX) {
		pr_err("'%s' is not a process ID.\n", text);
		return -1;
	}
	return intlist__findnew(filter->pids, pid) ? 0 : -1;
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
			err = add_pid(filter, item);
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

int cmd_who(int argc, const char **argv)
{
	static const char *const usage[] = { "perf who [<options>]", NULL };
	struct who_filter filter = { strlist__new(NULL, NULL), intlist__new(NULL), NULL };
	bool per_fd = false, json = false;
	const struct option options[] = {
		OPT_CALLBACK(0, "pmu", &filter, "pmu", "only events of these PMUs", parse_list),
		OPT_CALLBACK('p', "pid", &filter, "pid", "only events that these processes hold",
			     parse_list),
		OPT_CALLBACK('C', "cpu", &filter, "cpu", "only events that can run on these CPUs",
			     parse_list),
		OPT_BOOLEAN('f', "per-fd", &per_fd, "one row for each file descriptor"),
		OPT_BOOLEAN('j', "json", &json, "print JSON"),
		OPT_END()
	};
	int err = -ENOMEM;

	if (filter.pmus && filter.pids) {
		if (parse_options(argc, argv, options, usage, 0))
			usage_with_options_msg(usage, options, "unexpected argument '%s'", argv[0]);
		err = who__list(&filter, per_fd, json);
	}
	if (err)
		pr_err("Failed to list the events: %s\n", strerror(-err));

	strlist__delete(filter.pmus);
	intlist__delete(filter.pids);
	perf_cpu_map__put(filter.cpus);
	return err;
}
