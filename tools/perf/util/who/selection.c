// SPDX-License-Identifier: GPL-2.0
/* The result of a query, which is kept apart from the snapshot that it refers to. */
#include "selection.h"

#include <stdlib.h>

#include "snapshot.h"

void who_selection__add(struct who_selection *selection, struct who_pick pick)
{
	if (selection->nr == selection->size) {
		const size_t size = 2 * selection->size + 8;
		struct who_pick *picks = reallocarray(selection->picks, size, sizeof(*picks));

		selection->failed |= !picks;
		if (!picks)
			return;
		selection->picks = picks;
		selection->size = size;
	}
	selection->picks[selection->nr++] = pick;
}

static int compare_picks(const void *a, const void *b)
{
	const struct who_pick *x = a, *y = b;

	if (x->event != y->event)
		return x->event->index < y->event->index ? -1 : 1;
	return x->possible - y->possible ?: (int)x->role - (int)y->role;
}

/* Put the events in the snapshot's order, and keep of each its most certain pick. */
void who_selection__sort(struct who_selection *selection)
{
	struct who_pick *picks = selection->picks;
	size_t nr = 0;

	if (selection->nr)
		qsort(picks, selection->nr, sizeof(*picks), compare_picks);
	for (size_t i = 0; i < selection->nr; i++) {
		if (!nr || picks[i].event != picks[nr - 1].event)
			picks[nr++] = picks[i];
	}
	selection->nr = nr;
}

/* Both must be sorted. */
bool who_selection__equal(const struct who_selection *a, const struct who_selection *b)
{
	for (size_t i = 0; i < a->nr && a->nr == b->nr; i++) {
		if (compare_picks(&a->picks[i], &b->picks[i]))
			return false;
	}
	return a->nr == b->nr;
}

void who_selection__exit(struct who_selection *selection)
{
	free(selection->picks);
	*selection = (struct who_selection) {};
}
