/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_REPORT_H
#define __PERF_WHO_REPORT_H

#include <stdio.h>

#include "diagnosis.h"
#include "view.h"

struct evlist;
struct evsel;
struct who_usage;

/**
 * struct who_share - how much of their time some groups got
 * @known: they did run, and the rest of this is filled in
 * @lowest: in percent
 * @highest: likewise
 * @on_some_cpus: they cannot run everywhere that their task can, which also counts as lost
 * @crowded: they got less than their own number explains
 */
struct who_share {
	bool known;
	int lowest;
	int highest;
	bool on_some_cpus;
	bool crowded;
};

/**
 * struct who_remedies - what would give the groups of a case their time, and stop nobody
 * @events: how many events their command has on the PMU, or 0 if nothing is known
 * @prospects: on the worst of their CPUs
 * @assumes_unpinned: those hold only if the events that cannot be seen are not pinned
 * @free_cpu: a CPU with room for all of them, or -1
 * @splits: the members of the group would run if they were apart
 * @stand_in_event: an event of another PMU that does much the same, or NULL
 * @pinned: the user's command with the groups pinned, or NULL
 * @split: the same with the group split
 * @stand_in: the same with @stand_in_event
 */
struct who_remedies {
	int events;
	struct who_prospects prospects;
	bool assumes_unpinned;
	int free_cpu;
	bool splits;
	const char *stand_in_event;
	char *pinned;
	char *split;
	char *stand_in;
};

/**
 * struct who_case - one diagnosis, and the evsels and CPUs that it is true of
 * @node: in the list of an inquiry
 * @diagnosis: its culprits are in the inquiry's snapshot
 * @pmu: the PMU in question
 * @cpus: for CPU-wide events that were turned away, where; else NULL
 * @partial: they have other CPUs too
 * @forecast: it has not happened yet
 * @silent: by itself, it is not worth a word
 * @evsels: by their index, with the evsel in priv
 * @share: what they got
 * @room: if that is known, what they would have alone
 * @remedies: for groups that were turned away
 */
struct who_case {
	struct list_head node;
	struct who_diagnosis diagnosis;
	struct who_resources pmu;
	struct perf_cpu_map *cpus;
	bool partial;
	bool forecast;
	bool silent;
	struct intlist *evsels;
	struct who_share share;
	struct who_room room;
	struct who_remedies remedies;
};

/**
 * struct who_inquiry - one look at the machine, for all the events that failed together
 * @view: its snapshot is empty until who_inquiry__collect()
 * @query: the events that the snapshot must have
 * @collected: that has been called
 * @cases: no two of which say the same
 */
struct who_inquiry {
	struct who_view view;
	struct who_query query;
	bool collected;
	struct list_head cases;
};

/**
 * struct who_named - a holder that a finding names
 * @pid: its process, or an enum who_pid
 * @name: the comm of that, or the kernel's user of the events; or empty
 * @events: the most that it has in any one place
 * @pinned: they are
 * @possible: the facts do not settle whether they were in the way
 * @earlier: that was earlier in the run
 */
struct who_named {
	pid_t pid;
	char name[64];
	size_t events;
	bool pinned;
	bool possible;
	bool earlier;
};

/**
 * struct who_finding - a case in words, which stays true when its holders have gone
 * @node: in the list of a report
 * @evsels: as in the case
 * @cpus: if it is about only some of their CPUs, those; else NULL
 * @cause: of the case, or WHO_CAUSE__NONE for a refusal that no other event caused
 * @pmu_type: of the case
 * @share: of the case
 * @silent: as in the case
 * @told: the user has had it already
 * @text: what happened and who did it, without a final newline
 * @advice: the lines that follow, each after a newline; or NULL
 * @named: the holders
 * @nr_named: how many
 */
struct who_finding {
	struct list_head node;
	struct intlist *evsels;
	struct perf_cpu_map *cpus;
	enum who_cause cause;
	u32 pmu_type;
	struct who_share share;
	bool silent;
	bool told;
	char *text;
	char *advice;
	struct who_named *named;
	size_t nr_named;
};

/**
 * struct who_report - what there is to tell the user
 * @findings: in the order in which they were made
 * @in_json: the evsels whose findings a JSON object has carried
 * @forecast: it is about events that have not run
 * @counts: it is about counts, and not about samples
 * @has_counts: perf stat has just read the evsels
 * @has_starved: some finding is about an event that was turned away
 * @has_cut_short: some pinned event may have run before it was turned away
 * @has_unexplained: some event may have been turned away, and has no finding
 */
struct who_report {
	struct list_head findings;
	struct intlist *in_json;
	bool forecast;
	bool counts;
	bool has_counts;
	bool has_starved;
	bool has_cut_short;
	bool has_unexplained;
};

#define who_report__for_each(report, finding) \
	list_for_each_entry(finding, &(report)->findings, node)

struct who_case *who_case__new(struct who_diagnosis diagnosis, const struct who_resources *pmu);
void who_case__delete(struct who_case *item);
void who_case__add_evsel(struct who_case *item, struct evsel *evsel);
void who_case__add_group(struct who_case *item, struct evsel *leader);
void who_case__absorb(struct who_case *into, struct who_case *item);
bool who_case__has_same_cause(const struct who_case *a, const struct who_case *b);

int who_inquiry__init(struct who_inquiry *inquiry);
const struct who_snapshot *who_inquiry__collect(struct who_inquiry *inquiry);
bool who_inquiry__file(struct who_inquiry *inquiry, struct who_case *item);
void who_inquiry__report(struct who_inquiry *inquiry, struct who_report *report, size_t max_len);
void who_inquiry__exit(struct who_inquiry *inquiry);
void who_inquiry__close(struct who_inquiry *inquiry, struct who_report *report, size_t max_len);

struct who_finding *who_finding__copy(const struct who_finding *finding);
void who_finding__delete(struct who_finding *finding);
void who_finding__add_evsel(struct who_finding *finding, struct evsel *evsel);
bool who_finding__add_named(struct who_finding *finding, const struct who_named *named);

struct who_report *who_report__new(void);
void who_report__delete(struct who_report *report);
struct who_finding *who_report__add_text(struct who_report *report, enum who_cause cause,
					 struct evsel *evsel, char *text);
char *who_report__reason(const struct who_report *report, const struct evsel *evsel);
bool who_finding__has_later_command(const struct who_finding *finding,
				    const struct who_report *report);
char *who_report__text(const struct who_report *report, bool with_shares);

/* In refusals.c, hearings.c and survey.c */
void who_report__add_refusals(struct who_report *report, struct evlist *evlist,
			      bool only_typed);
bool who_evsel__is_typed_in_vain(struct evsel *evsel);
void who_report__add_verdicts(struct who_report *report, struct evsel **evsels, size_t nr);
void who_report__add_losses(struct who_report *report, struct evlist *evlist,
			    struct who_usage *usage, bool with_gaps);

#endif /* __PERF_WHO_REPORT_H */
