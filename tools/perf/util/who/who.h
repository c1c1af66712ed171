/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why an event was refused or missed time, and who is in its way.
 *
 * perf reports what the kernel did, and does not guess. The files here form a
 * pipeline, in which only the last step makes English:
 *
 *   info, view, snapshot   the events of the machine, and their holders
 *   resources              what a PMU has: counters, slots, CPUs
 *   subject                what failed: an evsel, or any live event
 *   refused, starved,      the rules, which turn those three into a diagnosis
 *   shared
 *   request, trials        ask the kernel what it would accept in place of an event
 *   refusals, losses,      find the evsels that failed, and apply the rules
 *   shares, endings
 *   monitor                notices during a run that it is time for that
 *   report, text, advice   merge the diagnoses, and put them into words
 *
 * This is the only header that the rest of perf includes.
 */
#ifndef __PERF_WHO_H
#define __PERF_WHO_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

struct evlist;
struct evsel;
struct fdarray;
struct intlist;
struct mmap;
struct option;
struct perf_cpu_map;
struct perf_pmu;
struct perf_stat_config;
struct rusage;
struct strlist;
struct target;
struct who_info;
struct who_monitor;
struct who_resources;

/**
 * who__is_blocked() - whether an evsel was refused because of other events
 * @evsel: an evsel that may have failed to open
 */
bool who__is_blocked(const struct evsel *evsel);

/**
 * who__open_strerror() - evsel__open_strerror(), with the cause and what to do about it
 * @evsel: it has just failed to open, and the others of its list are still open
 * @target: what it was to measure
 * @err: the errno
 * @msg: for the text
 * @size: of @msg
 */
void who__open_strerror(struct evsel *evsel, struct target *target, int err, char *msg,
			size_t size);

/**
 * who__warn_refused() - tell the user about each evsel that has failed to open
 * @evlist: every event has been tried, and those that opened are still open
 * @target: what they were to measure
 */
void who__warn_refused(struct evlist *evlist, struct target *target);

/**
 * who__has_plain_cycles() - whether a precise event fails only for being precise
 * @evsel: it has just failed to open
 */
bool who__has_plain_cycles(struct evsel *evsel);

/**
 * who__mmap_strerror() - say who has the locked memory that ring buffers need
 * @evlist: its buffers could not be mapped
 * @err: the errno
 * @msg: for the text
 * @size: of @msg
 *
 * Return: whether that is the cause, and @msg has been filled in.
 */
bool who__mmap_strerror(struct evlist *evlist, int err, char *msg, size_t size);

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
 * who_command__save() - keep the command line, so that an edited one can be suggested
 * @argc: of main()
 * @argv: of main()
 */
void who_command__save(int argc, const char **argv);

/**
 * who_command__set_options() - say how the running builtin reads its part of that
 * @argc: of the builtin, before its options are parsed
 * @argv: likewise
 * @options: they must last as long as it runs
 */
void who_command__set_options(int argc, const char **argv, const struct option *options);

/**
 * who_command__note_events() - note where the user typed some events
 * @evlist: they are its last
 * @nr_before: how many others it has
 * @list: the argument of -e
 */
void who_command__note_events(struct evlist *evlist, int nr_before, const char *list);

/**
 * who_monitor__for_samples() - start to watch sampling events for lost time
 * @evlist: configured, and about to be opened
 *
 * A monitor sleeps until the kernel announces a loss, and warns with ui__warning().
 * Each function that takes one also takes NULL.
 *
 * Return: NULL with -q, or without memory.
 */
struct who_monitor *who_monitor__for_samples(struct evlist *evlist);

/**
 * who_monitor__poll() - fdarray__poll(), which watches the events meanwhile
 * @monitor: the monitor
 * @fds: what to wait for
 * @timeout: in milliseconds, or -1
 */
int who_monitor__poll(struct who_monitor *monitor, struct fdarray *fds, int timeout);

/**
 * who_monitor__wait4() - wait4() for the workload, which watches the events meanwhile
 * @monitor: the monitor
 * @pid: the workload. SIGCHLD must have a handler.
 * @status: for its exit status
 * @usage: for its use of resources
 */
void who_monitor__wait4(struct who_monitor *monitor, pid_t pid, int *status, struct rusage *usage);

/**
 * who_monitor__scan() - look for throttling in records that are about to be consumed
 * @monitor: the monitor
 * @map: one of the ring buffers of its evlist. Any thread may call this.
 */
void who_monitor__scan(struct who_monitor *monitor, struct mmap *map);

/**
 * who_monitor__interval() - warn now if time has been lost, as a part of the run ends
 * @monitor: the monitor
 * @again: also about what has been said before, since the screen has been cleared
 * @no_samples: that part had none, so the events may be read even if nothing was announced
 */
void who_monitor__interval(struct who_monitor *monitor, bool again, bool no_samples);

/**
 * who_monitor__finish() - warn about what has not been said yet
 * @monitor: its events must still be open
 */
void who_monitor__finish(struct who_monitor *monitor);

/**
 * who_monitor__delete() - free a monitor
 * @monitor: the monitor
 */
void who_monitor__delete(struct who_monitor *monitor);

/**
 * who_stat__start() - start to watch one run of 'perf stat'
 * @config: gets the monitor
 * @evlist: about to be opened
 */
void who_stat__start(struct perf_stat_config *config, struct evlist *evlist);

/**
 * who_stat__open_strerror() - for -v: why an event was refused, unless the report will say so
 * @evsel: it has just failed to open
 * @target: what it was to measure
 * @err: the errno
 * @msg: for the text
 * @size: of @msg
 */
void who_stat__open_strerror(struct evsel *evsel, struct target *target, int err, char *msg,
			     size_t size);

/**
 * who_stat__explain_refusals() - note why events of 'perf stat' failed to open
 * @config: has the report
 * @evlist: every event has been tried, and those that opened are still open
 *
 * Return: the first evsel that failed for a reason which is not known, or NULL.
 */
struct evsel *who_stat__explain_refusals(struct perf_stat_config *config, struct evlist *evlist);

/**
 * who_stat__explain_counts() - note why events of 'perf stat' have missed time
 * @config: has the monitor
 * @evlist: just read, not yet processed, and still open
 * @last: the run has ended; otherwise an interval has
 */
void who_stat__explain_counts(struct perf_stat_config *config, struct evlist *evlist, bool last);

/**
 * who_stat__print_reason() - add the diagnosis to a JSON object, if there is one
 * @config: has the findings and the output
 * @evsel: the event of the object
 * @run: its running time
 * @ena: its enabled time
 */
void who_stat__print_reason(const struct perf_stat_config *config, const struct evsel *evsel,
			    u64 run, u64 ena);

/**
 * who_stat__wants_watchdog_hint() - whether nothing better is known about a missing count
 * @config: has the report
 */
bool who_stat__wants_watchdog_hint(const struct perf_stat_config *config);

/**
 * who_stat__print_report() - print what no JSON object has carried, after the counts
 * @config: has the findings and the output
 * @last: a run has ended, and not an interval. Nothing is kept.
 */
void who_stat__print_report(struct perf_stat_config *config, bool last);

/**
 * struct who_filter - which events 'perf who' shows. An empty list stands for all.
 * @pmus: exact names
 * @pids: holders
 * @targets: processes that are measured
 * @uids: users of the holders
 * @cgroups: paths of cgroups that the holders are in, or that are measured
 * @cpus: NULL for all
 */
struct who_filter {
	struct strlist *pmus;
	struct intlist *pids;
	struct intlist *targets;
	struct intlist *uids;
	struct strlist *cgroups;
	struct perf_cpu_map *cpus;
};

/**
 * struct who_options - those of 'perf who'
 * @filter: which events
 * @per_fd: a row for each descriptor
 * @json: print JSON
 * @why: explain the events that are losing time
 * @interval_ms: how often to look again
 */
struct who_options {
	struct who_filter filter;
	bool per_fd;
	bool json;
	bool why;
	unsigned int interval_ms;
};

/**
 * who__list() - print the PMUs of the machine and their events to stdout
 * @options: which ones, and how
 *
 * Return: 0 or a negative errno.
 */
int who__list(const struct who_options *options);

/**
 * who__explain() - print why some events of the machine are losing time
 * @options: which ones, and how
 *
 * Return: 0 or a negative errno.
 */
int who__explain(const struct who_options *options);

/**
 * who__watch() - print each event that opens, closes or begins to lose time
 * @options: which ones, and how
 *
 * Return: a negative errno, if it has to stop.
 */
int who__watch(const struct who_options *options);

/* These are the exit statuses of 'perf who -e'. */
enum who_answer {
	WHO_ANSWER__YES,
	WHO_ANSWER__NO,
	WHO_ANSWER__UNKNOWN,
};

/**
 * who__forecast() - print whether some events would open and run, and if not, why
 * @evlist: the events, with their CPUs and threads. None is enabled.
 * @target: what those were made from
 * @json: print JSON
 *
 * Return: an enum who_answer, or a negative errno.
 */
int who__forecast(struct evlist *evlist, struct target *target, bool json);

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

/**
 * arch_who__config1_term() - which term an event's config1 is, where several have those bits
 * @info: the event
 * @pmu: its PMU
 *
 * Return: the term; any other string if that is not known; or NULL if there is no choice.
 */
const char *arch_who__config1_term(const struct who_info *info, const struct perf_pmu *pmu);

/**
 * arch_who__stand_in() - an event of another PMU to sample with, if this one is taken
 * @pmu: the one that is taken
 *
 * Return: its name, or NULL.
 */
const char *arch_who__stand_in(const struct who_resources *pmu);

#endif /* __PERF_WHO_H */
