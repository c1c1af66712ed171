/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVENT_SET_H
#define __PERF_EVENT_SET_H

#include <linux/list.h>

#include "event-info.h"
#include "fd-walk.h"

struct hashmap;

enum hold_kind {
	HOLD__FD,
	HOLD__BPF_MAP,
	HOLD__BPF_LINK,
	HOLD__MAPPING,
	HOLD__POSSIBLE_MAPPING,	/* it maps some event that nothing else explains */
	HOLD__OPENER,		/* it opened the event; who has it now is unknown */
	HOLD__KERNEL,		/* the PID is whoever was running when it was created */
};

struct event_holder {
	struct event_holder *next;
	enum hold_kind kind;
	pid_t pid;
	int fd;		/* or -1 */
};

/* Whether an event is one of those being looked for. */
enum verdict {
	VERDICT__NO,
	VERDICT__POSSIBLE,
	VERDICT__YES,
};

enum kinship {
	KINSHIP__STRANGER,
	KINSHIP__SAME_COMMAND,
	KINSHIP__SAME_GROUP,
};

struct live_event {
	struct list_head node;
	struct event_info info;
	/* For an inherited copy the original, which has the holders. Else itself. */
	struct live_event *root;
	struct live_event *leader;
	struct event_holder *holders;
	int refs_found;
	bool searched;
	enum verdict verdict;
	/* How it is related to the event that was kept from running. */
	enum kinship kinship;
};

/* The perf events of this machine, as far as they can be seen. */
struct event_set {
	struct list_head events;
	struct hashmap *by_id;
	struct strlist *strings;
	/* Has the proc mount, and what went wrong in it. */
	struct fd_walk walk;
	/* The kernel's listing was read, so no event is missing. */
	bool listed;
	/* Why it was not. */
	int listing_error;
	bool in_pid_namespace;
	/* While searching: how many events have a holder that is not found yet. */
	size_t pending;
};

#define event_set__for_each(set, event) list_for_each_entry(event, &(set)->events, node)

int event_set__init(struct event_set *set, const char *proc_root);
void event_set__exit(struct event_set *set);
struct live_event *event_set__add(struct event_set *set, const struct event_info *info);
struct live_event *event_set__find(const struct event_set *set, u64 id);
int event_set__read_listing(struct event_set *set, FILE *file);
void event_set__link(struct event_set *set);

/* In event-holders.c */
int event_set__read_fdinfo(struct event_set *set, const struct fd_found *where,
			   struct event_info *info);
void event_set__collect(struct event_set *set, const char *listing);
void event_set__find_holders(struct event_set *set);
void event_set__find_bare_mappings(struct event_set *set);
const char *event_set__blind_spot(const struct event_set *set);
const char *event_listing_path(void);

#endif /* __PERF_EVENT_SET_H */
