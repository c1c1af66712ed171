// SPDX-License-Identifier: GPL-2.0-only
/* Feed arbitrary text to the parser of fdinfo and the listing, and the result to the rules. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <perf/cpumap.h>

#include "event-conflict.h"
#include "event-set.h"
#include "intlist.h"
#include "proc-text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void judge(struct event_set *set, enum failure failure, const char *tids)
{
	struct conflict_request request = {
		.failure = failure,
		.pmu_type = 4,
		.exclusive_class = "pt",
		.cpus = perf_cpu_map__new("0-1"),
		.tids = tids ? intlist__new(tids) : NULL,
		.bp_slots = 4,
	};

	event_set__judge(set, &request);
	intlist__delete(request.tids);
	perf_cpu_map__put(request.cpus);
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
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	struct event_set set;

	if (!file || event_set__init(&set, NULL))
		return 0;

	/* A listing is taken whole or not at all. */
	if (event_set__read_listing(&set, file) && !list_empty(&set.events))
		abort();
	for (enum failure failure = FAILURE__BUSY; failure <= FAILURE__NEVER_RAN; failure++) {
		judge(&set, failure, NULL);
		judge(&set, failure, "7");
	}
	check_escaping(data, size);

	event_set__exit(&set);
	fclose(file);
	return 0;
}
