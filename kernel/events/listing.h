/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_LISTING_H
#define _KERNEL_EVENTS_LISTING_H

#include <linux/perf_event.h>

/* In core.c */
int perf_walk_pmus(int (*fn)(struct pmu *pmu, void *data), void *data);
int perf_event_mmap_count(const struct perf_event *event);

#ifdef CONFIG_DEBUG_FS

/*
 * pmu->events also has events that are half built or half freed. The listing
 * shows an event from one of the perf_listing_add*() calls to perf_listing_del().
 */
static inline void perf_listing_add(struct perf_event *event)
{
	/* Pairs with is_listed(). */
	smp_store_release(&event->listing.listed, true);
}

static inline void perf_listing_add_user(struct perf_event *event, struct file *file, int fd)
{
	event->listing.opener = get_pid(task_tgid(current));
	event->listing.file = file;
	event->listing.fd = fd;
	perf_listing_add(event);
}

static inline void perf_listing_add_kernel(struct perf_event *event, unsigned long creator)
{
	event->listing.opener = get_pid(task_tgid(current));
	event->listing.creator = creator;
	perf_listing_add(event);
}

/* The event can outlive its file. */
static inline void perf_listing_release_file(struct perf_event *event)
{
	WRITE_ONCE(event->listing.file, NULL);
}

void perf_listing_del(struct perf_event *event, struct pmu *pmu);

#else

static inline void perf_listing_add(struct perf_event *event) { }
static inline void perf_listing_add_user(struct perf_event *event, struct file *file, int fd) { }
static inline void perf_listing_add_kernel(struct perf_event *event, unsigned long creator) { }
static inline void perf_listing_release_file(struct perf_event *event) { }
static inline void perf_listing_del(struct perf_event *event, struct pmu *pmu) { }

#endif /* CONFIG_DEBUG_FS */
#endif /* _KERNEL_EVENTS_LISTING_H */
