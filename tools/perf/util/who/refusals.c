// SPDX-License-Identifier: GPL-2.0
/* Explain the evsels that the kernel refused. Other events may be the cause, or they. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/syscall.h>
#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "../perf-sys.h"
#include "cgroup.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "intlist.h"
#include "pmu.h"
#include "report.h"
#include "strbuf.h"
#include "who.h"

static bool lacks_slot(const struct evsel *evsel)
{
	return evsel->open_errno == ENOSPC && evsel->core.attr.type == PERF_TYPE_BREAKPOINT;
}

static bool was_busy(const struct evsel *evsel)
{
	return !evsel->supported && (evsel->open_errno == EBUSY || lacks_slot(evsel));
}

bool who__is_blocked(const struct evsel *evsel)
{
	return !evsel->supported && (was_busy(evsel) || was_busy(evsel__leader(evsel)));
}

static struct intlist *open_fds(const struct evsel *evsel)
{
	struct xyarray *fds = evsel->core.fd;
	struct intlist *list = intlist__new(NULL);

	for (int cpu = 0; fds && list && cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++)
			intlist__add(list, *(const int *)xyarray__entry(fds, cpu, thread));
	}
	return list;
}

static bool has_other_event_on_pmu(struct evsel *evsel)
{
	const struct evsel *pos;

	if (!evsel->evlist)
		return false;
	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos != evsel && pos->pmu == evsel->pmu && pos->supported)
			return true;
	}
	return false;
}

/* Returns false without memory. */
static bool describe(struct who_refused *subject, struct evsel *evsel)
{
	struct perf_thread_map *threads = evsel->core.threads;

	*subject = (struct who_refused) {
		.failure = lacks_slot(evsel) ? WHO_FAILURE__NO_SLOT : WHO_FAILURE__BUSY,
		.cpus = perf_cpu_map__has_any_cpu_or_is_empty(evsel->core.cpus) ?
			perf_cpu_map__new_online_cpus() : perf_cpu_map__get(evsel->core.cpus),
		.tids = evsel->opened_on_task ? intlist__new(NULL) : NULL,
		.own_fds = open_fds(evsel),
		.beside_own = has_other_event_on_pmu(evsel),
		.bp_type = evsel->core.attr.bp_type,
	};
	for (int i = 0; subject->tids && i < perf_thread_map__nr(threads); i++)
		intlist__add(subject->tids,
			     perf_thread_map__pid(threads, i) ?: syscall(SYS_gettid));
	return subject->cpus && !subject->tids == !evsel->opened_on_task;
}

static bool is_open(const struct evsel *evsel, int cpu_idx, int thread)
{
	const int *fd = evsel->core.fd ? xyarray__entry(evsel->core.fd, cpu_idx, thread) : NULL;

	return fd && *fd >= 0;
}

static bool can_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	const int fd = sys_perf_event_open(attr, pid, cpu, /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* Whether the kernel accepts @evsel by now. The trial events never run. */
static bool opens_now(const struct evsel *evsel)
{
	const int nr_threads = evsel->opened_on_task ? perf_thread_map__nr(evsel->core.threads) : 1;
	struct perf_event_attr attr = evsel->core.attr;
	struct perf_cpu cpu;
	unsigned int idx;

	/* Alone it could open, and in its group still not. */
	if (evsel__leader(evsel) != evsel || evsel->cgrp)
		return false;

	attr.disabled = 1;
	attr.enable_on_exec = 0;
	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		for (int i = 0; i < nr_threads; i++) {
			const pid_t pid = evsel->opened_on_task ?
				perf_thread_map__pid(evsel->core.threads, i) : -1;

			if (!is_open(evsel, idx, i) && !can_open(&attr, pid, cpu.cpu))
				return false;
		}
	}
	return true;
}

static struct who_diagnosis diagnose(struct who_inquiry *inquiry, struct who_resources *pmu,
				     const struct who_refused *subject)
{
	const struct who_snapshot *snapshot = who_inquiry__collect(inquiry);
	struct who_diagnosis diagnosis = who__diagnose_refused(snapshot, pmu, subject);

	if (diagnosis.culprits.nr || snapshot->listed)
		return diagnosis;

	/* Look further, now that it is worth the time. */
	who_resources__find_rivals(pmu);
	who_view__collect_bare_mappings(&inquiry->view);
	return who__diagnose_refused(snapshot, pmu, subject);
}

/* Have the snapshot include what can be in the way of @evsel. */
static void ask_about(struct who_inquiry *inquiry, const struct evsel *evsel)
{
	const struct perf_pmu *pmu = was_busy(evsel) ? evsel__find_pmu(evsel) : NULL;

	if (!pmu)
		return;
	who_query__add(&inquiry->query, "pmu_type", pmu->type);
	if (arch_who__exclusive_class(pmu))
		who_query__add_classed(&inquiry->query);
}

/* @last has the PMU of the call before, or zeroes. Returns NULL if there is nothing to say. */
static struct who_case *examine(struct who_inquiry *inquiry, struct evsel *evsel,
				struct who_resources *last)
{
	const struct perf_pmu *pmu = evsel__find_pmu(evsel);
	struct who_diagnosis diagnosis = {};
	struct who_resources resources;
	struct who_refused subject;
	struct who_case *item;
	struct evsel *member;

	if (!pmu || perf_pmu__kind(pmu) != PERF_PMU_KIND_PE)
		return NULL;

	if (last->name != pmu->name)
		who_resources__read(last, pmu);
	resources = *last;
	if (describe(&subject, evsel))
		diagnosis = diagnose(inquiry, &resources, &subject);
	perf_cpu_map__put(subject.cpus);
	intlist__delete(subject.tids);
	intlist__delete(subject.own_fds);

	if (diagnosis.shortage.cause && !diagnosis.culprits.nr && !subject.beside_own &&
	    opens_now(evsel))
		diagnosis.remedy = WHO_REMEDY__TRY_AGAIN;

	item = who_case__new(diagnosis, &resources);
	if (!item)
		return NULL;
	who_case__add_evsel(item, evsel);
	if (!evsel->evlist)
		return item;
	for_each_group_member(member, evsel) {
		if (!member->supported)
			who_case__add_evsel(item, member);
	}
	return item;
}

/* One spelling can stand for the events of several PMUs, and need not work on all. */
bool who_evsel__is_typed_in_vain(struct evsel *evsel)
{
	const struct evsel *other;

	if (!evsel->typed.by_user)
		return false;
	evlist__for_each_entry(evsel->evlist, other) {
		if (other->supported && other->pmu != evsel->pmu &&
		    (other->first_wildcard_match ?: other) ==
			    (evsel->first_wildcard_match ?: evsel))
			return false;
	}
	return true;
}

/*
 * Explain the evsels that have failed to open. The others must still be open. With
 * @only_typed, those that perf chose get a word only if another event is in their way.
 */
void who_report__add_refusals(struct who_report *report, struct evlist *evlist, bool only_typed)
{
	struct evsel *evsel, **unwanted = calloc(evlist__nr_entries(evlist), sizeof(*unwanted));
	struct who_resources pmu = {};
	struct who_inquiry inquiry;
	bool any_blocked = false;
	size_t nr = 0;

	evlist__for_each_entry(evlist, evsel) {
		any_blocked |= who__is_blocked(evsel);
		if (unwanted && !evsel->supported && !who__is_blocked(evsel) &&
		    (!only_typed || who_evsel__is_typed_in_vain(evsel)))
			unwanted[nr++] = evsel;
	}
	who_report__add_verdicts(report, unwanted, nr);
	free(unwanted);

	if (!any_blocked || who_inquiry__init(&inquiry))
		return;
	evlist__for_each_entry(evlist, evsel)
		ask_about(&inquiry, evsel);
	evlist__for_each_entry(evlist, evsel) {
		if (who__is_blocked(evsel) &&
		    (evsel__leader(evsel) == evsel || !was_busy(evsel__leader(evsel))))
			who_inquiry__file(&inquiry, examine(&inquiry, evsel, &pmu));
	}
	who_inquiry__close(&inquiry, report, BUFSIZ);
}

/* Returns whether @msg has been filled in. */
static bool explain(struct evsel *evsel, char *msg, size_t size)
{
	struct who_report *report = who_report__new();
	struct who_resources pmu = {};
	struct who_inquiry inquiry;
	bool explained;
	char *text;

	if (report && !was_busy(evsel)) {
		who_report__add_verdicts(report, &evsel, 1);
	} else if (report && !who_inquiry__init(&inquiry)) {
		ask_about(&inquiry, evsel);
		who_inquiry__file(&inquiry, examine(&inquiry, evsel, &pmu));
		who_inquiry__close(&inquiry, report, size);
	}
	text = who_report__reason(report, evsel);
	/* Half a command would be worse than none. */
	if (text && strlen(text) >= size && strstr(text, "\nTry: "))
		*strstr(text, "\nTry: ") = '\0';
	explained = text && scnprintf(msg, size, "%s", text);
	free(text);
	who_report__delete(report);
	return explained;
}

/* Without the modifiers that evsel__fallback() has added in vain. */
static void add_failure(struct strbuf *sb, struct evsel *evsel)
{
	const char *name = evsel__name(evsel);
	int len = strlen(name) - evsel->fallenback_eacces - evsel->fallenback_eopnotsupp;

	len -= len > 0 && name[len - 1] == ':';
	strbuf_addf(sb, "Failure to open event '%.*s' on PMU '%s' which will be removed.\n", len,
		    name, evsel__pmu_name(evsel));
}

static void warn_finding(const struct who_finding *finding, const struct who_report *report)
{
	struct strbuf sb = STRBUF_INIT;
	struct int_node *node;

	intlist__for_each_entry(node, finding->evsels) {
		if (!sb.len || !evsel__is_dummy_event(node->priv))
			add_failure(&sb, node->priv);
	}
	ui__error("%s%s%s\n", sb.buf, finding->text,
		  !finding->advice || who_finding__has_later_command(finding, report) ?
			  "" :
			  finding->advice);
	strbuf_release(&sb);
}

void who__warn_refused(struct evlist *evlist, struct target *target)
{
	struct who_report *report = who_report__new();
	const struct who_finding *finding;
	struct evsel *evsel;

	if (report)
		who_report__add_refusals(report, evlist, /*only_typed=*/false);

	evlist__for_each_entry(evlist, evsel) {
		char *reason = evsel->supported ? NULL : who_report__reason(report, evsel);
		struct strbuf sb = STRBUF_INIT;
		char msg[BUFSIZ];

		if (!evsel->supported && evsel->open_errno && !reason) {
			evsel__open_strerror(evsel, target, evsel->open_errno, msg, sizeof(msg));
			add_failure(&sb, evsel);
			ui__error("%s%s\n", sb.buf, msg);
		}
		strbuf_release(&sb);
		free(reason);
	}
	if (report) {
		who_report__for_each(report, finding)
			warn_finding(finding, report);
	}
	who_report__delete(report);
}

void who__open_strerror(struct evsel *evsel, struct target *target, int err, char *msg,
			size_t size)
{
	const int saved_errno = errno;

	if (!explain(evsel, msg, size)) {
		errno = saved_errno;
		evsel__open_strerror(evsel, target, err, msg, size);
	}
	errno = saved_errno;
}

int who__open_evlist(struct evlist *evlist, char *msg, size_t size)
{
	struct evsel *failed = NULL;
	const int err = evlist__try_open(evlist, &failed);

	if (err >= 0)
		return 0;

	/* Before closing the others, one of which may be the holder. */
	if (!failed || !explain(failed, msg, size))
		evlist__strerror_open(evlist, -err, msg, size);
	evlist__close(evlist);
	errno = -err;
	return err;
}
