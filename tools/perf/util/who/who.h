/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why an event was refused or never ran, and who is in its way.
 *
 * perf reports what the kernel did, and does not guess. The files here form a
 * pipeline, in which only the last step makes English:
 *
 *   info, view, snapshot   the events of the machine, and their holders
 *   resources              what a PMU has: counters, slots, CPUs
 *   subject                what failed: an evsel, or any live event
 *   refused, starved       the rules, which turn those three into a diagnosis
 *   refusals, losses       find the evsels that failed, and apply the rules
 *   report, text           merge the diagnoses, and put them into words
 *
 * This is the only header that the rest of perf includes.
 */
#ifndef __PERF_WHO_H
#define __PERF_WHO_H

#include <stdbool.h>
#include <stddef.h>

struct evlist;
struct evsel;
struct intlist;
struct perf_cpu_map;
struct perf_pmu;
struct perf_stat_config;
struct strlist;
struct target;
struct who_report;

/**
 * who__is_blocked() - whether an evsel was refused because of other events
 * @evsel: an evsel that may have failed to open
 */
bool who__is_blocked(const struct evsel *evsel);

/**
 * who__open_strerror() - evsel__open_strerror(), with the holders if there are any
 * @evsel: it has just failed to open, and the others of its list are still open
 * @target: what it was to measure
 * @err: the errno
 * @msg: for the text
 * @size: of @msg
 */
void who__open_strerror(struct evsel *evsel, struct target *target, int err, char *msg,
			size_t size);

/**
 * who__open_evlist() - evlist__open(), with the reason if that fails
 * @evlist: the events to open
 * @msg: for the reason
 * @size: of @msg
 *
 * Return: 0 or a negative errno.
 */
int who__open_evlist(struct evlist *evlist, char *msg, size_t size);

/**
 * who__warn_starved() - tell the user about sampling events that were kept from running
 * @evlist: open events
 */
void who__warn_starved(struct evlist *evlist);

/**
 * who_stat__explain_refusals() - note why events of 'perf stat' failed to open
 * @config: has the report
 * @evlist: every event has been tried, and those that opened are still open
 *
 * Return: the first evsel that failed for a reason which is not known, or NULL.
 */
struct evsel *who_stat__explain_refusals(struct perf_stat_config *config, struct evlist *evlist);

/**
 * who_stat__explain_zero_counts() - note why events of 'perf stat' never ran
 * @config: has the report
 * @evlist: read for the last time, and still open
 */
void who_stat__explain_zero_counts(struct perf_stat_config *config, struct evlist *evlist);

/**
 * who_stat__print_reason() - add the key "reason" to a JSON object, if there is one
 * @config: has the report and the output
 * @evsel: the event of the object
 */
void who_stat__print_reason(const struct perf_stat_config *config, const struct evsel *evsel);

/**
 * who_stat__wants_watchdog_hint() - whether nothing better is known about a missing count
 * @config: has the report
 */
bool who_stat__wants_watchdog_hint(const struct perf_stat_config *config);

/**
 * who_stat__print_report() - print what no JSON object has carried, and drop the report
 * @config: has the report and the output
 */
void who_stat__print_report(struct perf_stat_config *config);

/**
 * struct who_filter - which events 'perf who' shows
 * @pmus: exact names, or empty for all
 * @pids: holders, or empty for all
 * @cpus: NULL for all
 */
struct who_filter {
	struct strlist *pmus;
	struct intlist *pids;
	struct perf_cpu_map *cpus;
};

/**
 * who__list() - print the events of the machine to stdout
 * @filter: which ones
 * @per_fd: with a row for each descriptor
 * @json: as JSON
 *
 * Return: 0 or a negative errno.
 */
int who__list(const struct who_filter *filter, bool per_fd, bool json);

/**
 * arch_who__exclusive_class() - the class that the events of a PMU may take
 * @pmu: any PMU
 *
 * The kernel reports the class of a holder, but not that of an event that it
 * refuses.
 *
 * Return: a value of the fdinfo key exclusive_class, or NULL.
 */
const char *arch_who__exclusive_class(const struct perf_pmu *pmu);

/**
 * arch_who__title() - what users call a class or a shared register
 * @name: what fdinfo calls it
 */
const char *arch_who__title(const char *name);

#endif /* __PERF_WHO_H */
