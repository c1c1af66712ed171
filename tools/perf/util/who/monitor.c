// SPDX-License-Identifier: GPL-2.0
/*
 * Notice during a run that its events are missing time, and have that explained while
 * the culprits are still there.
 *
 * A healthy run sleeps on the kernel's announcement. Once one of our groups has been
 * turned away, the times are compared from check to check. What is found is
 * remembered at once, and said when the loss has gone on for a second.
 */
#include "monitor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <api/fd/array.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "history.h"
#include "strbuf.h"
#include "text.h"
#include "time-utils.h"
#include "who.h"

#define NEVER		UINT64_MAX
/* A short perf stat is not even watched. */
#define FIRST_CHECK	(250 * NSEC_PER_MSEC)
#define QUICK_CHECK	(100 * NSEC_PER_MSEC)
#define PATIENCE	(900 * NSEC_PER_MSEC)
#define LONGEST_PERIOD	(8ULL * NSEC_PER_SEC)

/* After work that took some time, rest for so many times as long. */
#define REST_IF_HEALTHY	200
#define REST_IF_LOSING	10

/* Polling more than these again, just to peek at the buffers, would cost too much. */
#define MANY_DESCRIPTORS	256

/* In percent */
#define NOTABLE_CHANGE	5

/* Less than this is not worth a look at the identity of the workload. */
#define NOTABLE_CPU_TIME	(5 * NSEC_PER_MSEC)

static u64 own_cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * (u64)NSEC_PER_SEC + now.tv_nsec;
}

static void reset_window(struct who_window *window)
{
	who_usage__exit(&window->usage);
	who_report__delete(window->report);
	*window = (struct who_window) {};
}

/* For another run of the same events, which are about to be opened. */
void who_monitor__restart(struct who_monitor *monitor)
{
	struct who_finding *finding, *tmp;

	list_for_each_entry_safe(finding, tmp, &monitor->history->findings, node) {
		if (finding->told)
			continue;
		list_del(&finding->node);
		who_finding__delete(finding);
	}
	reset_window(&monitor->checked);
	reset_window(&monitor->counted);
	who_lookout__exit(&monitor->lookout);
	who_lookout__init(&monitor->lookout);
	monitor->next_check = NEVER;
	monitor->period = 0;
	monitor->listening = false;
	monitor->first_wait = 0;
	monitor->last_wait = 0;
	monitor->cpu_time = 0;
	monitor->changed_identity = false;
}

struct who_monitor *who_monitor__new(struct evlist *evlist, bool counts)
{
	struct who_monitor *monitor = quiet ? NULL : zalloc(sizeof(*monitor));

	if (!monitor)
		return NULL;
	monitor->history = who_report__new();
	if (!monitor->history) {
		free(monitor);
		return NULL;
	}
	monitor->evlist = evlist;
	monitor->counts = counts;
	monitor->lookout.fd = -1;
	who_throttles__init(&monitor->throttles, evlist);
	who_monitor__restart(monitor);
	return monitor;
}

void who_monitor__delete(struct who_monitor *monitor)
{
	if (!monitor)
		return;
	reset_window(&monitor->checked);
	reset_window(&monitor->counted);
	who_lookout__exit(&monitor->lookout);
	who_throttles__exit(&monitor->throttles);
	who_report__delete(monitor->history);
	free(monitor);
}

static void warn(struct who_monitor *monitor __maybe_unused, const struct who_report *report)
{
	char *text = who_report__text(report, /*with_shares=*/true);

	if (text)
		ui__warning("%s", text);
	free(text);
}

struct who_monitor *who_monitor__for_samples(struct evlist *evlist)
{
	struct who_monitor *monitor = who_monitor__new(evlist, /*counts=*/false);
	bool in_samples = false;
	struct evsel *evsel;

	/* Let read() give the times, unless they would then be in each sample. */
	evlist__for_each_entry(evlist, evsel)
		in_samples |= evsel->core.attr.sample_type & PERF_SAMPLE_READ;
	evlist__for_each_entry(evlist, evsel) {
		if (!in_samples)
			evsel->core.attr.read_format |=
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	if (monitor)
		monitor->say = warn;
	return monitor;
}

static struct who_report *new_report(const struct who_monitor *monitor, enum who_source source)
{
	struct who_report *report = who_report__new();

	if (report) {
		report->counts = monitor->counts;
		report->has_counts = source == WHO_SOURCE__COUNTS;
	}
	return report;
}

static bool needs_diagnosis(const struct who_monitor *monitor, const struct who_window *window,
			    int share, u64 now)
{
	const bool changed = abs(share - window->share) > NOTABLE_CHANGE;
	const u64 age = now - window->diagnosed_at;
	/* The first look comes when next to nothing has been lost. */
	const bool just_begun = now - window->losing_since < PATIENCE;

	if (window->announcements != monitor->lookout.announcements ||
	    (changed && (just_begun || window->report->has_starved)))
		return age > window->cost * REST_IF_LOSING;
	if (changed)
		return age > window->cost * REST_IF_HEALTHY;
	return age > max_t(u64, window->cost * REST_IF_HEALTHY, LONGEST_PERIOD);
}

/* End @window, and leave in it why time was lost. Unless @afresh, an old answer may do. */
void who_monitor__look(struct who_monitor *monitor, struct who_window *window,
		       enum who_source source, bool afresh)
{
	const u64 now = rdclock();
	bool has_gap;
	u64 start;
	int share;

	who_usage__read(&window->usage, monitor->evlist, source);
	share = who_usage__lowest_share(&window->usage);
	has_gap = who_usage__has_gap(&window->usage);
	if (share == 100 && !has_gap) {
		who_report__delete(window->report);
		window->report = NULL;
		window->losing_since = 0;
		return;
	}

	window->losing_since = window->losing_since ?: now;
	if (window->report && !afresh && !needs_diagnosis(monitor, window, share, now))
		return;

	start = own_cpu_time();
	who_report__delete(window->report);
	window->report = new_report(monitor, source);
	if (!window->report)
		return;
	who_report__add_losses(window->report, monitor->evlist, &window->usage, has_gap);
	who_history__remember(monitor->history, window->report);
	window->share = share;
	window->announcements = monitor->lookout.announcements;
	window->diagnosed_at = now;
	window->cost = own_cpu_time() - start;
}

/* Say what is new in @report, which may be NULL. */
void who_monitor__tell(struct who_monitor *monitor, struct who_report *report, bool last)
{
	struct who_finding *finding;

	if (!report || !monitor->say)
		return;
	if (!last)
		who_history__mark_told(monitor->history, report, /*for_each_event=*/false);
	monitor->say(monitor, report);
	who_report__for_each(report, finding)
		finding->told = true;
	who_history__remember(monitor->history, report);
}

static struct who_run run_of(const struct who_monitor *monitor)
{
	const bool may_pause = evlist__ctlfd_initialized(monitor->evlist) ||
			       evlist__event_enable_timer(monitor->evlist);

	return (struct who_run) {
		.evlist = monitor->evlist,
		.source = monitor->counts ? WHO_SOURCE__COUNTS : WHO_SOURCE__READ,
		.watched = monitor->lookout.fd >= 0,
		.announced = monitor->lookout.announcements,
		.enabled = may_pause ? 0 : monitor->last_wait - monitor->first_wait,
		.cpu_time = monitor->cpu_time,
		.changed_identity = monitor->changed_identity,
	};
}

/* perf's own choice of events may take turns in a healthy run, which must not be disturbed. */
static enum who_source source_of_checks(const struct who_monitor *monitor)
{
	const struct evsel *evsel;

	evlist__for_each_entry(monitor->evlist, evsel) {
		if (!monitor->counts || evsel->typed.by_user || monitor->lookout.fd < 0)
			return WHO_SOURCE__READ;
	}
	return WHO_SOURCE__FDINFO;
}

/* The losses that need no time to show that they matter. */
static struct who_report *find_plain_losses(struct who_monitor *monitor, bool announced)
{
	const struct who_run run = run_of(monitor);
	struct who_report *report;

	monitor->throttled |= who_throttles__scan_all(&monitor->throttles);
	report = announced || monitor->throttled ? new_report(monitor, WHO_SOURCE__READ) : NULL;
	if (report && announced)
		who_report__add_offline_cpus(report, &run);
	if (report && monitor->throttled)
		who_report__add_throttles(report, &monitor->throttles);
	return report;
}

static void plan_check(struct who_monitor *monitor, bool announced, u64 cost)
{
	const struct who_window *window = &monitor->checked;
	const u64 now = rdclock();
	/* Throttling is not announced, and records are read only when there are many. */
	const bool has_more_to_see = who_lookout__can_see(&monitor->lookout, monitor->evlist) ||
		monitor->throttled || (monitor->peeks && now - monitor->first_wait < PATIENCE);

	if (announced && monitor->lookout.touched && monitor->period != QUICK_CHECK &&
	    !window->losing_since && source_of_checks(monitor) == WHO_SOURCE__READ)
		monitor->period = QUICK_CHECK;
	else if (monitor->period < PATIENCE ||
		 (window->losing_since && now - window->losing_since < PATIENCE))
		monitor->period = PATIENCE;
	else
		monitor->period = min_t(u64, 2 * monitor->period, LONGEST_PERIOD);

	/* The announcements may all be about others, and come without end. */
	monitor->listening = !announced && monitor->lookout.fd >= 0;
	if (announced && !monitor->lookout.touched && monitor->lookout.announcements == 1)
		monitor->next_check = now + QUICK_CHECK;
	else if (announced && !monitor->lookout.touched)
		monitor->next_check = now + max_t(u64, cost * REST_IF_HEALTHY, QUICK_CHECK);
	else if (announced && monitor->period > PATIENCE)
		monitor->next_check = now + max_t(u64, cost * REST_IF_LOSING, PATIENCE);
	else
		monitor->next_check = has_more_to_see ? now + monitor->period : NEVER;
	monitor->throttled = false;
}

static void check(struct who_monitor *monitor)
{
	struct who_window *window = &monitor->checked;
	const u64 start = own_cpu_time(), now = rdclock();
	const bool announced = who_lookout__look(&monitor->lookout, monitor->evlist);
	struct who_report *plain = find_plain_losses(monitor, announced);
	const bool lasting = window->losing_since && now - window->losing_since >= PATIENCE;

	if (monitor->lookout.touched) {
		/* What is said must be true now, and not of a holder that has just gone. */
		who_monitor__look(monitor, window, source_of_checks(monitor),
				  lasting &&
					  window->diagnosed_at < window->losing_since + PATIENCE);
	}
	if (lasting)
		who_monitor__tell(monitor, window->report, /*last=*/false);
	who_monitor__tell(monitor, plain, /*last=*/false);
	who_report__delete(plain);
	plan_check(monitor, announced, own_cpu_time() - start);
}

/* ppoll() on @fds and the announcements, until @until. The result is about @fds alone. */
static int sleep_on(struct who_monitor *monitor, struct fdarray *fds, u64 now, u64 until,
		    const sigset_t *mask)
{
	const u64 left = until > now ? until - now : 0;
	const struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
	const int ours = monitor->listening ?
		fdarray__add(fds, monitor->lookout.fd, POLLPRI, fdarray_flag__nonfilterable) : -1;
	int ready = ppoll(fds->entries, fds->nr, until == NEVER ? NULL : &timeout, mask);

	if (ours < 0)
		return ready;
	fds->nr--;
	if (ready > 0 && fds->entries[ours].revents) {
		monitor->next_check = 0;
		ready--;
	}
	return ready;
}

/* @mask is for the time asleep, if the caller has blocked the signals that it waits for. */
static int watch(struct who_monitor *monitor, struct fdarray *fds, int timeout,
		 const sigset_t *mask)
{
	u64 now = rdclock();
	const u64 deadline = timeout < 0 ? NEVER : now + timeout * (u64)NSEC_PER_MSEC;
	sigset_t all, old;
	int ready, err;

	if (!monitor->first_wait) {
		monitor->first_wait = now;
		monitor->next_check = monitor->counts ? now + FIRST_CHECK : now;
		monitor->peeks = !monitor->counts && fds->nr <= MANY_DESCRIPTORS;
	}
	if (monitor->throttled)
		monitor->next_check = min_t(u64, monitor->next_check, now + PATIENCE);

	do {
		if (now >= monitor->next_check) {
			/* A signal that comes meanwhile must still end the wait. */
			if (!mask && !sigfillset(&all) && !pthread_sigmask(SIG_BLOCK, &all, &old))
				mask = &old;
			check(monitor);
			now = rdclock();
		}
		ready = sleep_on(monitor, fds, now, min(deadline, monitor->next_check), mask);
		now = rdclock();
	} while (!ready && now < deadline);

	err = errno;
	monitor->last_wait = now;
	if (mask == &old)
		pthread_sigmask(SIG_SETMASK, &old, NULL);
	errno = err;
	return ready;
}

int who_monitor__poll(struct who_monitor *monitor, struct fdarray *fds, int timeout)
{
	return monitor ? watch(monitor, fds, timeout, /*mask=*/NULL) : fdarray__poll(fds, timeout);
}

/* This leaves it a zombie. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = {};

	return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Only a kernel that does not note an exec makes this necessary. */
static void inspect_zombie(struct who_monitor *monitor, pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (monitor->lookout.fd < 0 && !clock_getcpuclockid(pid, &clock) &&
	    !clock_gettime(clock, &used) && (used.tv_sec || used.tv_nsec > NOTABLE_CPU_TIME))
		monitor->changed_identity = who__has_changed_identity(pid);
}

static u64 to_ns(struct timeval time)
{
	return time.tv_sec * (u64)NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

void who_monitor__wait4(struct who_monitor *monitor, pid_t pid, int *status, struct rusage *usage)
{
	sigset_t child, old;
	struct fdarray none;

	if (monitor) {
		sigemptyset(&child);
		sigaddset(&child, SIGCHLD);
		pthread_sigmask(SIG_BLOCK, &child, &old);

		child = old;
		sigdelset(&child, SIGCHLD);
		fdarray__init(&none, /*nr_autogrow=*/1);
		while (!has_ended(pid)) {
			if (watch(monitor, &none, /*timeout=*/-1, &child) < 0 && errno != EINTR)
				break;
		}
		fdarray__exit(&none);
		pthread_sigmask(SIG_SETMASK, &old, NULL);
		inspect_zombie(monitor, pid);
	}
	if (wait4(pid, status, 0, usage) > 0 && monitor)
		monitor->cpu_time = to_ns(usage->ru_utime) + to_ns(usage->ru_stime);
}

void who_monitor__scan(struct who_monitor *monitor, struct mmap *map)
{
	if (monitor && who_throttles__scan(&monitor->throttles, map))
		WRITE_ONCE(monitor->throttled, true);
}

void who_monitor__interval(struct who_monitor *monitor, bool again, bool no_samples)
{
	struct who_report *plain;
	bool announced;

	if (!monitor)
		return;
	announced = who_lookout__look(&monitor->lookout, monitor->evlist);
	plain = find_plain_losses(monitor, announced || (again && monitor->lookout.announcements));
	if (monitor->lookout.touched || (no_samples && monitor->lookout.fd < 0))
		who_monitor__look(monitor, &monitor->checked, WHO_SOURCE__READ, /*afresh=*/false);

	if (!again) {
		who_monitor__tell(monitor, monitor->checked.report, /*last=*/false);
		who_monitor__tell(monitor, plain, /*last=*/false);
	}
	if (again && monitor->checked.report)
		warn(monitor, monitor->checked.report);
	if (again && plain)
		warn(monitor, plain);
	who_report__delete(plain);
}

/* The findings on the whole run, for the caller to free; or NULL. */
struct who_report *who_monitor__sum_up(struct who_monitor *monitor, bool with_gaps)
{
	struct who_usage usage = {};
	struct who_report *report;
	struct who_run run;

	if (monitor->lookout.looked || !monitor->counts)
		who_lookout__read(&monitor->lookout);
	run = run_of(monitor);
	report = new_report(monitor, run.source);
	if (!report)
		return NULL;

	if (monitor->counts || !run.watched || run.announced) {
		who_usage__read(&usage, monitor->evlist, run.source);
		who_report__add_losses(report, monitor->evlist, &usage, with_gaps);
		who_usage__exit(&usage);
	}
	who_report__add_endings(report, &run);
	who_throttles__scan_all(&monitor->throttles);
	who_report__add_throttles(report, &monitor->throttles);

	who_history__mark_told(monitor->history, report, /*for_each_event=*/true);
	who_history__recall(monitor->history, report);
	return report;
}

/* perf stat shows the share beside each count. A recording has no other way to. */
static void correct_shares(const struct who_monitor *monitor, const struct who_report *report)
{
	const struct who_finding *finding, *told;
	struct strbuf sb = STRBUF_INIT;

	who_report__for_each(report, finding) {
		told = who_history__told(monitor->history, finding, /*for_each_event=*/false);
		if (!finding->told || finding->silent || !finding->share.known ||
		    (told && told->share.known &&
		     abs(told->share.lowest - finding->share.lowest) <= NOTABLE_CHANGE))
			continue;
		strbuf_addstr(&sb, "Over the whole run:\n");
		who_finding__describe_share(finding, report, &sb);
	}
	if (sb.len)
		ui__warning("%s", sb.buf);
	strbuf_release(&sb);
}

void who_monitor__finish(struct who_monitor *monitor)
{
	const pid_t workload = monitor ? evlist__workload_pid(monitor->evlist) : 0;
	struct who_report *report;

	if (!monitor)
		return;
	who_lookout__read(&monitor->lookout);
	if (monitor->lookout.fd < 0 && workload > 0)
		monitor->changed_identity = who__has_changed_identity(workload);
	report = who_monitor__sum_up(monitor, /*with_gaps=*/true);
	if (report)
		correct_shares(monitor, report);
	who_monitor__tell(monitor, report, /*last=*/true);
	who_report__delete(report);
}
