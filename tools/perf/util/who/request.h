/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_REQUEST_H
#define __PERF_WHO_REQUEST_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "info.h"

struct evsel;
struct perf_pmu;
struct strbuf;
struct who_command;

#define WHO_MAX_TRIALS	64
#define WHO_MAX_CHANGES	40

/**
 * struct who_request - the arguments of a perf_event_open() that has failed
 * @attr: the event
 * @pmu: the PMU that it names
 * @pid: the thread, the descriptor of a cgroup, or -1
 * @cpu: or -1
 * @group_fd: or -1
 * @in_cgroup: @pid is a cgroup
 * @typed_bits: the bits of each config word that the user set with a term
 * @typed_context: the user chose among host, guest and idle time with modifiers
 * @kernel_dropped: perf has left out the kernel, for lack of privilege
 */
struct who_request {
	struct perf_event_attr attr;
	struct perf_pmu *pmu;
	pid_t pid;
	int cpu;
	int group_fd;
	bool in_cgroup;
	u64 typed_bits[WHO_INFO_CONFIGS];
	bool typed_context;
	bool kernel_dropped;
};

/* Where it has the choice, perf keeps what comes earlier here. */
enum who_change_kind {
	WHO_CHANGE__NONE,
	WHO_CHANGE__TERM,
	WHO_CHANGE__RAW_BITS,	/* of a config word, which are in no term */
	WHO_CHANGE__BP_TYPE,
	WHO_CHANGE__BP_ADDRESS,
	WHO_CHANGE__BP_LENGTH,
	WHO_CHANGE__GUEST,	/* perf kvm's choice of host or guest */
	WHO_CHANGE__PRECISE,
	WHO_CHANGE__CONTEXT,	/* the G, H and I modifiers */
	WHO_CHANGE__FREQUENCY,
	WHO_CHANGE__BRANCHES,
	WHO_CHANGE__CALL_GRAPH,
	WHO_CHANGE__FEATURE,
	WHO_CHANGE__GROUP,

	/* These do not only ask for less, and so can also bring on a refusal. */
	WHO_CHANGE__PERIOD,
	WHO_CHANGE__LEVELS,	/* the u, k and h modifiers */
	WHO_CHANGE__SCOPE,	/* CPU-wide in place of a task, or the other way round */
	WHO_CHANGE__MODE,	/* counting in place of sampling, likewise */
};

/**
 * struct who_change - one way in which a request can be changed
 * @kind: which
 * @applied: it is part of the change that is being tried, or that the kernel accepts
 * @value: the new term, length, level, frequency, period or branch filter
 * @term: the name of a term
 * @word: the config word of @bits, or the index of a feature
 * @bits: of the term, or the raw ones
 */
struct who_change {
	enum who_change_kind kind;
	bool applied;
	u64 value;
	const char *term;
	int word;
	u64 bits;
};

/* What the kernel denies even to a harmless event. Later ones take more privilege. */
enum who_need {
	WHO_NEED__KERNEL	= 1 << 0,
	WHO_NEED__PHYS_ADDR	= 1 << 1,
	WHO_NEED__CPU		= 1 << 2,
	WHO_NEED__DRIVER	= 1 << 3,	/* or only to this one */
	WHO_NEED__NAMESPACES	= 1 << 4,
	WHO_NEED__PROCESS	= 1 << 5,
	WHO_NEED__ANY_EVENT	= 1 << 6,
};

enum who_outcome {
	WHO_OUTCOME__UNKNOWN,		/* no change that was tried helps */
	WHO_OUTCOME__ACCEPTED,		/* with the changes that are applied, but for the needs */
	WHO_OUTCOME__FORBIDDEN,		/* without what it needs, nothing more can be learnt */
	WHO_OUTCOME__NO_PMU,
	WHO_OUTCOME__NO_EVENT,
	WHO_OUTCOME__NO_TASK,
	WHO_OUTCOME__NO_CPU,
};

/**
 * struct who_verdict - what trial opens have shown about a request
 * @outcome: in short
 * @needs: bits of enum who_need
 * @denial: the errno of the last of those that was found
 * @locked_down: the kernel denies the registers at an interrupt to everybody
 * @changes: those that could be made
 * @nr_changes: how many
 * @trials: how many events have been opened, or refused
 */
struct who_verdict {
	enum who_outcome outcome;
	unsigned int needs;
	int denial;
	bool locked_down;
	struct who_change changes[WHO_MAX_CHANGES];
	int nr_changes;
	int trials;
};

#define who_verdict__for_each(verdict, change) \
	for (change = (verdict)->changes; change < (verdict)->changes + (verdict)->nr_changes; \
	     change++)

/**
 * struct who_quirks - what trial opens cannot show about a PMU
 * @ignores: whether the kernel would take the request, and then not do what it asks
 * @complete: set what perf sets by itself when the kernel wants it
 * @needs_kernel: whether the request cannot leave out the kernel
 * @candidate: a value to try for a term or a period, or 0
 * @wording: why a change is needed, or with a NULL one why none helps; or NULL
 */
struct who_quirks {
	bool (*ignores)(const struct who_request *request);
	void (*complete)(struct who_request *request);
	bool (*needs_kernel)(const struct who_request *request);
	u64 (*candidate)(const struct who_request *request, const struct who_change *change);
	const char *(*wording)(const struct who_request *request, const struct who_change *change);
};

/* NULL for most PMUs. */
const struct who_quirks *arch_who__quirks(const struct perf_pmu *pmu);

static inline __u64 *who_attr__config(struct perf_event_attr *attr, int word)
{
	__u64 *const words[] = {
		&attr->config, &attr->config1, &attr->config2, &attr->config3, &attr->config4,
	};

	return words[word];
}

/* In changes.c */
void who_request__list_changes(const struct who_request *request, struct who_verdict *verdict);
struct who_request who_request__changed(const struct who_request *request,
					const struct who_verdict *verdict);
u64 who_pmu__format_bits(struct perf_pmu *pmu, int word);

/* In trials.c */
int who_request__try(const struct who_request *request);
void who_request__judge(const struct who_request *request, struct who_verdict *verdict);
bool who_request__confirm(const struct who_request *request, struct who_verdict *verdict);
struct who_request who_request__of(struct evsel *evsel);

/* In mending.c */
void who_verdict__describe(const struct who_verdict *verdict, const struct who_request *request,
			   int err, struct strbuf *sb);
bool who_verdict__mend(const struct who_verdict *verdict, const struct who_request *request,
		       struct evsel *evsel, struct who_command *command);

/* In permission.c */
void who_verdict__describe_needs(const struct who_verdict *verdict,
				 const struct who_request *request, struct strbuf *sb);
bool who_verdict__root_would_do(const struct who_verdict *verdict);
bool who__in_virtual_machine(void);

#endif /* __PERF_WHO_REQUEST_H */
