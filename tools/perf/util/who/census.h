/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_CENSUS_H
#define __PERF_WHO_CENSUS_H

#include "process.h"
#include "rows.h"
#include "view.h"
#include "who.h"

/**
 * struct who_census - the events that pass the filter of 'perf who', and their holders
 * @filter: which those are
 * @view: has them, and maybe others
 * @has_whole_pmus: it has every event of the PMUs that they are on
 * @selection: those that pass for what they are. Their holders may still not.
 * @rows: of the selection
 * @process: the holder of the last row
 */
struct who_census {
	const struct who_filter *filter;
	struct who_view *view;
	bool has_whole_pmus;
	struct who_selection selection;
	struct who_rows rows;
	struct who_process process;
};

int who_census__take(struct who_census *census, struct who_view *view,
		     const struct who_options *options);
int who_census__next(struct who_census *census, struct who_row *row);
void who_census__exit(struct who_census *census);

#endif /* __PERF_WHO_CENSUS_H */
