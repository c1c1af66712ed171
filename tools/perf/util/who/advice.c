// SPDX-License-Identifier: GPL-2.0
/* Put into words the remedies that stop nobody. Those that take nothing from others come first. */
#include "strbuf.h"
#include "text.h"

/* A command stays on one line, so that it can be copied. */
static void add_suggestion(struct strbuf *sb, const char *purpose, const char *command,
			   const char *edit)
{
	strbuf_addch(sb, '\n');
	if (command) {
		who_text__add_sentence(sb, "%s:", purpose);
		strbuf_addf(sb, "\nTry: %s", command);
	} else {
		who_text__add_sentence(sb, "%s, %s.", purpose, edit);
	}
}

static void add_pinning(struct strbuf *sb, const struct who_remedies *remedies)
{
	const char *purpose = remedies->assumes_unpinned ?
		"If the other events are not pinned, to go ahead of them and take their time" :
		"To go ahead of unpinned events, which takes time from them";
	char edit[80];

	if (remedies->prospects.fit_pinned == remedies->events)
		snprintf(edit, sizeof(edit), "add the D modifier to %s",
			 remedies->events > 1 ? "each event or group" : "the event");
	else
		snprintf(edit, sizeof(edit), "give -e at most %d, with the D modifier",
			 remedies->prospects.fit_pinned);
	add_suggestion(sb, purpose, remedies->pinned, edit);
}

/* Each line comes after a newline. Returns whether there is any. */
bool who_remedies__describe(const struct who_case *item, struct strbuf *sb)
{
	const struct who_remedies *remedies = &item->remedies;
	const struct who_prospects *prospects = &remedies->prospects;
	const size_t len = sb->len;
	char edit[64];

	if (!remedies->events)
		return false;

	if (remedies->free_cpu >= 0) {
		strbuf_addf(sb, "\nCPU %d has room: run the task there, as with taskset -c %d.",
			    remedies->free_cpu, remedies->free_cpu);
	}
	if (prospects->fit_beside > 0 && prospects->fit_beside < remedies->events) {
		strbuf_addf(sb, "\nWith only the first %d of these %d events, all would fit.",
			    prospects->fit_beside, remedies->events);
	}
	if (remedies->stand_in_event) {
		snprintf(edit, sizeof(edit), "use -e %s", remedies->stand_in_event);
		add_suggestion(sb, "To sample with a counter, less precisely", remedies->stand_in,
			       edit);
	}
	if (remedies->splits)
		add_suggestion(sb, "To let its events take turns", remedies->split,
			       "split the group");
	if (prospects->fit_pinned > prospects->fit_beside)
		add_pinning(sb, remedies);
	return sb->len > len;
}
