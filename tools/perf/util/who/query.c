// SPDX-License-Identifier: GPL-2.0
/* Read from the kernel's listing only the events that a question is about. */
#include "query.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "snapshot.h"

/* Many times the size of a record. */
#define MAX_READ	16384

/* The smallest page. */
#define MAX_WRITE	4096

/* @key is "pmu_type", "opener" or "id". */
void who_query__add(struct who_query *query, const char *key, u64 value)
{
	query->failed |= strbuf_addf(&query->selectors, "%s %" PRIu64 "\n", key, value) < 0;
}

void who_query__add_classed(struct who_query *query)
{
	query->failed |= strbuf_addstr(&query->selectors, "exclusive_class\n") < 0;
}

void who_query__exit(struct who_query *query)
{
	strbuf_release(&query->selectors);
}

static bool write_selectors(int fd, const struct strbuf *selectors)
{
	for (size_t done = 0, len; done < selectors->len; done += len) {
		const char *start = selectors->buf + done;
		const char *last =
			memrchr(start, '\n', min_t(size_t, selectors->len - done, MAX_WRITE));

		len = last + 1 - start;
		if (write(fd, start, len) < 0)
			return false;
	}
	return true;
}

/* -1 in lockdown, which allows only the whole listing. */
static int open_selection(const struct who_query *query, const char *listing)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s_select", listing);
	fd = query && !query->failed ? open(path, O_RDWR | O_CLOEXEC) : -1;
	if (fd < 0 || write_selectors(fd, &query->selectors))
		return fd;
	close(fd);
	return -1;
}

/* Reading the listing piece by piece keeps it out of memory. Returns 0 or a negative errno. */
static int read_records(int fd, struct who_snapshot *snapshot)
{
	char text[MAX_READ];
	size_t len = 0;
	ssize_t got;

	while ((got = read(fd, text + len, sizeof(text) - len)) > 0) {
		size_t whole = len += got;
		int err;

		while (whole > 1 && (text[whole - 1] != '\n' || text[whole - 2] != '\n'))
			whole--;
		if (whole < 2)
			continue;
		err = who_snapshot__add_records(snapshot, text, whole);
		if (err)
			return err;
		len -= whole;
		memmove(text, text + whole, len);
	}
	if (got < 0 || len == sizeof(text))
		return got < 0 ? -errno : -EINVAL;
	return who_snapshot__add_records(snapshot, text, len);
}

/* Sets *@whole if that took the whole listing. */
static int add_records(const struct who_query *query, const char *listing,
		       struct who_snapshot *snapshot, bool *whole)
{
	int fd = open_selection(query, listing), err;

	*whole = fd < 0;
	if (*whole)
		fd = open(listing, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = read_records(fd, snapshot);
	close(fd);
	return err;
}

/* Returns 0, or a negative errno with @snapshot left empty. */
int who_query__run(const struct who_query *query, const char *listing,
		   struct who_snapshot *snapshot)
{
	struct who_query leaders = {};
	const struct who_event *event;
	bool whole;
	int err = add_records(query, listing, snapshot, &whole);

	/* A group can have a leader on another PMU. That of a copy comes with the original. */
	who_snapshot__for_each(snapshot, event) {
		const u64 leader = event->info.group_leader;

		if (!whole && leader && !event->info.parent &&
		    !who_snapshot__find(snapshot, leader))
			who_query__add(&leaders, "id", leader);
	}
	if (!err && (leaders.selectors.len || leaders.failed))
		err = add_records(&leaders, listing, snapshot, &whole);
	who_query__exit(&leaders);
	return who_snapshot__end_listing(snapshot, err);
}
