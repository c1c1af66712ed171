// SPDX-License-Identifier: GPL-2.0
/* Take a list of events apart and put it together again. The parser has accepted it. */
#include "spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "strbuf.h"

/* As modifier_event in parse-events.l. */
#define MODIFIERS	"ukhpPGHSDIWebRX"

/* The slash that opens the terms of the event at @text. That of mem:ADDR/LEN does not. */
static const char *find_terms(const char *text)
{
	const char *c = text + strcspn(text, ",{}/");

	if (*c == '/' && strstarts(skip_spaces(text), "mem:") && isdigit(c[1]))
		c += 1 + strcspn(c + 1, ",{}/");
	return *c == '/' ? c : NULL;
}

static bool are_modifiers(const char *start, const char *end)
{
	return end - start < WHO_MAX_MODIFIERS && start + strspn(start, MODIFIERS) >= end;
}

/* Returns the end of the event at @text, or NULL if it is not understood. */
static const char *parse_event(struct who_spelt_event *event, const char *text)
{
	const char *terms = find_terms(text), *close = terms ? strchr(terms + 1, '/') : NULL;
	const char *end, *name_end, *modifiers;

	if (terms && !close)
		return NULL;
	if (close) {
		end = close + 1 + strcspn(close + 1, ",}");
		name_end = close + 1;
		modifiers = name_end + (*name_end == ':');
	} else {
		end = text + strcspn(text, ",}");
		name_end = memrchr(text, ':', end - text);
		if (!name_end || !are_modifiers(name_end + 1, end))
			name_end = end;
		modifiers = name_end + (name_end != end);
	}
	/* A quoted term can have slashes, and a space can hide modifiers. */
	if (!are_modifiers(modifiers, end) || memchr(text, '\'', end - text) ||
	    (!close && end > text && isspace(end[-1])))
		return NULL;

	memcpy(event->modifiers, modifiers, end - modifiers);
	event->name = strndup(text, name_end - text);
	return event->name ? end : NULL;
}

static const char *close_group(struct who_spelt_event *first, const char *text)
{
	const char *end = text + strcspn(text, ",");

	text += *text == ':';
	if (!are_modifiers(text, end))
		return NULL;
	memcpy(first->group_modifiers, text, end - text);
	return end;
}

/* Whatever this returns, @spelling needs who_spelling__exit(). */
bool who_spelling__parse(struct who_spelling *spelling, const char *list)
{
	const char *c = list;
	int group = -1;
	size_t most = 1;

	for (const char *comma = list; (comma = strchr(comma, ',')); comma++)
		most++;
	*spelling = (struct who_spelling) { .events = calloc(most, sizeof(*spelling->events)) };

	while (spelling->events && c && *c) {
		struct who_spelt_event *event = &spelling->events[spelling->nr];
		const size_t before_brace = strcspn(c, ",{}/");

		if (c[before_brace] == '{') {
			group = spelling->nr;
			event->group_name = strndup(c, before_brace);
			c += before_brace + 1;
		}
		spelling->nr++;
		event->group = group;
		event->column = c - list;
		c = parse_event(event, c);
		if (c && *c == '}') {
			c = group < 0 ? NULL : close_group(&spelling->events[group], c + 1);
			group = -1;
		}
		if (c && *c)
			c++;
	}
	return spelling->events && c;
}

void who_spelling__exit(struct who_spelling *spelling)
{
	for (int i = 0; i < spelling->nr; i++) {
		free(spelling->events[i].name);
		free(spelling->events[i].group_name);
	}
	free(spelling->events);
}

static void print_event(const struct who_spelt_event *event, struct strbuf *sb)
{
	strbuf_addf(sb, "%s%s%s", event->name,
		    event->modifiers[0] && !find_terms(event->name) ? ":" : "", event->modifiers);
}

static void print_group(const struct who_spelling *spelling, int group, struct strbuf *sb)
{
	const struct who_spelt_event *first = &spelling->events[group];
	char separator = '{';

	strbuf_addstr(sb, first->group_name ?: "");
	for (int i = group; i < spelling->nr; i++) {
		if (spelling->events[i].group != group)
			continue;
		strbuf_addch(sb, separator);
		print_event(&spelling->events[i], sb);
		separator = ',';
	}
	strbuf_addf(sb, "}%s%s", first->group_modifiers[0] ? ":" : "", first->group_modifiers);
}

/* An event that has been taken out of its group comes after it, unless it was the first. */
void who_spelling__print(const struct who_spelling *spelling, struct strbuf *sb)
{
	int printed = -1;

	for (int i = 0; i < spelling->nr; i++) {
		const struct who_spelt_event *event = &spelling->events[i];

		if (event->group >= 0 && event->group == printed)
			continue;
		if (i)
			strbuf_addch(sb, ',');
		if (event->group < 0) {
			print_event(event, sb);
		} else {
			printed = event->group;
			print_group(spelling, printed, sb);
		}
	}
}

/* Only p means more when it is repeated. Returns false if there is no room. */
bool who_modifiers__add(char modifiers[static WHO_MAX_MODIFIERS], const char *letters)
{
	size_t len = strlen(modifiers);

	for (; *letters && len < WHO_MAX_MODIFIERS - 1; letters++) {
		if (*letters != 'p' && strchr(modifiers, *letters))
			continue;
		modifiers[len++] = *letters;
		modifiers[len] = '\0';
	}
	return !*letters;
}

/* Returns whether there were any. */
bool who_modifiers__drop(char *modifiers, const char *letters)
{
	const bool any = strpbrk(modifiers, letters);
	char *kept = modifiers;

	for (; *modifiers; modifiers++) {
		if (!strchr(letters, *modifiers))
			*kept++ = *modifiers;
	}
	*kept = '\0';
	return any;
}

/* Where the term @name starts, or with a NULL @name the first; or NULL. */
const char *who_spelt_event__find_term(const struct who_spelt_event *event, const char *name)
{
	const char *term = find_terms(event->name);

	while (term && term[1]) {
		term = skip_spaces(term + 1);
		if (!name || (strstarts(term, name) && strchr("=,/ ", term[strlen(name)])))
			return term;
		term += strcspn(term, ",/");
	}
	return NULL;
}

/* Replace or add a term, or with a NULL @value remove it. Returns false on failure. */
bool who_spelt_event__set_term(struct who_spelt_event *event, const char *name, const char *value)
{
	const char *old = who_spelt_event__find_term(event, name), *rest;
	const size_t len = strlen(event->name);
	struct strbuf sb = STRBUF_INIT;

	if (old) {
		rest = old + strcspn(old, ",/");
		if (!value && *rest == ',')
			rest++;
		else if (!value && old[-1] == ',')
			old--;
		strbuf_add(&sb, event->name, old - event->name);
	} else if (!value) {
		return false;
	} else if (find_terms(event->name)) {
		rest = "/";
		strbuf_addf(&sb, "%.*s%s", (int)len - 1, event->name,
			    event->name[len - 2] == '/' ? "" : ",");
	} else {
		rest = "/";
		strbuf_addf(&sb, "%s/", event->name);
	}
	if (value)
		strbuf_addf(&sb, "%s=%s", name, value);
	if (strbuf_addstr(&sb, rest))
		return false;

	free(event->name);
	event->name = strbuf_detach(&sb, NULL);
	return true;
}
