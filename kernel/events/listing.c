// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/debug/perf_events: every perf event on the machine.
 *
 * The walk takes no reference to an event. That would delay the release of an
 * exclusive PMU or a breakpoint slot, and so cause the errors that the listing
 * is there to explain. Events are copied under pmu->events_lock instead.
 */
#include <linux/debugfs.h>
#include <linux/generic-radix-tree.h>
#include <linux/kallsyms.h>
#include <linux/pid_namespace.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "info.h"
#include "listing.h"

/* Open, fork and close wait for pmu->events_lock: copy this many, then drop it. */
#define EVENTS_PER_BATCH	32

struct listing_entry {
	struct perf_event_info info;
	u64 parent;
	long file_refs;
	pid_t opener;
	int fd;
	bool mapped;
	char creator[PERF_INFO_NAME_LEN];
};

struct listing {
	GENRADIX(struct listing_entry)
		entries;
	size_t nr;
};

/* Allows one walk at a time, since there is one cursor. */
static DEFINE_MUTEX(walk_mutex);
static bool walking;

/*
 * The listed event at which the walk goes on. It changes only under the
 * events_lock of the PMU being walked.
 */
static struct perf_event *cursor;

static bool is_listed(const struct perf_event *event)
{
	/* Pairs with perf_listing_add(). */
	return smp_load_acquire(&event->listing.listed);
}

/* New events go to the head of the list, behind the cursor, so a walk ends. */
static void move_cursor(struct pmu *pmu, struct list_head *after)
{
	struct perf_event *event = list_entry(after, struct perf_event, pmu_list);

	lockdep_assert_held(&pmu->events_lock);
	list_for_each_entry_continue(event, &pmu->events, pmu_list) {
		if (is_listed(event)) {
			WRITE_ONCE(cursor, event);
			return;
		}
	}
	WRITE_ONCE(cursor, NULL);
}

/*
 * Call this before releasing anything that @event points to. @pmu is the one
 * whose list it is on, or NULL if that PMU has been unregistered.
 */
void perf_listing_del(struct perf_event *event, struct pmu *pmu)
{
	/* Either a walk skips the event, or it is seen here. Pairs with copy_all(). */
	smp_store_mb(event->listing.listed, false);

	/* If a walk has just ended, its reads must come before the freeing. */
	if (smp_load_acquire(&walking) && pmu) {
		spin_lock(&pmu->events_lock);
		if (READ_ONCE(cursor) == event)
			move_cursor(pmu, &event->pmu_list);
		spin_unlock(&pmu->events_lock);
	}
	put_pid(event->listing.opener);
}

/* Mappings and a sleeping poll() also hold the file, but are nobody new to look for. */
static long count_file_refs(struct perf_event *event, struct file *file, int mappings)
{
	long refs = (long)file_count(file) - mappings;

	/* A stale answer only makes the count inexact for a moment. */
	return refs > 1 && waitqueue_active(&event->waitq) ? refs - 1 : max(refs, 0L);
}

/* By the time that the entry is printed, another module could have that address. */
static void name_creator(struct listing_entry *entry, unsigned long creator)
{
	char name[KSYM_SYMBOL_LEN];

	entry->creator[0] = '\0';
	if (!creator)
		return;

	/* For want of a symbol, this prints the address or nothing. */
	sprint_symbol_no_offset(name, creator);
	strscpy(entry->creator, name[0] && name[0] != '0' ? name : "unknown",
		sizeof(entry->creator));
}

/* Returns false for an event that is being closed. */
static bool copy_event(struct listing_entry *entry, struct perf_event *event,
		       const struct pmu *pmu)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	struct file *file = READ_ONCE(event->listing.file);
	struct pid *opener = event->listing.opener;
	const int mappings = perf_event_mmap_count(event);

	if (!file && !event->parent && !event->listing.creator)
		return false;

	perf_event_info_fill(&entry->info, event, pmu, ns);
	entry->parent = event->parent ? event->parent->id : 0;
	name_creator(entry, event->listing.creator);
	entry->opener = pid_task(opener, PIDTYPE_TGID) ? pid_nr_ns(opener, ns) : PERF_INFO_PID_GONE;
	entry->fd = event->listing.fd;
	entry->mapped = mappings;
	entry->file_refs = file ? count_file_refs(event, file, mappings) : 0;
	return true;
}

static void copy_batch(struct listing *listing, struct pmu *pmu)
{
	int i;

	/* RCU keeps the memory of a file that is released meanwhile. */
	rcu_read_lock();
	spin_lock(&pmu->events_lock);
	for (i = 0; i < EVENTS_PER_BATCH && cursor; i++) {
		if (copy_event(genradix_ptr(&listing->entries, listing->nr), cursor, pmu))
			listing->nr++;
		move_cursor(pmu, &cursor->pmu_list);
	}
	spin_unlock(&pmu->events_lock);
	rcu_read_unlock();
}

static int make_room_for_batch(struct listing *listing)
{
	size_t i;

	for (i = listing->nr; i < listing->nr + EVENTS_PER_BATCH; i++) {
		if (!genradix_ptr_alloc(&listing->entries, i, GFP_KERNEL_ACCOUNT))
			return -ENOMEM;
	}
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int copy_pmu(struct pmu *pmu, void *data)
{
	struct listing *listing = data;
	int err = 0;

	spin_lock(&pmu->events_lock);
	move_cursor(pmu, &pmu->events);
	spin_unlock(&pmu->events_lock);

	while (READ_ONCE(cursor)) {
		err = make_room_for_batch(listing);
		if (err)
			break;
		copy_batch(listing, pmu);
		cond_resched();
	}

	spin_lock(&pmu->events_lock);
	WRITE_ONCE(cursor, NULL);
	spin_unlock(&pmu->events_lock);
	return err;
}

static int copy_all(struct listing *listing)
{
	int err = mutex_lock_killable(&walk_mutex);

	if (err)
		return err;

	/* Pairs with perf_listing_del(), which takes no lock unless there is a walk. */
	smp_store_mb(walking, true);
	err = perf_walk_pmus(copy_pmu, listing);
	/* Pairs with the acquire there. */
	smp_store_release(&walking, false);

	mutex_unlock(&walk_mutex);
	return err;
}

static void *listing_start(struct seq_file *m, loff_t *pos)
{
	struct listing *listing = m->private;

	return *pos < listing->nr ? genradix_ptr(&listing->entries, *pos) : NULL;
}

static void *listing_next(struct seq_file *m, void *v, loff_t *pos)
{
	++*pos;
	return listing_start(m, pos);
}

static void listing_stop(struct seq_file *m, void *v)
{
}

static int listing_show(struct seq_file *m, void *v)
{
	const struct listing_entry *entry = v;

	perf_event_info_show(m, &entry->info);
	if (entry->parent) {
		seq_printf(m, "parent:\t%llu\n\n", entry->parent);
		return 0;
	}

	seq_printf(m, "opener:\t%d\n", entry->opener);
	if (entry->creator[0])
		seq_printf(m, "creator:\t%s\n", entry->creator);
	else
		seq_printf(m, "opener_fd:\t%d\nfile_refs:\t%ld\n", entry->fd, entry->file_refs);
	if (entry->mapped)
		seq_puts(m, "mapped:\t1\n");
	seq_putc(m, '\n');
	return 0;
}

static const struct seq_operations listing_seq_ops = {
	.start	= listing_start,
	.next	= listing_next,
	.stop	= listing_stop,
	.show	= listing_show,
};

static int listing_release(struct inode *inode, struct file *file)
{
	struct listing *listing = ((struct seq_file *)file->private_data)->private;

	genradix_free(&listing->entries);
	return seq_release_private(inode, file);
}

static int listing_open(struct inode *inode, struct file *file)
{
	struct listing *listing;
	int err;

	if (!perfmon_capable())
		return -EACCES;

	listing = __seq_open_private(file, &listing_seq_ops, sizeof(*listing));
	if (!listing)
		return -ENOMEM;

	err = copy_all(listing);
	if (err)
		listing_release(inode, file);
	return err;
}

static const struct file_operations listing_fops = {
	.open		= listing_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= listing_release,
};

static int __init perf_listing_init(void)
{
	debugfs_create_file("perf_events", 0400, NULL, NULL, &listing_fops);
	return 0;
}
late_initcall(perf_listing_init);
