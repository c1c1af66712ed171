/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_SELECTION_H
#define __PERF_WHO_SELECTION_H

#include <stdbool.h>
#include <stddef.h>

struct who_event;

/* What an event is selected for. */
enum who_role {
	WHO_ROLE__PLAIN,	/* being there at all */
	WHO_ROLE__SLOT,		/* it has a breakpoint slot */
	WHO_ROLE__COUNTER,	/* it has a counter */
	WHO_ROLE__TURNS,	/* it takes turns with the subject */
	WHO_ROLE__EXCLUSIVE,	/* its group has the whole PMU */
	WHO_ROLE__QUEUED,	/* it would compete for what the others give up */
};

/**
 * struct who_pick - one selected event
 * @event: the event
 * @role: what for
 * @possible: the facts do not settle whether it belongs here
 */
struct who_pick {
	const struct who_event *event;
	enum who_role role;
	bool possible;
};

/**
 * struct who_selection - some events of a snapshot, such as the culprits of a failure
 * @picks: the events
 * @nr: how many
 * @size: how many there is room for
 * @failed: memory ran out, so some are missing
 *
 * Start with zeroes.
 */
struct who_selection {
	struct who_pick *picks;
	size_t nr;
	size_t size;
	bool failed;
};

#define who_selection__for_each(selection, pick) \
	for (size_t i_ = 0; i_ < (selection)->nr && (pick = &(selection)->picks[i_]); i_++)

void who_selection__add(struct who_selection *selection, struct who_pick pick);
void who_selection__sort(struct who_selection *selection);
bool who_selection__equal(const struct who_selection *a, const struct who_selection *b);
void who_selection__exit(struct who_selection *selection);

#endif /* __PERF_WHO_SELECTION_H */
