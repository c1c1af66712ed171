// SPDX-License-Identifier: GPL-2.0
/* The headings of findings, and the pieces of sentences that they share with the rest. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "evsel.h"
#include "intlist.h"
#include "strbuf.h"
#include "strlist.h"
#include "text.h"

#define MAX_NAMES_IN_SENTENCE	3

/* @sb is at the start of a line. The text is broken at spaces, and gets no final newline. */
void who_text__add_sentence(struct strbuf *sb, const char *format, ...)
{
	char *text, *rest;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);

	for (rest = text; rest && strlen(rest) > WHO_LINE_WIDTH;) {
		char *space = memchr(rest, '\n', WHO_LINE_WIDTH + 1) ?:
			      memrchr(rest, ' ', WHO_LINE_WIDTH + 1) ?: strchr(rest, ' ');

		if (space)
			*space++ = '\n';
		rest = space;
	}
	strbuf_addstr(sb, text ?: "");
	free(text);
}

void who_text__add_cpus(struct strbuf *sb, struct perf_cpu_map *cpus)
{
	char text[32];

	cpu_map__snprint(cpus, text, sizeof(text));
	strbuf_addf(sb, " on CPU%s %s%s", perf_cpu_map__nr(cpus) > 1 ? "s" : "", text,
		    strlen(text) == sizeof(text) - 1 ? ".." : "");
}

void who_text__add_share(struct strbuf *sb, const struct who_share *share)
{
	if (share->lowest != share->highest)
		strbuf_addf(sb, "%d-", share->lowest);
	strbuf_addf(sb, share->highest ? "%d%% of the time" : "under 1%% of the time",
		    share->highest);
}

/* The name of each event once, in the order of the evlist. Returns how many there are. */
static size_t find_names(const struct who_finding *finding, const char ***names)
{
	struct strlist *seen = strlist__new(NULL, NULL);
	struct int_node *node;
	size_t nr = 0;

	*names = calloc(intlist__nr_entries(finding->evsels), sizeof(**names));
	intlist__for_each_entry(node, finding->evsels) {
		const char *name = evsel__name(node->priv);

		if (seen && *names && !strlist__add(seen, name))
			(*names)[nr++] = name;
	}
	strlist__delete(seen);
	return nr;
}

/* A sentence, with its newline. */
void who_finding__describe_share(const struct who_finding *finding, const struct who_report *report,
				 struct strbuf *sb)
{
	struct strbuf text = STRBUF_INIT;
	const char **names;
	const size_t nr = find_names(finding, &names);

	for (size_t i = 0; nr <= MAX_NAMES_IN_SENTENCE && i < nr; i++)
		strbuf_addf(&text, "%s%s", !i ? "" : i < nr - 1 ? ", " : " and ", names[i]);
	if (!text.len)
		strbuf_addf(&text, "%u events", intlist__nr_entries(finding->evsels));
	strbuf_addstr(&text, " ran for ");
	who_text__add_share(&text, &finding->share);
	if (finding->cpus)
		who_text__add_cpus(&text, finding->cpus);

	if (!report->counts)
		strbuf_addstr(&text, ", and had no samples in the rest.");
	else if (nr > 1)
		strbuf_addstr(&text, ", so their counts are estimates.");
	else
		strbuf_addstr(&text, ", so its count is an estimate.");
	if (finding->share.on_some_cpus)
		strbuf_addstr(&text, " The rest includes any time on CPUs where it cannot count.");

	who_text__add_sentence(sb, "%s", text.buf);
	strbuf_addch(sb, '\n');
	strbuf_release(&text);
	free(names);
}

static const char *heading_of(const struct who_finding *finding, const struct who_report *report)
{
	if (finding->cause == WHO_CAUSE__THROTTLED)
		return "Throttled";
	if (finding->cause > WHO_CAUSE__THROTTLED)
		return "Cut short";
	if (report->forecast)
		return "Affected";
	if (report->counts)
		return "Not counted";
	return report->has_cut_short ? "Kept from running" : "No samples";
}

static void add_heading(const struct who_finding *finding, const struct who_report *report,
			struct strbuf *sb)
{
	size_t line = sb->len;
	const char **names;
	const size_t nr = find_names(finding, &names);

	strbuf_addstr(sb, heading_of(finding, report));
	if (finding->cpus)
		who_text__add_cpus(sb, finding->cpus);

	for (size_t i = 0; i < nr; i++) {
		strbuf_addch(sb, i ? ',' : ':');
		/* With a space before the name and a comma after it. */
		if (i && sb->len - line + strlen(names[i]) + 2 > WHO_LINE_WIDTH) {
			strbuf_addstr(sb, "\n ");
			line = sb->len - 1;
		}
		strbuf_addf(sb, " %s", names[i]);
	}
	strbuf_addch(sb, '\n');
	free(names);
}

/* Add what happened to which events, and then the words of @finding. */
void who_finding__describe(const struct who_finding *finding, const struct who_report *report,
			   struct strbuf *sb)
{
	if (sb->len)
		strbuf_addch(sb, '\n');
	if (!finding->share.known)
		add_heading(finding, report, sb);
	else if (finding->cause != WHO_CAUSE__OWN_LIST)
		who_finding__describe_share(finding, report, sb);
	strbuf_addf(sb, "%s%s\n", finding->text, finding->advice ?: "");
}
