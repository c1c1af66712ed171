/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_REPORT_H
#define __PERF_WHO_REPORT_H

#include <stdio.h>

#include "diagnosis.h"
#include "view.h"

struct evlist;
struct evsel;

/**
 * struct who_case - one diagnosis, and the evsels and CPUs that it is true of
 * @node: in the list of an inquiry
 * @diagnosis: its culprits are in the inquiry's snapshot
 * @pmu: the PMU in question
 * @cpus: for CPU-wide events that were turned away, where; else NULL
 * @partial: they did run on other CPUs
 * @evsels: by their index, with the evsel in priv
 */
struct who_case {
	struct list_head node;
	struct who_diagnosis diagnosis;
	struct who_resources pmu;
	struct perf_cpu_map *cpus;
	bool partial;
	struct intlist *evsels;
};

/**
 * struct who_inquiry - one look at the machine, for all the events that failed together
 * @view: its snapshot is empty until who_inquiry__collect()
 * @collected: that has been called
 * @cases: no two of which say the same
 */
struct who_inquiry {
	struct who_view view;
	bool collected;
	struct list_head cases;
};

/**
 * struct who_finding - a case in words, which stays true when its holders have gone
 * @node: in the list of a report
 * @evsels: as in the case
 * @cpus: if it is about only some of their CPUs, those; else NULL
 * @text: without a final newline
 */
struct who_finding {
	struct list_head node;
	struct intlist *evsels;
	struct perf_cpu_map *cpus;
	char *text;
};

/**
 * struct who_report - what there is to tell the user
 * @findings: in the order in which they were made
 * @told: the evsels that the user has been told about in another way
 * @has_starved: some finding is about an event that was turned away
 * @has_cut_short: some pinned event may have run before it was turned away
 * @has_unexplained: some event may have been turned away, and has no finding
 */
struct who_report {
	struct list_head findings;
	struct intlist *told;
	bool has_starved;
	bool has_cut_short;
	bool has_unexplained;
};

struct who_case *who_case__new(struct who_diagnosis diagnosis, const struct who_resources *pmu);
void who_case__delete(struct who_case *item);
void who_case__add_evsel(struct who_case *item, struct evsel *evsel);
bool who_case__has_same_cause(const struct who_case *a, const struct who_case *b);

int who_inquiry__init(struct who_inquiry *inquiry);
const struct who_snapshot *who_inquiry__collect(struct who_inquiry *inquiry);
void who_inquiry__file(struct who_inquiry *inquiry, struct who_case *item);
void who_inquiry__close(struct who_inquiry *inquiry, struct who_report *report, size_t max_len);

struct who_report *who_report__new(void);
void who_report__delete(struct who_report *report);
void who_report__add_text(struct who_report *report, struct evsel *evsel, char *text);
char *who_report__reason(const struct who_report *report, const struct evsel *evsel);
char *who_report__text(const struct who_report *report, const char *heading);

/* In refusals.c and losses.c */
void who_report__add_refusals(struct who_report *report, struct evlist *evlist);
void who_report__add_losses(struct who_report *report, struct evlist *evlist);

#endif /* __PERF_WHO_REPORT_H */
