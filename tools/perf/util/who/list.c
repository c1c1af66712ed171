// SPDX-License-Identifier: GPL-2.0
/* Choose the events that 'perf who' shows. */
#include <api/fs/fs.h>
#include <perf/cpumap.h>

#include "intlist.h"
#include "rows.h"
#include "strlist.h"
#include "table.h"
#include "who.h"

/* What the kernel does not say about an event cannot rule it out. */
static bool event_passes(const struct who_filter *filter, const struct who_info *info)
{
	if (info->parent || info->state == WHO_STATE__DEAD)
		return false;
	if (!strlist__empty(filter->pmus) && info->detail != WHO_DETAIL__NONE &&
	    !strlist__has_entry(filter->pmus, who_info__pmu_name(info)))
		return false;
	return !filter->cpus || info->cpu < 0 ||
	       perf_cpu_map__has(filter->cpus, (struct perf_cpu){ info->cpu });
}

static int print_rows(struct who_printer *printer, const struct who_filter *filter,
		      const struct who_view *view, const struct who_selection *selection)
{
	const enum row_unit unit = printer->per_fd ? ROW_UNIT__FD : ROW_UNIT__EVENT;
	struct who_rows rows;
	struct who_row row;
	int ret = who_rows__init(&rows, view, selection, unit);

	who_printer__start(printer);
	while (ret >= 0 && (ret = who_rows__next(&rows, &row)) > 0) {
		if (intlist__empty(filter->pids) ||
		    intlist__has_entry(filter->pids, hold__pid(row.holds)))
			who_printer__row(printer, &rows, &row);
		who_row__exit(&row);
	}
	who_printer__finish(printer, view);
	who_rows__exit(&rows);
	return ret;
}

int who__list(const struct who_filter *filter, bool per_fd, bool json)
{
	struct who_printer printer = { .per_fd = per_fd, .json = json };
	struct who_selection selection = {};
	const struct who_event *event;
	struct who_view view;
	int err = who_view__init(&view, procfs__mountpoint());

	if (err)
		return err;

	who_view__collect(&view, who_listing_path(), /*query=*/NULL);
	who_view__collect_bare_mappings(&view);
	who_snapshot__for_each(&view.snapshot, event) {
		if (event_passes(filter, &event->info))
			who_selection__add(&selection, (struct who_pick){ .event = event });
	}
	who_view__find_holders(&view, &selection);

	err = print_rows(&printer, filter, &view, &selection);
	who_selection__exit(&selection);
	who_view__exit(&view);
	return err;
}
