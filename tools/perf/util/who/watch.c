// SPDX-License-Identifier: GPL-2.0
/* 'perf who -I': print the rows that have appeared, gone or begun to lose since the last look. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <api/fs/fs.h>
#include <linux/err.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "hashmap.h"
#include "table.h"
#include "text.h"
#include "usage.h"

/* The rows of one holder's like events, wherever they are and in whatever state. */
struct entry {
	char *key;
	/* As a line of the table, or the keys of an object. */
	char *text;
	struct who_times times;
	u64 turned_away;
	bool failed;
	bool losing;
};

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_key(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static void free_entries(struct hashmap *entries)
{
	struct hashmap_entry *each;
	size_t bucket;

	if (IS_ERR_OR_NULL(entries))
		return;
	hashmap__for_each_entry(entries, each, bucket) {
		struct entry *entry = each->pvalue;

		free(entry->key);
		free(entry->text);
		free(entry);
	}
	hashmap__free(entries);
}

static char *key_of(const struct who_line *line)
{
	const struct hold *hold = line->row->holds;
	const struct who_info *info = &hold->event->info;
	char *key;

	return asprintf(&key, "%d %d %s %s %d %d %" PRIu64 " %" PRIu64, hold__pid(hold),
			hold->holder->kind, hold->pmu_name, line->name,
			hold->event->leader->info.pinned, who_info__has_target(info),
			info->cgroup_id, line->per_fd ? info->id : 0) < 0 ?
		       NULL :
		       key;
}

static char *text_of(const struct who_line *line, bool json)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	if (json)
		who_line__print_json(line, out);
	else
		who_table__print_line(line, out);
	fclose(out);
	return text;
}

static int add_line(struct hashmap *entries, const struct who_line *line, bool json)
{
	const struct who_times times = who_row__times(line->row);
	char *key = key_of(line);
	struct entry *entry;

	if (!key)
		return -ENOMEM;
	if (hashmap__find(entries, key, &entry)) {
		free(key);
	} else {
		entry = zalloc(sizeof(*entry));
		if (!entry || hashmap__add(entries, key, entry)) {
			free(entry);
			free(key);
			return -ENOMEM;
		}
		entry->key = key;
		entry->text = text_of(line, json);
	}
	entry->times.enabled += times.enabled;
	entry->times.running += times.running;
	entry->turned_away += who_row__turned_away(line->row);
	entry->failed |= line->row->state == WHO_STATE__ERROR;
	return entry->text ? 0 : -ENOMEM;
}

/* Sets *@spot to what could not be seen. */
static int read_entries(struct hashmap *entries, const struct who_options *options,
			enum who_blind_spot *spot)
{
	struct who_census census;
	struct who_view view;
	struct who_line line;
	struct who_row row;
	int ret = who_view__init(&view, procfs__mountpoint());

	if (ret)
		return ret;
	ret = who_census__take(&census, &view, options);
	while (ret >= 0 && (ret = who_census__next(&census, &row)) > 0) {
		who_line__init(&line, &census, &row, options->json);
		ret = add_line(entries, &line, options->json);
		who_line__exit(&line);
		who_row__exit(&row);
	}
	*spot = who_view__blind_spot(&view);
	who_census__exit(&census);
	who_view__exit(&view);
	return ret;
}

/* Without an @entry it is a note about the view. */
static void print_change(const char *change, const struct entry *entry, const char *note, bool json)
{
	struct timespec now;
	char clock[16];
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	if (json) {
		printf("{\"time\": %lld.%03ld, \"change\": \"%s\", ", (long long)now.tv_sec,
		       now.tv_nsec / NSEC_PER_MSEC, change);
		printf(entry ? "%s}\n" : "\"note\": \"%s\"}\n", entry ? entry->text : note);
	} else {
		strftime(clock, sizeof(clock), "%T", localtime_r(&now.tv_sec, &local));
		printf(entry ? "%s %s\n%s" : "%s %s\n  %s\n", clock, change,
		       entry ? entry->text : note);
	}
}

/* The times of events that have closed meanwhile are missing from the sums. */
static bool is_losing(const struct entry *entry, const struct entry *before)
{
	const struct who_times from = before ? before->times : (struct who_times){};
	const u64 enabled = entry->times.enabled - from.enabled;

	if (entry->failed)
		return true;
	if (entry->times.enabled <= from.enabled || entry->times.running < from.running)
		return before && before->losing;
	return entry->turned_away &&
	       (enabled - min(enabled, entry->times.running - from.running)) * WHO_TOLERANCE >
		       enabled;
}

static void print_changes(struct hashmap *before, struct hashmap *now, bool json)
{
	struct hashmap_entry *each;
	size_t bucket;

	hashmap__for_each_entry(now, each, bucket) {
		struct entry *entry = each->pvalue, *old = NULL;

		if (!before || !hashmap__find(before, entry->key, &old))
			print_change(before ? "opened" : "present", entry, NULL, json);
		entry->losing = is_losing(entry, old);
		if (entry->losing && !(old && old->losing))
			print_change("losing", entry, NULL, json);
	}
	if (!before)
		return;
	hashmap__for_each_entry(before, each, bucket) {
		if (!hashmap__find(now, each->pkey, NULL))
			print_change("closed", each->pvalue, NULL, json);
	}
}

/* Until it fails, or a signal ends it. */
int who__watch(const struct who_options *options)
{
	const struct timespec interval = {
		options->interval_ms / MSEC_PER_SEC,
		options->interval_ms % MSEC_PER_SEC * NSEC_PER_MSEC,
	};
	enum who_blind_spot spot, told = WHO_BLIND__NONE;
	struct hashmap *before = NULL;
	int err = 0;

	if (!options->json)
		who_table__print_header(options->per_fd, stdout);
	while (!err) {
		struct hashmap *now = hashmap__new(hash_key, equal_key, NULL);

		err = IS_ERR(now) ? -ENOMEM : read_entries(now, options, &spot);
		if (!err && spot && spot != told)
			print_change("partial", NULL, who_blind_spot__text(spot), options->json);
		if (!err) {
			told = spot;
			print_changes(before, now, options->json);
			err = fflush(stdout) ? -errno : 0;
		}
		free_entries(before);
		before = now;
		nanosleep(&interval, NULL);
	}
	free_entries(before);
	return err;
}
