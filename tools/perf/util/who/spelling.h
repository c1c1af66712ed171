/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_SPELLING_H
#define __PERF_WHO_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

struct strbuf;

#define WHO_MAX_MODIFIERS	24

/**
 * struct who_spelt_event - one event of an -e option, as it was typed
 * @column: where it starts in the list
 * @name: all but its modifiers
 * @modifiers: its own
 * @group: the index of the first event between the same braces, or -1
 * @group_name: for that first event, what is before the brace
 * @group_modifiers: and what is after the other
 */
struct who_spelt_event {
	size_t column;
	char *name;
	char modifiers[WHO_MAX_MODIFIERS];
	int group;
	char *group_name;
	char group_modifiers[WHO_MAX_MODIFIERS];
};

/* The argument of an -e option, taken apart so that it can be edited. */
struct who_spelling {
	struct who_spelt_event *events;
	int nr;
};

bool who_spelling__parse(struct who_spelling *spelling, const char *list);
void who_spelling__exit(struct who_spelling *spelling);
void who_spelling__print(const struct who_spelling *spelling, struct strbuf *sb);

bool who_modifiers__add(char modifiers[static WHO_MAX_MODIFIERS], const char *letters);
bool who_modifiers__drop(char *modifiers, const char *letters);
const char *who_spelt_event__find_term(const struct who_spelt_event *event, const char *name);
bool who_spelt_event__set_term(struct who_spelt_event *event, const char *name, const char *value);

#endif /* __PERF_WHO_SPELLING_H */
