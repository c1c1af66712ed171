// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/debug/perf_events: every perf event on the machine.
 * /sys/kernel/debug/perf_events_select: those that the reader has asked for.
 *
 * The walk takes no reference to an event. That would delay the release of an
 * exclusive PMU or a breakpoint slot, and so cause the errors that the listing
 * is there to explain. Events are copied under pmu->events_lock instead.
 */
#include <linux/debugfs.h>
#include <linux/fdtable.h>
#include <linux/kallsyms.h>
#include <linux/pid_namespace.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "info.h"
#include "listing.h"

/* Open, fork and close wait for pmu->events_lock: copy or skip this many, then drop it. */
#define EVENTS_PER_BATCH	32
#define SKIPS_PER_BATCH		512

struct listing_entry {
	struct perf_event_info info;
	u64 parent;
	long file_refs;
	pid_t opener;
	int fd;
	bool mapped;
	bool opener_holds;
	char creator[PERF_INFO_NAME_LEN];
};

/* An event is selected if it meets any one of these. The arrays are sets. */
struct selection {
	struct xarray pmu_types;
	struct xarray openers;
	struct xarray ids;
	bool classed;

	/* These spare most events a look into the sets. */
	unsigned long lowest_id, highest_id;
	const struct pid *unwanted_opener;
};

struct listing {
	/* Arrays of EVENTS_PER_BATCH entries. */
	struct xarray chunks;
	size_t nr_chunks;
	size_t nr;
	bool selective;
	struct selection selection;
	bool taken;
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
	const struct wait_queue_entry *waiter;
	unsigned long flags;

	if (refs <= 1)
		return max(refs, 0L);

	spin_lock_irqsave(&event->waitq.lock, flags);
	list_for_each_entry(waiter, &event->waitq.head, entry) {
		/* An epoll set waits on behalf of no caller, and takes no reference. */
		if (waiter->private && --refs == 1)
			break;
	}
	spin_unlock_irqrestore(&event->waitq.lock, flags);
	return refs;
}

/* By the time that the entry is printed, another module could have that address. */
static noinline_for_stack void name_creator(struct listing_entry *entry, unsigned long creator)
{
	char name[KSYM_SYMBOL_LEN];

	/* For want of a symbol, this prints the address or nothing. */
	sprint_symbol_no_offset(name, creator);
	strscpy(entry->creator, name[0] && name[0] != '0' ? name : "unknown",
		sizeof(entry->creator));
}

/* This spares the reader a look into /proc for each event. */
static bool has_file_at(struct task_struct *task, int fd, const struct file *file)
{
	bool has;

	task_lock(task);
	has = task->files && files_lookup_fd_raw(task->files, fd) == file;
	task_unlock(task);
	return has;
}

/* Returns false for an event that is being closed. */
static bool copy_event(struct listing_entry *entry, struct perf_event *event,
		       const struct pmu *pmu)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	struct file *file = READ_ONCE(event->listing.file);
	struct pid *opener = event->listing.opener;
	struct task_struct *task = pid_task(opener, PIDTYPE_TGID);
	const int mappings = perf_event_mmap_count(event);

	if (!file && !event->parent && !event->listing.creator)
		return false;

	perf_event_info_fill(&entry->info, event, pmu, ns);
	entry->parent = event->parent ? event->parent->id : 0;
	entry->creator[0] = '\0';
	if (event->listing.creator)
		name_creator(entry, event->listing.creator);
	entry->opener = task ? pid_nr_ns(opener, ns) : PERF_INFO_PID_GONE;
	entry->fd = event->listing.fd;
	entry->opener_holds = task && file && has_file_at(task, entry->fd, file);
	entry->mapped = mappings;
	entry->file_refs = file ? count_file_refs(event, file, mappings) : 0;
	return true;
}

static bool is_wanted_opener(struct selection *selection, struct pid *opener)
{
	if (xa_load(&selection->openers, pid_vnr(opener)))
		return true;
	selection->unwanted_opener = opener;
	return false;
}

/* A copy goes with its original, which it keeps alive. */
static __always_inline bool is_selected(struct selection *selection, const struct perf_event *event)
{
	const struct perf_event *original = event->parent ?: event;

	if (event->exclusive_class && selection->classed)
		return true;
	if (original->id <= selection->highest_id && original->id >= selection->lowest_id &&
	    xa_load(&selection->ids, original->id))
		return true;
	return original->listing.opener != selection->unwanted_opener &&
	       is_wanted_opener(selection, original->listing.opener);
}

/* Move the cursor to a selected event. Returns false if it has found none within *@budget. */
static bool skip_unselected(struct selection *selection, struct pmu *pmu, int *budget)
{
	struct perf_event *event = cursor;
	int left = *budget;

	list_for_each_entry_from(event, &pmu->events, pmu_list) {
		if (!is_listed(event) || (!is_selected(selection, event) && --left))
			continue;
		WRITE_ONCE(cursor, event);
		*budget = left;
		return left;
	}
	WRITE_ONCE(cursor, NULL);
	return false;
}

static struct listing_entry *entry_at(struct listing *listing, size_t index)
{
	struct listing_entry *chunk = xa_load(&listing->chunks, index / EVENTS_PER_BATCH);

	return chunk + index % EVENTS_PER_BATCH;
}

static void copy_batch(struct listing *listing, struct pmu *pmu, bool whole_pmu)
{
	int budget = SKIPS_PER_BATCH, i;

	/* RCU keeps the memory of a file that is released meanwhile. */
	rcu_read_lock();
	spin_lock(&pmu->events_lock);
	/* It may have been freed, and be another by now. */
	listing->selection.unwanted_opener = NULL;
	for (i = 0; i < EVENTS_PER_BATCH && cursor; i++) {
		if (!whole_pmu && !skip_unselected(&listing->selection, pmu, &budget))
			break;
		listing->nr += copy_event(entry_at(listing, listing->nr), cursor, pmu);
		move_cursor(pmu, &cursor->pmu_list);
	}
	spin_unlock(&pmu->events_lock);
	rcu_read_unlock();
}

static int make_room_for_batch(struct listing *listing)
{
	while (listing->nr_chunks * EVENTS_PER_BATCH < listing->nr + EVENTS_PER_BATCH) {
		struct listing_entry *chunk =
			kvmalloc_array(EVENTS_PER_BATCH, sizeof(*chunk), GFP_KERNEL_ACCOUNT);

		if (!chunk ||
		    xa_insert(&listing->chunks, listing->nr_chunks, chunk, GFP_KERNEL_ACCOUNT)) {
			kvfree(chunk);
			return -ENOMEM;
		}
		listing->nr_chunks++;
	}
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int copy_pmu(struct pmu *pmu, void *data)
{
	struct listing *listing = data;
	struct selection *selection = &listing->selection;
	const bool whole_pmu = !listing->selective || xa_load(&selection->pmu_types, pmu->type);
	int err = 0;

	if (!whole_pmu && !selection->classed && xa_empty(&selection->openers) &&
	    xa_empty(&selection->ids))
		return 0;

	spin_lock(&pmu->events_lock);
	move_cursor(pmu, &pmu->events);
	spin_unlock(&pmu->events_lock);

	while (READ_ONCE(cursor)) {
		err = make_room_for_batch(listing);
		if (err)
			break;
		copy_batch(listing, pmu, whole_pmu);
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
	listing->taken = !err;
	if (err)
		listing->nr = 0;
	return err;
}

static void *listing_start(struct seq_file *m, loff_t *pos)
{
	struct listing *listing = m->private;
	const int err = listing->taken ? 0 : copy_all(listing);

	if (err)
		return ERR_PTR(err);
	return *pos < listing->nr ? entry_at(listing, *pos) : NULL;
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
		perf_info_show(m, "parent", entry->parent);
		seq_putc(m, '\n');
		return 0;
	}

	perf_info_show(m, "opener", entry->opener);
	if (entry->creator[0]) {
		seq_printf(m, "creator:\t%s\n", entry->creator);
	} else {
		perf_info_show(m, "opener_fd", entry->fd);
		perf_info_show(m, "file_refs", entry->file_refs);
	}
	perf_info_show_if_set(m, "mapped", entry->mapped);
	perf_info_show_if_set(m, "opener_holds", entry->opener_holds);
	seq_putc(m, '\n');
	return 0;
}

static const struct seq_operations listing_seq_ops = {
	.start	= listing_start,
	.next	= listing_next,
	.stop	= listing_stop,
	.show	= listing_show,
};

static struct listing *listing_of(const struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

static int listing_release(struct inode *inode, struct file *file)
{
	struct listing *listing = listing_of(file);

	if (listing->selective) {
		xa_destroy(&listing->selection.pmu_types);
		xa_destroy(&listing->selection.openers);
		xa_destroy(&listing->selection.ids);
	}
	while (listing->nr_chunks)
		kvfree(xa_load(&listing->chunks, --listing->nr_chunks));
	xa_destroy(&listing->chunks);
	return seq_release_private(inode, file);
}

static int open_empty(struct file *file)
{
	struct listing *listing;

	if (!perfmon_capable())
		return -EACCES;

	listing = __seq_open_private(file, &listing_seq_ops, sizeof(*listing));
	if (!listing)
		return -ENOMEM;
	xa_init(&listing->chunks);
	return 0;
}

static int listing_open(struct inode *inode, struct file *file)
{
	int err = open_empty(file);

	if (err)
		return err;
	err = copy_all(listing_of(file));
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

static int select_open(struct inode *inode, struct file *file)
{
	struct selection *selection;
	const int err = open_empty(file);

	if (err)
		return err;
	selection = &listing_of(file)->selection;
	xa_init(&selection->pmu_types);
	xa_init(&selection->openers);
	xa_init(&selection->ids);
	selection->lowest_id = ULONG_MAX;
	listing_of(file)->selective = true;
	return 0;
}

static int add_selector(struct selection *selection, char *line)
{
	const char *key = strsep(&line, " ");
	unsigned long value;
	struct xarray *set;

	if (!line && !strcmp(key, "exclusive_class")) {
		selection->classed = true;
		return 0;
	}

	if (!strcmp(key, "pmu_type"))
		set = &selection->pmu_types;
	else if (!strcmp(key, "opener"))
		set = &selection->openers;
	else if (!strcmp(key, "id"))
		set = &selection->ids;
	else
		return -EINVAL;
	if (!line || kstrtoul(line, 10, &value))
		return -EINVAL;
	if (set == &selection->ids) {
		selection->lowest_id = min(selection->lowest_id, value);
		selection->highest_id = max(selection->highest_id, value);
	}
	return xa_err(xa_store(set, value, xa_mk_value(1), GFP_KERNEL_ACCOUNT));
}

static ssize_t select_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct seq_file *m = file->private_data;
	struct listing *listing = m->private;
	char *text, *rest, *line;
	int err;

	if (len > PAGE_SIZE)
		return -E2BIG;
	text = memdup_user_nul(buf, len);
	if (IS_ERR(text))
		return PTR_ERR(text);

	mutex_lock(&m->lock);
	err = listing->taken ? -EBUSY : 0;
	for (rest = text; !err && (line = strsep(&rest, "\n"));) {
		if (*line)
			err = add_selector(&listing->selection, line);
	}
	mutex_unlock(&m->lock);

	kfree(text);
	return err ?: len;
}

static const struct file_operations select_fops = {
	.open		= select_open,
	.read		= seq_read,
	.write		= select_write,
	.llseek		= seq_lseek,
	.release	= listing_release,
};

static int __init perf_listing_init(void)
{
	/* Two files, since lockdown refuses even to read one that can be written to. */
	debugfs_create_file("perf_events", 0400, NULL, NULL, &listing_fops);
	debugfs_create_file("perf_events_select", 0600, NULL, NULL, &select_fops);
	return 0;
}
late_initcall(perf_listing_init);
