// SPDX-License-Identifier: GPL-2.0
/* Measure throttling from the kernel's own records of it. */
#include "throttles.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "command.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "mmap.h"
#include "strbuf.h"
#include "text.h"
#include "usage.h"

/* An event that is given a frequency starts with a period of 1, and is throttled at first. */
#define MIN_EPISODES	25

struct episodes {
	u64 nr;
	u64 time;
};

void who_throttles__init(struct who_throttles *throttles, struct evlist *evlist)
{
	*throttles = (struct who_throttles) {
		.evlist = evlist, .stopped = intlist__new(NULL), .totals = intlist__new(NULL),
	};
	mutex_init(&throttles->lock);
}

static void free_list(struct intlist *list)
{
	struct int_node *node;

	if (!list)
		return;
	intlist__for_each_entry(node, list)
		free(node->priv);
	intlist__delete(list);
}

void who_throttles__exit(struct who_throttles *throttles)
{
	free_list(throttles->stopped);
	free_list(throttles->totals);
	free(throttles->positions);
	mutex_destroy(&throttles->lock);
}

static u64 tick_length(void)
{
	struct timespec tick = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return tick.tv_nsec ?: NSEC_PER_MSEC;
}

static struct episodes *episodes_of(struct intlist *list, unsigned long key)
{
	struct int_node *node = list ? intlist__findnew(list, key) : NULL;

	if (node && !node->priv)
		node->priv = zalloc(sizeof(struct episodes));
	return node ? node->priv : NULL;
}

static void note_record(struct who_throttles *throttles, const struct perf_record_throttle *record)
{
	const struct evsel *evsel = evlist__id2evsel(throttles->evlist, record->id);
	struct episodes *stopped = episodes_of(throttles->stopped, record->stream_id), *total;

	if (!stopped)
		return;
	if (record->header.type == PERF_RECORD_THROTTLE) {
		stopped->time = record->time;
		return;
	}

	total = evsel && stopped->time ? episodes_of(throttles->totals, evsel->core.idx) : NULL;
	/* The next tick ends it. If that took longer, its task was not running. */
	if (total && record->time > stopped->time) {
		total->nr++;
		total->time += min((u64)record->time - stopped->time, tick_length());
	}
	free(stopped);
	intlist__remove(throttles->stopped, intlist__find(throttles->stopped, record->stream_id));
}

/* Returns whether there was any throttling in the records that have not been scanned before. */
bool who_throttles__scan(struct who_throttles *throttles, struct mmap *map)
{
	const char *data = (const char *)map->core.base + page_size;
	const u64 mask = map->core.mask;
	u64 head, at, *position;
	bool any = false;

	if (!map->core.base || map->core.overwrite)
		return false;
	mutex_lock(&throttles->lock);
	throttles->positions = throttles->positions ?:
		calloc(evlist__core(throttles->evlist)->nr_mmaps, sizeof(*throttles->positions));
	if (!throttles->positions)
		goto out;

	position = &throttles->positions[map - evlist__mmap(throttles->evlist)];
	head = perf_mmap__read_head(&map->core);
	for (at = max(*position, map->core.prev); at < head;) {
		const struct perf_event_header *header = (const void *)(data + (at & mask));
		struct perf_record_throttle record;

		if (header->type == PERF_RECORD_THROTTLE ||
		    header->type == PERF_RECORD_UNTHROTTLE) {
			/* A record can wrap around, but not within a word. */
			for (size_t i = 0; i < sizeof(record); i += sizeof(u64))
				memcpy((char *)&record + i, data + ((at + i) & mask), sizeof(u64));
			note_record(throttles, &record);
			any = true;
		}
		at = header->size ? at + header->size : head;
	}
	*position = at;
out:
	mutex_unlock(&throttles->lock);
	return any;
}

bool who_throttles__scan_all(struct who_throttles *throttles)
{
	struct mmap *maps = evlist__mmap(throttles->evlist);
	bool any = false;

	for (int i = 0; maps && i < evlist__core(throttles->evlist)->nr_mmaps; i++)
		any |= who_throttles__scan(throttles, &maps[i]);
	return any;
}

static u64 running_time(struct evsel *evsel)
{
	struct xyarray *fds = evsel->core.fd;
	u64 sum = 0;

	for (size_t i = 0; fds && i < fds->entries; i++) {
		sum += who_evsel__times(evsel, i / xyarray__max_y(fds), i % xyarray__max_y(fds),
					WHO_SOURCE__READ).running;
	}
	return sum;
}

/* The limit is enforced for each tick. If that allows one or two samples, any may hit it. */
static int safe_frequency(int limit)
{
	const int hz = NSEC_PER_SEC / tick_length();

	return max(limit > 2 * hz ? limit / 4 : min(limit / 2, hz / 25), 1);
}

static char *describe(const struct evsel *evsel, const struct episodes *total, u64 running)
{
	struct who_command *command = who_command__new();
	struct strbuf sb = STRBUF_INIT, share = STRBUF_INIT;
	char *line;
	int limit;

	if (sysctl__read_int("kernel/perf_event_max_sample_rate", &limit))
		limit = 0;
	if (running) {
		const struct who_times stopped = { running, min(total->time, running) };

		strbuf_addf(&share, "%d%% of its time", who_times__percent(stopped));
	} else {
		strbuf_addf(&share, "%" PRIu64 " ms", total->time / (u64)NSEC_PER_MSEC);
	}
	who_text__add_sentence(&sb, "The kernel stopped it %" PRIu64 " times, for about %s, %s",
			       total->nr, share.buf,
			       "because it sampled too often. Its samples add up to too little.");
	strbuf_release(&share);

	who_command__set_rate(command, evsel, /*freq=*/true, safe_frequency(limit));
	line = who_command__finish(command);
	if (limit) {
		strbuf_addf(&sb, "\nRaise kernel.perf_event_max_sample_rate, which is %d, or",
			    limit);
		if (line)
			strbuf_addf(&sb, " sample less:\nTry: %s", line);
		else
			strbuf_addf(&sb, " use -F %d.", safe_frequency(limit));
	}
	free(line);
	return strbuf_detach(&sb, NULL);
}

void who_report__add_throttles(struct who_report *report, struct who_throttles *throttles)
{
	struct evsel *evsel;

	mutex_lock(&throttles->lock);
	evlist__for_each_entry(throttles->evlist, evsel) {
		const struct int_node *node =
			throttles->totals ? intlist__find(throttles->totals, evsel->core.idx) :
					    NULL;
		const struct episodes *total = node ? node->priv : NULL;
		u64 running;

		if (!total || total->nr < MIN_EPISODES)
			continue;
		running = running_time(evsel);
		if (total->time * WHO_TOLERANCE > (running ?: NSEC_PER_SEC))
			who_report__add_text(report, WHO_CAUSE__THROTTLED, evsel,
					     describe(evsel, total, running));
	}
	mutex_unlock(&throttles->lock);
}
