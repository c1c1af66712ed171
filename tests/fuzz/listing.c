// SPDX-License-Identifier: GPL-2.0-only
/* Feed arbitrary text to the parser of fdinfo and the listing, and the result to the rules. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "intlist.h"
#include "who/diagnosis.h"
#include "who/proc-text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct who_resources pmu = {
	.type = 4, .counters = 4, .data_slots = 4, .instruction_slots = 4, .exclusive_class = "pt",
};

static void refuse(const struct who_snapshot *snapshot, enum who_failure failure, const char *tids)
{
	const struct who_refused subject = {
		.failure = failure,
		.cpus = perf_cpu_map__new("0-4"),
		.tids = tids ? intlist__new(tids) : NULL,
	};
	struct who_diagnosis diagnosis = who__diagnose_refused(snapshot, &pmu, &subject);

	who_selection__exit(&diagnosis.culprits);
	intlist__delete(subject.tids);
	perf_cpu_map__put(subject.cpus);
}

static void starve(const struct who_snapshot *snapshot, const struct who_event *leader)
{
	const struct who_starved subject = {
		.leader = leader,
		.cpu = 4,
		.turned_away_by = leader->info.turned_away_by,
		.recorded = true,
	};
	struct who_diagnosis diagnosis = who__diagnose_starved(snapshot, &pmu, &subject);

	who_selection__exit(&diagnosis.culprits);
}

static void check_escaping(const uint8_t *data, size_t size)
{
	const size_t max_len = 3 + size % 64;
	char *text = printable_text((const char *)data, size, max_len);

	if (strlen(text) > max_len)
		abort();
	for (const char *c = text; *c; c++) {
		if (*c < ' ' || *c > '~')
			abort();
	}
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = memdup(data, size);
	const struct who_event *event;
	struct who_snapshot snapshot;

	if (!text || who_snapshot__init(&snapshot))
		return 0;

	/* A listing is taken whole or not at all. */
	if (who_snapshot__end_listing(&snapshot,
				      who_snapshot__add_records(&snapshot, text, size)) &&
	    snapshot.nr_events)
		abort();
	for (enum who_failure failure = 0; failure <= WHO_FAILURE__NO_SLOT; failure++) {
		refuse(&snapshot, failure, NULL);
		refuse(&snapshot, failure, "7");
	}
	who_snapshot__for_each(&snapshot, event)
		starve(&snapshot, event->leader);
	check_escaping(data, size);

	who_snapshot__exit(&snapshot);
	free(text);
	return 0;
}
