// SPDX-License-Identifier: GPL-2.0
/* Name another process's event the way that 'perf list' and -e do. */
#include "event-name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "event-info.h"
#include "evsel.h"
#include "intlist.h"
#include "parse-events.h"
#include "pmu.h"
#include "pmus.h"
#include "tp_pmu.h"

const char *event_info__pmu_name(const struct event_info *info)
{
	const struct perf_pmu *pmu;

	/* Inside the kernel, the two clocks are PMUs of their own. */
	if (info->detail != EVENT_DETAIL__NONE && info->type == PERF_TYPE_SOFTWARE)
		return "software";
	if (info->pmu_name)
		return info->pmu_name;
	pmu = info->pmu_type == EVENT_INFO_NO_PMU ? NULL : perf_pmus__find_by_type(info->pmu_type);
	return pmu ? pmu->name : "unknown";
}

/* "instructions" is more familiar than "ex_ret_instr", and a short name than a long one. */
static bool is_better_name(const char *name, const char *old)
{
	const bool vendors = strpbrk(name, "_."), old_vendors = strpbrk(old, "_.");

	if (vendors != old_vendors)
		return old_vendors;
	if (strlen(name) != strlen(old))
		return strlen(name) < strlen(old);
	return strcmp(name, old) < 0;
}

/* A table maps the configs of one PMU to names. */
static void add_name(struct intlist *table, u64 config, const char *name)
{
	struct int_node *node = config == (unsigned long)config ?
		intlist__findnew(table, config) : NULL;

	if (!node || (node->priv && !is_better_name(name, node->priv)))
		return;
	free(node->priv);
	node->priv = strdup(name);
}

static int add_tracepoint(void *table, const char *sys, const char *event)
{
	const int id = tp_pmu__id(sys, event);
	char name[256];

	snprintf(name, sizeof(name), "%s:%s", sys, event);
	if (id >= 0)
		add_name(table, id, name);
	return 0;
}

static int add_tracepoints(void *table, const char *sys)
{
	tp_pmu__for_each_tp_event(sys, table, add_tracepoint);
	return 0;
}

static int add_alias(void *table, struct pmu_event_info *alias)
{
	struct perf_event_attr attr = { .type = alias->pmu->type };
	struct parse_events_terms terms;

	parse_events_terms__init(&terms);
	if (alias->str && !alias->deprecated && !strstr(alias->str, "legacy-") &&
	    !parse_events_terms(&terms, alias->str) &&
	    !perf_pmu__config_terms(alias->pmu, &attr, &terms, /*zero=*/true,
				    /*apply_hardcoded=*/true, /*error=*/NULL) &&
	    !attr.config1 && !attr.config2)
		add_name(table, attr.config, alias->name);
	parse_events_terms__exit(&terms);
	return 0;
}

/* Going through all the events of a PMU is slow, so it is done once. */
static const char *look_up(struct event_names *names, struct perf_pmu *pmu, u64 config)
{
	struct int_node *table, *name;

	names->by_pmu = names->by_pmu ?: intlist__new(NULL);
	table = names->by_pmu ? intlist__findnew(names->by_pmu, pmu->type) : NULL;
	if (table && !table->priv) {
		table->priv = intlist__new(NULL);
		if (table->priv && pmu->type == PERF_TYPE_TRACEPOINT)
			tp_pmu__for_each_tp_sys(table->priv, add_tracepoints);
		else if (table->priv)
			perf_pmu__for_each_event(pmu, /*skip_duplicate_pmus=*/false, table->priv,
						 add_alias);
	}
	if (!table || !table->priv || config != (unsigned long)config)
		return NULL;
	name = intlist__find(table->priv, config);
	return name ? name->priv : NULL;
}

void event_names__exit(struct event_names *names)
{
	struct int_node *table, *name;

	if (!names->by_pmu)
		return;
	intlist__for_each_entry(table, names->by_pmu) {
		if (!table->priv)
			continue;
		intlist__for_each_entry(name, (struct intlist *)table->priv)
			free(name->priv);
		intlist__delete(table->priv);
	}
	intlist__delete(names->by_pmu);
}

struct term_printer {
	u64 left[EVENT_INFO_CONFIGS];	/* the bits that no term has shown */
	char text[256];
	size_t len;
};

static void print_term(struct term_printer *printer, const char *name, u64 value)
{
	printer->len += scnprintf(printer->text + printer->len,
				  sizeof(printer->text) - printer->len,
				  value < 10 ? "%s%s=%" PRIu64 : "%s%s=%#" PRIx64,
				  printer->len ? "," : "", name, value);
}

static int print_format(void *data, const char *name, int word, const unsigned long *bits)
{
	struct term_printer *printer = data;
	unsigned long format[BITS_TO_LONGS(PERF_PMU_FORMAT_BITS)];
	__u64 shown = 0;
	u64 value;

	if (!bits || word >= EVENT_INFO_CONFIGS)
		return 0;
	memcpy(format, bits, sizeof(format));
	value = perf_pmu__format_unpack(format, printer->left[word]);
	if (value)
		print_term(printer, name, value);
	perf_pmu__format_pack(format, value, &shown, /*zero=*/false);
	printer->left[word] &= ~shown;
	return 0;
}

static size_t print_terms(const struct event_info *info, struct perf_pmu *pmu, char *buf,
			  size_t size)
{
	static const char *const words[] = { "config", "config1", "config2", "config3", "config4" };
	struct term_printer printer = {};

	/* The config of a tracing PMU is options that perf chose, not an event. */
	if (pmu && pmu->auxtrace)
		return scnprintf(buf, size, "%s//", pmu->name);

	memcpy(printer.left, info->config, sizeof(printer.left));
	if (pmu)
		perf_pmu__for_each_format(pmu, &printer, print_format);
	for (int word = 0; word < EVENT_INFO_CONFIGS; word++) {
		if (printer.left[word])
			print_term(&printer, words[word], printer.left[word]);
	}
	return scnprintf(buf, size, "%s/%s/", event_info__pmu_name(info), printer.text);
}

static size_t print_generic(const struct event_info *info, char *buf, size_t size)
{
	struct perf_event_attr attr = {
		.type = info->type,
		.config = info->config[0],
		.bp_type = info->bp_type,
		.bp_addr = info->config[1],
	};
	struct evsel *evsel = evsel__new(&attr);
	const size_t len = scnprintf(buf, size, "%s", evsel__name(evsel));

	evsel__put(evsel);
	return len;
}

static size_t print_event(struct event_names *names, const struct event_info *info,
			  char *buf, size_t size)
{
	const char *pmu_name = event_info__pmu_name(info), *name = NULL;
	struct perf_pmu *pmu;

	if (info->type == PERF_TYPE_HARDWARE || info->type == PERF_TYPE_HW_CACHE ||
	    info->type == PERF_TYPE_SOFTWARE || info->type == PERF_TYPE_BREAKPOINT)
		return print_generic(info, buf, size);

	/* For these two, config1 points into the opener's memory. */
	if (!strcmp(pmu_name, "kprobe") || !strcmp(pmu_name, "uprobe")) {
		return scnprintf(buf, size, info->config[2] ? "%s%s:%s+%#" PRIx64 : "%s%s:%s",
				 info->config[0] & 1 ? "ret" : "", pmu_name,
				 info->kprobe_func ?: "?", info->config[2]);
	}

	pmu = perf_pmus__find(pmu_name);
	if (pmu && !pmu->auxtrace && !info->config[1] && !info->config[2])
		name = look_up(names, pmu, info->config[0]);
	return name ? (size_t)scnprintf(buf, size, "%s", name) : print_terms(info, pmu, buf, size);
}

void event_names__print(struct event_names *names, const struct event_info *info,
			char *buf, size_t size)
{
	const bool one_level = info->exclude_user != info->exclude_kernel;
	size_t len;

	if (info->detail == EVENT_DETAIL__NONE) {
		scnprintf(buf, size, "unknown event");
		return;
	}

	len = print_event(names, info, buf, size);
	if (len && (one_level || info->precise_ip)) {
		scnprintf(buf + len, size - len, "%s%s%.*s", buf[len - 1] == '/' ? "" : ":",
			  !one_level ? "" : info->exclude_kernel ? "u" : "k",
			  (int)min(info->precise_ip, 3U), "ppp");
	}
}
