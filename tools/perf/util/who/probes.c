// SPDX-License-Identifier: GPL-2.0
/* Recognise kprobes and uprobes, also those that were made through tracefs. */
#include "probes.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/tracing_path.h>
#include <linux/perf_event.h>

#include "info.h"
#include "names.h"
#include "proc-text.h"
#include "trace-event.h"

/*
 * Find the tracepoint of @info in the tracefs file @name, whose lines start with
 * "KIND:GROUP/EVENT PLACE". Returns PLACE, for the caller to free; or NULL.
 */
static char *find_place(const struct who_info *info, const char *name)
{
	char *path = get_tracing_file(name), *tracepoint = NULL, *line = NULL, *place = NULL;
	FILE *file = path ? fopen(path, "re") : NULL;
	size_t size = 0;

	while (file && !place && getline(&line, &size, file) > 0) {
		char *rest = line, *event = strsep(&rest, ":") && rest ? strsep(&rest, " ") : NULL;

		tracepoint = tracepoint ?: tracepoint_id_to_name(info->config[0]);
		if (!tracepoint || !rest || !strchr(event, '/'))
			break;
		*strchr(event, '/') = ':';
		if (!strcmp(event, tracepoint))
			place = strndup(rest, strcspn(rest, "\n "));
	}
	if (file)
		fclose(file);
	put_tracing_file(path);
	free(tracepoint);
	free(line);
	return place;
}

/* "kprobe", "uprobe" or NULL. */
const char *who_info__probe_kind(const struct who_info *info)
{
	static const char *const files[] = { "kprobe_events", "uprobe_events" };
	static const char *const kinds[] = { "kprobe", "uprobe" };
	/* A tracepoint has an event for each CPU or thread, and those come together. */
	static const char *last_kind;
	static u64 last_id;

	if (info->type != PERF_TYPE_TRACEPOINT)
		return strstr(who_info__pmu_name(info), "probe") ? who_info__pmu_name(info) : NULL;

	for (int i = 0; i < 2 && last_id != info->config[0]; i++) {
		char *place = find_place(info, files[i]);

		last_kind = place ? kinds[i] : NULL;
		if (place || i)
			last_id = info->config[0];
		free(place);
	}
	return last_kind;
}

/* The file of a uprobe, if the user may know it; or NULL. The caller frees it. */
char *who_info__probe_file(const struct who_info *info)
{
	char *place, *file;

	if (info->uprobe_path)
		return strdup(info->uprobe_path);
	if (info->type != PERF_TYPE_TRACEPOINT ||
	    strcmp(who_info__probe_kind(info) ?: "", "uprobe"))
		return NULL;

	place = find_place(info, "uprobe_events");
	file = place && strrchr(place, ':') ?
	       printable_text(place, strrchr(place, ':') - place, PATH_MAX) : NULL;
	free(place);
	return file;
}
