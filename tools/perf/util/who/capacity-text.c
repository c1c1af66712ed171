// SPDX-License-Identifier: GPL-2.0
/* The heading of a PMU in 'perf who', and the same as JSON. */
#include <string.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>

#include "capacity.h"
#include "cpumap.h"
#include "data-convert.h"

static const char *plural(int nr)
{
	return nr == 1 ? "" : "s";
}

static void print_totals(const struct who_resources *pmu, FILE *out)
{
	if (pmu->slots_separate)
		fprintf(out, " %d data and %d instruction slots", pmu->data_slots,
			pmu->instruction_slots);
	else if (pmu->data_slots > 0)
		fprintf(out, " %d slots", pmu->data_slots);
	else if (pmu->fixed_counters > 0)
		fprintf(out, " %d general and %d fixed counters", pmu->counters,
			pmu->fixed_counters);
	else if (pmu->counters > 0)
		fprintf(out, " %d %scounter%s", pmu->counters,
			pmu->fixed_counters == WHO_UNKNOWN ? "general " : "",
			plural(pmu->counters));
	else
		return;
	fputs(pmu->domain_cpus ? " in each device" : " on each CPU", out);
}

static void print_load(const struct who_capacity *capacity, const struct who_load *load, FILE *out)
{
	const struct who_resources *pmu = &capacity->pmu;
	const bool slots = pmu->type == PERF_TYPE_BREAKPOINT;
	char cpus[16];

	cpu_map__snprint(load->cpus, cpus, sizeof(cpus));
	fprintf(out, "  CPU%s %s%s: %d %s, ", plural(perf_cpu_map__nr(load->cpus)), cpus,
		strlen(cpus) == sizeof(cpus) - 1 ? ".." : "", load->pinned,
		slots ? "in use" : "pinned");
	if (load->take_turns)
		fprintf(out, "%d event%s taking turns, ", load->flexible, plural(load->flexible));
	else if (load->flexible)
		fprintf(out, "%d unpinned, ", load->flexible);

	fprintf(out, "%s%d", capacity->at_most && load->free + load->free_other ? "at most " : "",
		load->free);
	if (pmu->slots_separate)
		fprintf(out, " data and %d instruction", load->free_other);
	else if (pmu->fixed_counters > 0)
		fprintf(out, " general and %d fixed", load->free_other);
	fputs(" free\n", out);
}

void who_capacity__print(const struct who_capacity *capacity, FILE *out)
{
	const char *name = capacity->pmu.name;

	fprintf(out, "%s:", name);
	print_totals(&capacity->pmu, out);
	fputc('\n', out);
	for (int i = 0; i < capacity->nr_loads; i++)
		print_load(capacity, &capacity->loads[i], out);
	if (capacity->visitors)
		fprintf(out, "  A task or cgroup adds up to %d while it runs.\n",
			capacity->visitors);
	if (capacity->unseen_watchdog)
		fputs("  The NMI watchdog is on, and normally has a pinned counter.\n", out);
	if (capacity->blocked_by)
		fprintf(out, "  Blocked by an event of %s; see 'perf who -e %s//'.\n",
			capacity->blocked_by, name);
}

static void print_count(FILE *out, const char *key, int count)
{
	if (count != WHO_UNKNOWN)
		fprintf(out, ", \"%s\": %d", key, count);
}

static void print_load_json(const struct who_resources *pmu, const struct who_load *load, FILE *out)
{
	struct perf_cpu cpu;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(cpu, idx, load->cpus)
		fprintf(out, "%s%d", idx ? ", " : "{\"cpus\": [", cpu.cpu);
	fputc(']', out);
	print_count(out, "free", load->free);
	if (pmu->type == PERF_TYPE_BREAKPOINT) {
		print_count(out, "used", load->pinned);
		print_count(out, "free_instruction",
			    pmu->slots_separate ? load->free_other : WHO_UNKNOWN);
	} else {
		print_count(out, "free_fixed", load->free_other);
		print_count(out, "pinned", load->pinned);
		print_count(out, "unpinned", load->flexible);
		fprintf(out, ", \"take_turns\": %s", load->take_turns ? "true" : "false");
	}
	fputc('}', out);
}

void who_capacity__print_json(const struct who_capacity *capacity, FILE *out)
{
	const struct who_resources *pmu = &capacity->pmu;

	fputs("{\"name\": ", out);
	output_json_string(out, pmu->name);
	print_count(out, "counters", pmu->counters);
	print_count(out, "fixed_counters", pmu->fixed_counters);
	print_count(out, "slots", pmu->data_slots ?: WHO_UNKNOWN);
	print_count(out, "instruction_slots",
		    pmu->slots_separate ? pmu->instruction_slots : WHO_UNKNOWN);
	print_count(out, "task_events", capacity->visitors ?: WHO_UNKNOWN);
	if (capacity->unseen_watchdog)
		fputs(", \"watchdog\": true", out);
	if (capacity->blocked_by) {
		fputs(", \"blocked_by\": ", out);
		output_json_string(out, capacity->blocked_by);
	}
	for (int i = 0; i < capacity->nr_loads; i++) {
		fputs(i ? ", " : ", \"load\": [", out);
		print_load_json(pmu, &capacity->loads[i], out);
	}
	fputs(capacity->nr_loads ? "]}" : "}", out);
}
