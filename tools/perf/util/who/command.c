// SPDX-License-Identifier: GPL-2.0
/* Suggest the user's own command line, with a small edit. */
#include "command.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "evlist.h"
#include "evsel.h"
#include "proc-text.h"
#include "spelling.h"
#include "strbuf.h"
#include "who.h"

#define MAX_COMMAND_LEN	2000
#define UNQUOTED \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

/* The command line as main() got it. Parsing options reorders its argv. */
static struct {
	const char **words;
	int nr;
	/* The word that names the builtin, or 0 if that was run by another. */
	int builtin;
	const struct option *options;
} typed;

struct word {
	/* NULL once it has been dropped. */
	char *text;
	/* If its events have been edited: they replace it from @list_at on. */
	struct who_spelling events;
	size_t list_at;
};

struct who_command {
	bool spoilt;
	bool as_root;
	/* Options that go after the name of the builtin, quoted. */
	struct strbuf added;
	const struct option *added_options[8];
	size_t nr_added;
	/* The events that perf chose, if they have to be named. */
	struct who_spelling defaults;
	struct word words[];
};

void who_command__save(int argc, const char **argv)
{
	typed.words = memdup(argv, argc * sizeof(*argv));
	typed.nr = typed.words ? argc : 0;
}

void who_command__set_options(int argc, const char **argv, const struct option *options)
{
	const int first = typed.nr - argc;
	const bool direct = argc > 0 && first > 0 &&
			    !memcmp(argv, typed.words + first, argc * sizeof(*argv));

	typed.builtin = direct ? first : 0;
	typed.options = options;
}

/* The word that @list is the end of, or 0. A builtin that runs another may pass it copies. */
static int find_word(const char *list, int *list_at)
{
	int copy_of = 0, copies = 0;

	for (int word = 1; word < typed.nr; word++) {
		const uintptr_t offset = (uintptr_t)list - (uintptr_t)typed.words[word];

		*list_at = offset;
		if (offset < strlen(typed.words[word]))
			return word;
		if (!strcmp(list, typed.words[word]) && !copies++)
			copy_of = word;
	}
	*list_at = 0;
	return copies == 1 ? copy_of : 0;
}

void who_command__note_events(struct evlist *evlist, int nr_before, const char *list)
{
	struct evsel *evsel = evlist__last(evlist);
	int list_at;
	const int word = find_word(list, &list_at);

	for (int i = evlist__nr_entries(evlist); i > nr_before; i--, evsel = evsel__prev(evsel)) {
		evsel->typed.by_user = true;
		evsel->typed.word = word;
		evsel->typed.list_at = list_at;
	}
}

/* Whether the user ran the builtin @name, and not one that is built on it. */
bool who_command__is(const char *name)
{
	return typed.builtin && !strcmp(typed.words[typed.builtin], name);
}

struct who_command *who_command__new(void)
{
	struct who_command *command = zalloc(sizeof(*command) + typed.nr * sizeof(struct word));

	if (!command)
		return NULL;
	strbuf_init(&command->added, 0);
	command->spoilt = !typed.nr;
	for (int i = 0; i < typed.nr; i++) {
		command->words[i].text = strdup(typed.words[i]);
		command->spoilt |= !command->words[i].text;
	}
	return command;
}

void who_command__spoil(struct who_command *command)
{
	if (command)
		command->spoilt = true;
}

void who_command__as_root(struct who_command *command)
{
	if (command)
		command->as_root = true;
}

static void insist(struct who_command *command, bool success)
{
	if (!success)
		who_command__spoil(command);
}

/* No quoting that every shell knows can keep a control character from the terminal. */
static void add_quoted(struct who_command *command, struct strbuf *sb, const char *word)
{
	char *printable = printable_text(word, strlen(word), SIZE_MAX);

	insist(command, printable && !strcmp(printable, word));
	free(printable);

	if (*word && !word[strspn(word, UNQUOTED)]) {
		strbuf_addf(sb, " %s", word);
		return;
	}
	strbuf_addstr(sb, " '");
	for (; *word; word++) {
		if (*word == '\'')
			strbuf_addstr(sb, "'\\'");
		strbuf_addch(sb, *word);
	}
	strbuf_addch(sb, '\'');
}

static void add_events(struct who_command *command, struct strbuf *sb, const char *prefix,
		       size_t prefix_len, struct who_spelling *events)
{
	struct strbuf word = STRBUF_INIT;

	strbuf_add(&word, prefix, prefix_len);
	who_spelling__print(events, &word);
	add_quoted(command, sb, word.buf);
	strbuf_release(&word);
}

/* Frees @command. Returns a line for a shell, for the caller to free; or NULL. */
char *who_command__finish(struct who_command *command)
{
	struct strbuf sb = STRBUF_INIT;
	char *line;

	if (!command)
		return NULL;
	if (command->as_root)
		strbuf_addstr(&sb, " sudo");
	for (int i = 0; i < typed.nr; i++) {
		struct word *word = &command->words[i];

		if (!command->spoilt && word->events.nr)
			add_events(command, &sb, word->text, word->list_at, &word->events);
		else if (!command->spoilt && word->text)
			add_quoted(command, &sb, word->text);

		if (i && i == typed.builtin && !command->spoilt) {
			strbuf_addstr(&sb, command->added.len ? command->added.buf : "");
			strbuf_addstr(&sb, command->defaults.nr ? " -e" : "");
			if (command->defaults.nr)
				add_events(command, &sb, "", 0, &command->defaults);
		}
		who_spelling__exit(&word->events);
		free(word->text);
	}
	line = command->spoilt || !sb.len || sb.len > MAX_COMMAND_LEN ? NULL : strdup(sb.buf + 1);

	strbuf_release(&sb);
	strbuf_release(&command->added);
	who_spelling__exit(&command->defaults);
	free(command);
	return line;
}

/* The default of perf record and perf top can be spelt out. That of perf stat is too long. */
static struct who_spelt_event *find_default(struct who_command *command, const struct evsel *wanted)
{
	struct strbuf list = STRBUF_INIT;
	int nr = 0, index = -1;
	struct evsel *evsel;

	if (!wanted->evlist || !(who_command__is("record") || who_command__is("top")))
		return NULL;
	evlist__for_each_entry(wanted->evlist, evsel) {
		if (evsel->typed.by_user)
			nr = -1;
		if (nr < 0 || evsel__is_dummy_event(evsel))
			continue;
		if (evsel == wanted)
			index = nr;
		strbuf_addf(&list, "%s%s", nr++ ? "," : "", evsel__name(evsel));
	}
	if (nr > 0 && !command->defaults.events)
		insist(command, who_spelling__parse(&command->defaults, list.buf));
	strbuf_release(&list);
	return index >= 0 && command->defaults.nr == nr ? &command->defaults.events[index] : NULL;
}

/* NULL if @evsel cannot be edited. Otherwise it is in the array of *@spelling. */
static struct who_spelt_event *find_event(struct who_command *command, const struct evsel *evsel,
					  struct who_spelling **spelling)
{
	struct who_spelt_event *event = NULL;
	struct word *word;

	if (!command || command->spoilt)
		return NULL;

	word = &command->words[evsel->typed.word];
	*spelling = evsel->typed.word ? &word->events : &command->defaults;
	if (!evsel->typed.by_user) {
		event = find_default(command, evsel);
	} else if (evsel->typed.word && !word->events.events) {
		word->list_at = evsel->typed.list_at;
		insist(command, who_spelling__parse(&word->events, word->text + word->list_at));
	}
	for (int i = 0; i < word->events.nr && !event; i++) {
		if (word->events.events[i].column == (size_t)evsel->typed.column)
			event = &word->events.events[i];
	}
	insist(command, event);
	return command->spoilt ? NULL : event;
}

void who_command__add_modifiers(struct who_command *command, const struct evsel *evsel,
				const char *letters)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, evsel, &spelling);

	/* One spelling can stand for the events of several PMUs, and be edited for each. */
	if (event && strchr(letters, 'p'))
		who_modifiers__drop(event->modifiers, "pP");
	if (event)
		insist(command, who_modifiers__add(event->modifiers, letters));
}

void who_command__add_group_modifiers(struct who_command *command, const struct evsel *leader,
				      const char *letters)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, leader, &spelling);

	if (event && event->group >= 0)
		insist(command, who_modifiers__add(spelling->events[event->group].group_modifiers,
						   letters));
	else if (event)
		insist(command, who_modifiers__add(event->modifiers, letters));
}

/* Those of its group go too, and so are lost to the other members. */
void who_command__drop_modifiers(struct who_command *command, const struct evsel *evsel,
				 const char *letters)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, evsel, &spelling);

	if (event)
		who_modifiers__drop(event->modifiers, letters);
	if (event && event->group >= 0)
		who_modifiers__drop(spelling->events[event->group].group_modifiers, letters);
}

/* With a NULL @name, whether it has any. */
bool who_command__has_term(struct who_command *command, const struct evsel *evsel,
			   const char *name)
{
	struct who_spelling *spelling;
	const struct who_spelt_event *event =
		evsel->typed.word ? find_event(command, evsel, &spelling) : NULL;

	return event && who_spelt_event__find_term(event, name);
}

/* A NULL @value removes the term, which must have been typed. */
void who_command__set_term(struct who_command *command, const struct evsel *evsel,
			   const char *name, const char *value)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, evsel, &spelling);

	if (event)
		insist(command, who_spelt_event__set_term(event, name, value));
}

/* Its modifiers stay. */
void who_command__rename(struct who_command *command, const struct evsel *evsel, const char *name)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, evsel, &spelling);

	if (!event)
		return;
	free(event->name);
	event->name = strdup(name);
	insist(command, event->name);
}

/* It takes along those modifiers of the group that say what is measured. */
void who_command__ungroup(struct who_command *command, const struct evsel *evsel)
{
	struct who_spelling *spelling;
	struct who_spelt_event *event = find_event(command, evsel, &spelling);
	char modifiers[WHO_MAX_MODIFIERS];

	if (!event || event->group < 0)
		return;
	memcpy(modifiers, spelling->events[event->group].group_modifiers, sizeof(modifiers));
	who_modifiers__drop(modifiers, "DeWS");
	insist(command, who_modifiers__add(event->modifiers, modifiers));
	event->group = -1;
}

/* As parse_options() does, take a unique abbreviation. NULL if it is negated or unknown. */
static const struct option *find_long(const char *name, size_t len)
{
	const struct option *found = NULL;
	int matches = 0;

	for (const struct option *option = typed.options; option->type != OPTION_END; option++) {
		if (!option->long_name || strncmp(option->long_name, name, len))
			continue;
		if (!option->long_name[len])
			return option;
		found = option;
		matches++;
	}
	return matches == 1 ? found : NULL;
}

static const struct option *find_short(char letter)
{
	const struct option *option = typed.options;

	while (option->type != OPTION_END && option->short_name != letter)
		option++;
	return option->type == OPTION_END ? NULL : option;
}

static bool takes_value(const struct option *option)
{
	return option->type >= OPTION_STRING && !(option->flags & PARSE_OPT_NOARG);
}

/* Whether @option, with nothing attached to it, takes the word @next. */
static bool takes_word(const struct option *option, int next)
{
	if (!takes_value(option) || option->flags & PARSE_OPT_OPTARG || next == typed.nr)
		return false;
	return !(option->flags & PARSE_OPT_LASTARG_DEFAULT) || *typed.words[next] != '-';
}

/*
 * Look at the option or options in word @i, and drop @unwanted. Returns how many
 * words that was, or 0 if they are not understood.
 */
static int scan_word(struct who_command *command, int i, const struct option *unwanted, bool *found)
{
	const char *word = typed.words[i], *rest = word + 1;
	char **text = &command->words[i].text;
	const struct option *option;
	bool two;

	if (*rest == '-') {
		rest += 1 + strcspn(rest + 1, "=");
		option = find_long(word + 2, rest - word - 2);
		if (!option)
			return strstarts(word, "--no-");
		if (option == unwanted)
			zfree(text);
	} else {
		do {
			char *letter = *text ? strchr(*text, *rest) : NULL;

			option = find_short(*rest++);
			if (!option)
				return 0;
			*found |= option == unwanted;
			if (option == unwanted && letter && takes_value(option))
				*letter = '\0';
			else if (option == unwanted && letter)
				memmove(letter, letter + 1, strlen(letter));
		} while (*rest && !takes_value(option));
		if (*text && !strcmp(*text, "-"))
			zfree(text);
	}

	*found |= option == unwanted;
	two = !*rest && takes_word(option, i + 1);
	if (two && option == unwanted)
		zfree(&command->words[i + 1].text);
	return 1 + two;
}

static const struct option *find_editable(struct who_command *command, const char *long_name)
{
	const struct option *option =
		command && typed.builtin ? find_long(long_name, strlen(long_name)) : NULL;

	insist(command, typed.builtin);
	return option && !strcmp(option->long_name, long_name) ? option : NULL;
}

static bool drop_option(struct who_command *command, const struct option *option)
{
	int i = typed.builtin + 1, words = 1;
	bool found = false;

	while (words && i < typed.nr && *typed.words[i] == '-' && typed.words[i][1] &&
	       strcmp(typed.words[i], "--")) {
		words = scan_word(command, i, option, &found);
		i += words;
	}
	/* A subcommand has more options after it. */
	insist(command, words && (i == typed.nr || !strstarts(typed.words[i], "rec")));
	return found;
}

/* Returns whether it was there. A long name of one letter stands for a short option. */
bool who_command__drop_option(struct who_command *command, const char *long_name)
{
	const struct option *option = find_editable(command, long_name);

	if (command && typed.builtin && !long_name[1])
		option = find_short(*long_name);
	return option && drop_option(command, option);
}

/* In place of any that is there. @value may be NULL. */
void who_command__add_option(struct who_command *command, const char *long_name, const char *value)
{
	const struct option *option = find_editable(command, long_name);

	insist(command, option);
	if (!option)
		return;
	drop_option(command, option);
	/* Several events can need the same one. */
	for (size_t i = 0; i < command->nr_added; i++) {
		if (command->added_options[i] != option)
			continue;
		insist(command, !value || strstr(command->added.buf, value));
		return;
	}
	insist(command, command->nr_added < ARRAY_SIZE(command->added_options));
	if (command->spoilt)
		return;
	command->added_options[command->nr_added++] = option;
	if (option->short_name)
		strbuf_addf(&command->added, " -%c", option->short_name);
	else
		strbuf_addf(&command->added, " --%s", long_name);
	if (value)
		add_quoted(command, &command->added, value);
}

/* Set the frequency or period of @evsel: by a term if it has one, or else by an option. */
void who_command__set_rate(struct who_command *command, const struct evsel *evsel, bool freq,
			   unsigned long long value)
{
	const char *wanted = freq ? "freq" : "period", *other = freq ? "period" : "freq";
	const bool has_other = who_command__has_term(command, evsel, other);
	char number[24];

	snprintf(number, sizeof(number), "%llu", value);
	if (has_other)
		who_command__set_term(command, evsel, other, NULL);
	if (has_other || who_command__has_term(command, evsel, wanted)) {
		who_command__set_term(command, evsel, wanted, number);
	} else {
		who_command__drop_option(command, freq ? "count" : "freq");
		who_command__add_option(command, freq ? "freq" : "count", number);
	}
}
