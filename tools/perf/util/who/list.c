// SPDX-License-Identifier: GPL-2.0
/* 'perf who': each PMU with its capacity, and under it the rows of its events. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/perf_event.h>

#include "capacity.h"
#include "data-convert.h"
#include "debug.h"
#include "intlist.h"
#include "pmu.h"
#include "pmus.h"
#include "strlist.h"
#include "table.h"
#include "text.h"

struct listing {
	const struct who_options *options;
	struct who_census census;
	/* The PMUs that get a heading even if they have no rows, and then all that have had one. */
	struct strlist *pmus;
	struct str_node *next_idle;
	const char *pmu_name;
	size_t nr_rows;
	unsigned int flags_used;
	bool lacks_detail;
};

static bool filters_holders(const struct who_filter *filter)
{
	return !intlist__empty(filter->pids) || !intlist__empty(filter->targets) ||
	       !intlist__empty(filter->uids) || !strlist__empty(filter->cgroups);
}

static void add_idle_pmus(struct listing *listing)
{
	const struct who_filter *filter = &listing->options->filter;
	struct perf_pmu *pmu = NULL;
	struct str_node *name;

	if (filters_holders(filter))
		return;
	strlist__for_each_entry(name, filter->pmus)
		strlist__add(listing->pmus, name->s);
	while (strlist__empty(filter->pmus) && (pmu = perf_pmus__scan_core(pmu))) {
		if (perf_pmu__file_exists(pmu, "type"))
			strlist__add(listing->pmus, pmu->name);
	}
	listing->next_idle = strlist__first(listing->pmus);
}

static void print_capacity(const struct listing *listing, const char *name)
{
	const struct who_census *census = &listing->census;
	const struct perf_pmu *pmu = perf_pmus__find(name);
	struct who_capacity capacity = {
		.pmu = { .name = name, .counters = WHO_UNKNOWN, .fixed_counters = WHO_UNKNOWN },
	};

	if (pmu)
		who_capacity__measure(&capacity, pmu, census->has_whole_pmus ? census->view : NULL,
				      census->filter->cpus);
	if (listing->options->json)
		who_capacity__print_json(&capacity, stdout);
	else
		who_capacity__print(&capacity, stdout);
	who_capacity__exit(&capacity);
}

/* Print the headings up to that of @name or, if that is NULL, all that are left. */
static void print_headings(struct listing *listing, const char *name)
{
	for (; listing->next_idle; listing->next_idle = strlist__next(listing->next_idle)) {
		const int order = name ? strcmp(listing->next_idle->s, name) : -1;

		if (order > 0)
			break;
		if (order < 0)
			print_capacity(listing, listing->next_idle->s);
	}
	if (name)
		print_capacity(listing, name);
}

static void print_row(struct listing *listing, const struct who_row *row)
{
	const struct who_options *options = listing->options;
	const char *pmu_name = row->holds->pmu_name;
	const bool new_pmu = !listing->pmu_name || strcmp(listing->pmu_name, pmu_name);
	struct who_line line;

	who_line__init(&line, &listing->census, row, options->json || verbose > 0);
	if (options->json) {
		if (new_pmu && row->holds->event->info.detail != WHO_DETAIL__NONE)
			strlist__add(listing->pmus, pmu_name);
		printf("%s\n  {", listing->nr_rows ? "," : "");
		who_line__print_json(&line, stdout);
		putchar('}');
	} else {
		if (!listing->nr_rows)
			who_table__print_header(options->per_fd, stdout);
		if (new_pmu)
			print_headings(listing, pmu_name);
		who_table__print_line(&line, stdout);
		if (verbose > 0)
			who_table__print_details(&line, stdout);
	}
	listing->pmu_name = pmu_name;
	listing->flags_used |= line.flags;
	listing->lacks_detail |= row->holds->event->info.detail != WHO_DETAIL__FULL;
	listing->nr_rows++;
	who_line__exit(&line);
}

/* What could not be seen. In JSON these are the last keys of the object. */
void who_view__print_notes(const struct who_view *view, bool lacks_detail, bool json)
{
	const char *const notes[] = {
		who_blind_spot__text(who_view__blind_spot(view)),
		lacks_detail ? "The kernel does not describe some events in full." : NULL,
	};
	const char *separator = "";

	if (json)
		printf("\"partial\": %s, \"notes\": [", notes[0] || notes[1] ? "true" : "false");
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (notes[i] && json) {
			fputs(separator, stdout);
			output_json_string(stdout, notes[i]);
			separator = ", ";
		} else if (notes[i]) {
			printf("%s%s\n", *separator ? "" : "This view is partial.\n", notes[i]);
			separator = "\n";
		}
	}
	if (json)
		puts("]}");
}

static void finish(struct listing *listing)
{
	const struct who_view *view = listing->census.view;
	struct str_node *name;

	if (listing->options->json) {
		printf("\n], \"pmus\": [");
		strlist__for_each_entry(name, listing->pmus) {
			printf("\n  ");
			print_capacity(listing, name->s);
			printf("%s", strlist__next(name) ? "," : "");
		}
		printf("\n], ");
	} else {
		print_headings(listing, /*name=*/NULL);
		if (!listing->nr_rows && strlist__empty(listing->pmus))
			puts("No perf events found.");
		who_table__print_legend(listing->flags_used, stdout);
	}
	who_view__print_notes(view, listing->lacks_detail, listing->options->json);
}

int who__list(const struct who_options *options)
{
	struct listing listing = { .options = options, .pmus = strlist__new(NULL, NULL) };
	struct who_view view;
	struct who_row row;
	int ret = listing.pmus ? who_view__init(&view, procfs__mountpoint()) : -ENOMEM;

	if (ret)
		goto out;
	ret = who_census__take(&listing.census, &view, options);
	add_idle_pmus(&listing);

	if (options->json)
		printf("{\"events\": [");
	while (ret >= 0 && (ret = who_census__next(&listing.census, &row)) > 0) {
		print_row(&listing, &row);
		who_row__exit(&row);
	}
	finish(&listing);
	who_census__exit(&listing.census);
	who_view__exit(&view);
out:
	strlist__delete(listing.pmus);
	return ret;
}
