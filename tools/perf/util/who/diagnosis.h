/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_DIAGNOSIS_H
#define __PERF_WHO_DIAGNOSIS_H

#include "resources.h"
#include "selection.h"
#include "snapshot.h"
#include "subject.h"

enum who_cause {
	/* Nothing kept it from running. It was waiting for its turn. */
	WHO_CAUSE__NONE,

	/* It was refused. */
	WHO_CAUSE__BUSY,		/* for no reason that can be seen */
	WHO_CAUSE__SCOPE,		/* CPU-wide against per-task, on an exclusive PMU */
	WHO_CAUSE__SAME_CPU,
	WHO_CAUSE__SAME_TASK,
	WHO_CAUSE__CLASS,
	WHO_CAUSE__SLOTS,

	/* It was turned away. */
	WHO_CAUSE__TURNED_AWAY,		/* for no reason that the kernel gives */
	WHO_CAUSE__COUNTERS,
	WHO_CAUSE__REGISTER,
	WHO_CAUSE__EXCLUSIVE,		/* another group is */
	WHO_CAUSE__NOT_ALONE,		/* it is exclusive itself */
	WHO_CAUSE__BEHIND,		/* it is pinned, and came after one that failed */
	WHO_CAUSE__STUCK,		/* it is behind a group that fails and never rotates */
	WHO_CAUSE__NO_AUX_BUFFER,
	WHO_CAUSE__TAKES_TURNS,		/* with other events, on the counters */
	WHO_CAUSE__OWN_LIST,		/* with none but those of its own command */

	/* It missed time in some other way. */
	WHO_CAUSE__THROTTLED,
	WHO_CAUSE__CPU_OFFLINE,
	WHO_CAUSE__EXEC,
	WHO_CAUSE__CGROUP_REMOVED,
	WHO_CAUSE__PMU_REMOVED,
	WHO_CAUSE__STOPPED,		/* for no reason that the kernel gives */
	WHO_CAUSE__LAST = WHO_CAUSE__STOPPED,
};

/* What would help, beside ending the culprits. */
enum who_remedy {
	WHO_REMEDY__NONE,
	WHO_REMEDY__TRY_AGAIN,
	WHO_REMEDY__PER_TASK,
	WHO_REMEDY__OTHER_CPUS,
	WHO_REMEDY__OTHER_TASK,
	WHO_REMEDY__FEWER_BREAKPOINTS,
	WHO_REMEDY__NOT_EXCLUSIVE,
	WHO_REMEDY__NOT_PINNED,
	WHO_REMEDY__RECORD,
};

/**
 * struct who_shortage - what a group found too little of
 * @cause: which kind of thing
 * @counters: counters that more events need than there are; none is to be had elsewhere
 * @usable: those that the event which got none may use
 * @needed: how many of @counters the group needs, or 0 if it could not get even one
 * @pair: that event needs two adjacent ones
 * @precise: that event is precise
 * @reg: the shared register that has other values
 */
struct who_shortage {
	enum who_cause cause;
	u64 counters;
	u64 usable;
	int needed;
	bool pair;
	bool precise;
	struct who_shared_reg reg;
};

/**
 * struct who_diagnosis - why a subject failed
 * @shortage: the cause
 * @undescribed: the kernel says too little about the culprits to be sure of any
 * @culprits: the events whose leaving would help
 * @unseen_watchdog: so would the NMI watchdog's, which is not in the snapshot
 * @others_named: for a subject that did run: some culprit is not the watchdog
 * @remedy: what else would help
 */
struct who_diagnosis {
	struct who_shortage shortage;
	bool undescribed;
	struct who_selection culprits;
	bool unseen_watchdog;
	bool others_named;
	enum who_remedy remedy;
};

/**
 * struct who_room - what the groups of one command have of a PMU, if no process joins them
 * @events: how many events they have on it
 * @counters: how many counters those can use, or 0 if that is not known
 * @fit: how many of them, from the first on, fit at once
 * @fit_without_watchdog: the same if the NMI watchdog were off
 * @shortage: what the next one lacks
 * @fewest_on: how many flexible events run in the worst order that rotation brings
 * @mean_on: and on average
 * @described: the driver says what they need. Otherwise this comes from trial opens.
 */
struct who_room {
	int events;
	int counters;
	int fit;
	int fit_without_watchdog;
	struct who_shortage shortage;
	int fewest_on;
	double mean_on;
	bool described;
};

/**
 * struct who_prospects - what they could have on one CPU, beside those who are there
 * @fit_beside: how many of their events, from the first on, would get all their time
 * @fit_pinned: the same if they were pinned
 * @members_fit: each event of the subject's group would get turns by itself
 */
struct who_prospects {
	int fit_beside;
	int fit_pinned;
	bool members_fit;
};

/* The rules. They look at nothing but their arguments. The caller frees the culprits. */
struct who_diagnosis who__diagnose_refused(const struct who_snapshot *snapshot,
					   const struct who_resources *pmu,
					   const struct who_refused *subject);
struct who_diagnosis who__diagnose_starved(const struct who_snapshot *snapshot,
					   const struct who_resources *pmu,
					   const struct who_starved *subject);
struct who_diagnosis who__diagnose_shared(const struct who_snapshot *snapshot,
					  const struct who_resources *pmu,
					  const struct who_starved *subject,
					  const struct who_room *room);
void who__blame_own_list(struct who_diagnosis *diagnosis, const struct who_room *room);
void who__name_undescribed(const struct who_snapshot *snapshot, const struct who_resources *pmu,
			   const struct who_starved *subject, struct who_diagnosis *diagnosis);
struct who_room who__measure_room(const struct who_resources *pmu,
				  const struct who_starved *subject);
struct who_prospects who__find_prospects(const struct who_snapshot *snapshot,
					 const struct who_resources *pmu,
					 const struct who_starved *subject);

#endif /* __PERF_WHO_DIAGNOSIS_H */
