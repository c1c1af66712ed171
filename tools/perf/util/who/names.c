// SPDX-License-Identifier: GPL-2.0
/* Name another process's event the way that 'perf list' and -e do. */
#include "names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "evsel.h"
#include "info.h"
#include "pmu.h"
#include "pmus.h"
#include "trace-event.h"
#include "who.h"

const char *who_info__pmu_name(const struct who_info *info)
{
	const struct perf_pmu *pmu;

	/* Inside the kernel, the two clocks are PMUs of their own. */
	if (info->detail != WHO_DETAIL__NONE && info->type == PERF_TYPE_SOFTWARE)
		return "software";
	if (info->pmu_name)
		return info->pmu_name;
	pmu = info->pmu_type == WHO_INFO_NO_PMU ? NULL : perf_pmus__find_by_type(info->pmu_type);
	return pmu ? pmu->name : "unknown";
}

/* What the event uses of the hardware that PMUs compete for, or NULL. */
const char *who_info__class(const struct who_info *info)
{
	const bool every_branch = info->sample_period == 1 && !info->freq &&
				  info->type == PERF_TYPE_HARDWARE &&
				  info->config[0] == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;

	/* The CPU PMU gives that to BTS, as for gdb, and books it as LBR. */
	return every_branch && info->exclusive_class ? "bts" : info->exclusive_class;
}

/* For a probe, config1 points into the opener's memory. */
bool who_info__shows_config(const struct who_info *info, int word)
{
	return info->config[word] && (word != 1 || !strstr(who_info__pmu_name(info), "probe"));
}

/* The counter that it has now, such as "2" or for a fixed one "F1". False if there is none. */
bool who_info__print_counter(const struct who_info *info, char *buf, size_t size)
{
	const int bit = fls64(info->counters_held & -info->counters_held) - 1;

	if (bit >= 0)
		scnprintf(buf, size, bit < WHO_FIRST_FIXED_COUNTER ? "%d" : "F%d",
			  bit % WHO_FIRST_FIXED_COUNTER);
	return bit >= 0;
}

const char * __weak arch_who__config1_term(const struct who_info *info __maybe_unused,
					   const struct perf_pmu *pmu __maybe_unused)
{
	return NULL;
}

struct term_printer {
	/* Where several terms have the bits of config1, the one that this event means. */
	const char *config1_term;
	u64 left[WHO_INFO_CONFIGS];	/* the bits that no term has shown */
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

	if (!bits || word >= WHO_INFO_CONFIGS ||
	    (word == 1 && printer->config1_term && strcmp(name, printer->config1_term)))
		return 0;
	memcpy(format, bits, sizeof(format));
	value = perf_pmu__format_unpack(format, printer->left[word]);
	if (value)
		print_term(printer, name, value);
	perf_pmu__format_pack(format, value, &shown, /*zero=*/false);
	printer->left[word] &= ~shown;
	return 0;
}

static size_t print_terms(const struct who_info *info, struct perf_pmu *pmu, char *buf,
			  size_t size)
{
	static const char *const words[] = { "config", "config1", "config2", "config3", "config4" };
	struct term_printer printer = {};

	/* The config of a tracing PMU is options that perf chose, not an event. */
	if (pmu && pmu->auxtrace)
		return scnprintf(buf, size, "%s//", pmu->name);

	memcpy(printer.left, info->config, sizeof(printer.left));
	if (pmu) {
		printer.config1_term = arch_who__config1_term(info, pmu);
		perf_pmu__for_each_format(pmu, &printer, print_format);
	}
	for (int word = 0; word < WHO_INFO_CONFIGS; word++) {
		if (printer.left[word])
			print_term(&printer, words[word], printer.left[word]);
	}
	return scnprintf(buf, size, "%s/%s/", who_info__pmu_name(info), printer.text);
}

static size_t print_generic(const struct who_info *info, char *buf, size_t size)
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

static size_t print_event(const struct who_info *info, char *buf, size_t size)
{
	const char *pmu_name = who_info__pmu_name(info), *name = NULL;
	char *tracepoint = NULL;
	struct perf_pmu *pmu;
	size_t len;

	/* evsel__name() knows only the older software events. */
	if (info->type == PERF_TYPE_HARDWARE || info->type == PERF_TYPE_HW_CACHE ||
	    info->type == PERF_TYPE_BREAKPOINT ||
	    (info->type == PERF_TYPE_SOFTWARE && info->config[0] <= PERF_COUNT_SW_DUMMY))
		return print_generic(info, buf, size);

	/* For these two, config1 points into the opener's memory. */
	if (!strcmp(pmu_name, "kprobe") || !strcmp(pmu_name, "uprobe")) {
		const char *file = strrchr(info->uprobe_path ?: "", '/');

		return scnprintf(buf, size, info->config[2] ? "%s%s:%s+%#" PRIx64 : "%s%s:%s",
				 info->config[0] & 1 ? "ret" : "", pmu_name,
				 info->kprobe_func ?: file ? file + 1 : info->uprobe_path ?: "?",
				 info->config[2]);
	}

	pmu = perf_pmus__find(pmu_name);
	if (info->type == PERF_TYPE_TRACEPOINT) {
		tracepoint = tracepoint_id_to_name(info->config[0]);
		name = tracepoint;
	} else if (pmu && !pmu->auxtrace && !info->config[1] && !info->config[2]) {
		name = perf_pmu__name_from_config(pmu, info->config[0]);
	}

	if (!name)
		len = print_terms(info, pmu, buf, size);
	else if (tracepoint || pmu->is_core || info->type == PERF_TYPE_SOFTWARE)
		len = scnprintf(buf, size, "%s", name);
	else
		len = scnprintf(buf, size, "%s/%s/", pmu->name, name);
	free(tracepoint);
	return len;
}

void who_info__print_name(const struct who_info *info, char *buf, size_t size)
{
	const bool one_level = info->exclude_user != info->exclude_kernel;
	size_t len;

	if (info->detail == WHO_DETAIL__NONE) {
		scnprintf(buf, size, "unknown event");
		return;
	}

	len = print_event(info, buf, size);
	if (len && (one_level || info->precise_ip)) {
		scnprintf(buf + len, size - len, "%s%s%.*s", buf[len - 1] == '/' ? "" : ":",
			  !one_level ? "" : info->exclude_kernel ? "u" : "k",
			  (int)min(info->precise_ip, 3U), "ppp");
	}
}
