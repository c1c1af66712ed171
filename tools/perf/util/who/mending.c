// SPDX-License-Identifier: GPL-2.0
/* Put the changes that the kernel accepts into words, and into the user's command. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hw_breakpoint.h>

#include "command.h"
#include "evlist.h"
#include "evsel.h"
#include "optional.h"
#include "pmu.h"
#include "request.h"
#include "strbuf.h"
#include "text.h"

#define SAY(sb, ...) \
	do { \
		strbuf_addstr(sb, (sb)->len ? "\n" : ""); \
		who_text__add_sentence(sb, __VA_ARGS__); \
	} while (0)

static const char *const config_words[WHO_INFO_CONFIGS] = {
	"config", "config1", "config2", "config3", "config4",
};

static const char *pmu_name(const struct who_request *request)
{
	return request->pmu ? request->pmu->name : "its PMU";
}

static void describe_feature(const struct who_verdict *verdict, const struct who_feature *feature,
			     struct strbuf *sb)
{
	if (verdict->locked_down && feature->sample_type == PERF_SAMPLE_REGS_INTR)
		SAY(sb, "The kernel is locked down, and shows its registers to nobody. Drop -I.");
	else if (feature->modifiers)
		SAY(sb, "It cannot have %s here. Drop the %s modifier.", feature->title,
		    feature->modifiers);
	else if (feature->opposite)
		SAY(sb, "It cannot have %s. Add --%s.", feature->title, feature->opposite);
	else
		SAY(sb, "It cannot have %s. Drop %s%s.", feature->title,
		    feature->option ? "--" : "", feature->option ?: feature->term);
}

static void describe_rate(const struct who_request *request, const struct who_change *change,
			  struct strbuf *sb)
{
	if (change->kind == WHO_CHANGE__FREQUENCY)
		SAY(sb,
		    "The frequency is above kernel.perf_event_max_sample_rate. Use -F %" PRIu64 ".",
		    change->value);
	else if (request->attr.freq)
		SAY(sb, "It needs a period, and not a frequency. Use -c %" PRIu64 ".",
		    change->value);
	else
		SAY(sb, "It cannot have a period of %" PRIu64 ". Use -c %" PRIu64 ".",
		    (u64)request->attr.sample_period, change->value);
}

static void describe_change(const struct who_verdict *verdict, const struct who_request *request,
			    const struct who_change *change, struct strbuf *sb)
{
	const struct perf_event_attr *attr = &request->attr;
	const char *pmu = pmu_name(request);

	switch (change->kind) {
	case WHO_CHANGE__TERM:
		SAY(sb, "%s does not take this value of %s. Drop that term.", pmu, change->term);
		break;
	case WHO_CHANGE__RAW_BITS:
		SAY(sb, "%s does not take the bits %#" PRIx64 " of %s. Clear them.", pmu,
		    change->bits, config_words[change->word]);
		break;
	case WHO_CHANGE__BP_TYPE:
		SAY(sb, "This CPU cannot watch for that kind of access alone. Use :rw.");
		break;
	case WHO_CHANGE__BP_ADDRESS:
		SAY(sb, "The address of an instruction must be a multiple of 4.");
		break;
	case WHO_CHANGE__BP_LENGTH:
		SAY(sb, "This CPU cannot watch %" PRIu64 " bytes %s. Use a length of %" PRIu64 ".",
		    (u64)attr->bp_len, attr->bp_len && attr->bp_addr % attr->bp_len ?
		    "at an address that is not aligned to that" : "there", change->value);
		break;
	case WHO_CHANGE__PRECISE:
		if (change->value)
			SAY(sb, "It cannot have precise level %d. Use the modifier %.*s.",
			    attr->precise_ip, (int)change->value, "ppp");
		else
			SAY(sb, "It cannot be precise here. Drop the p modifier.");
		break;
	case WHO_CHANGE__GUEST:
		SAY(sb, "%s cannot tell host from guest.", pmu);
		break;
	case WHO_CHANGE__CONTEXT:
		SAY(sb, "%s cannot leave out that host, guest or idle time. %s", pmu,
		    "Drop the G, H and I modifiers.");
		break;
	case WHO_CHANGE__FREQUENCY:
	case WHO_CHANGE__PERIOD:
		describe_rate(request, change, sb);
		break;
	case WHO_CHANGE__BRANCHES:
		if (change->value)
			SAY(sb, "It cannot have that branch filter. Use -j any.");
		else if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			SAY(sb, "Branch records give it no call stack. Use --call-graph fp.");
		else
			SAY(sb, "It cannot have a branch stack. Drop -b and -j.");
		break;
	case WHO_CHANGE__CALL_GRAPH:
		SAY(sb, "It cannot have that call graph. Drop -g and --call-graph.");
		break;
	case WHO_CHANGE__FEATURE:
		describe_feature(verdict, &who_features[change->word], sb);
		break;
	case WHO_CHANGE__GROUP:
		SAY(sb, "It is supported, but does not fit into its group. Drop the braces.");
		break;
	case WHO_CHANGE__LEVELS:
		SAY(sb, "%s cannot leave out user or kernel time. %s", pmu,
		    "Drop the u, k and h modifiers, --all-user and --all-kernel.");
		break;
	case WHO_CHANGE__SCOPE:
		SAY(sb, request->pid == -1 ? "%s can only follow a task. Drop -a and -C." :
		    "%s cannot follow a task or cgroup here. Measure all tasks with -a.", pmu);
		break;
	case WHO_CHANGE__MODE:
		SAY(sb, attr->sample_period ?
		    "It counts, but cannot sample. Use perf stat, or put it into a group with :S." :
		    "It only samples, and cannot count. Use perf record.");
		break;
	case WHO_CHANGE__NONE:
	default:
		break;
	}
}

/* A line or two for each cause, without a final newline. @err is the errno of the request. */
void who_verdict__describe(const struct who_verdict *verdict, const struct who_request *request,
			   int err, struct strbuf *sb)
{
	const struct who_quirks *quirks = arch_who__quirks(request->pmu);
	const struct who_change *change;
	const char *wording;

	switch (verdict->outcome) {
	case WHO_OUTCOME__NO_PMU:
		SAY(sb, "This machine has no CPU PMU that the kernel can use.%s",
		    who__in_virtual_machine() ?
		    " It is a virtual machine, whose hypervisor would have to provide one." : "");
		return;
	case WHO_OUTCOME__NO_EVENT:
		SAY(sb, "The %s PMU works, but has no such event%s.", pmu_name(request),
		    request->pmu && request->pmu->is_core ? " on this CPU" : "");
		return;
	case WHO_OUTCOME__NO_TASK:
		SAY(sb, "The task %d does not exist, or has exited.", request->pid);
		return;
	case WHO_OUTCOME__NO_CPU:
		SAY(sb, "CPU %d is offline.", request->cpu);
		return;
	case WHO_OUTCOME__UNKNOWN:
		wording = quirks ? quirks->wording(request, /*change=*/NULL) : NULL;
		if (wording)
			SAY(sb, "%s", wording);
		else
			SAY(sb, "The kernel refuses it (%s), and no single change helps.",
			    strerror(err));
		break;
	case WHO_OUTCOME__ACCEPTED:
	case WHO_OUTCOME__FORBIDDEN:
	default:
		break;
	}

	who_verdict__for_each(verdict, change) {
		wording = quirks && change->applied ? quirks->wording(request, change) : NULL;
		if (wording)
			SAY(sb, "%s", wording);
		else if (change->applied)
			describe_change(verdict, request, change, sb);
	}
	if (verdict->needs) {
		strbuf_addstr(sb, sb->len ? "\n" : "");
		who_verdict__describe_needs(verdict, request, sb);
	}
}

static void mend_breakpoint(const struct perf_event_attr *attr, const struct evsel *evsel,
			    struct who_command *command)
{
	char name[64];

	snprintf(name, sizeof(name), "mem:%#" PRIx64 "/%" PRIu64 ":%s%s%s", (u64)attr->bp_addr,
		 (u64)attr->bp_len, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
		 attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
		 attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	if (who_command__has_term(command, evsel, /*name=*/NULL))
		who_command__spoil(command);
	who_command__rename(command, evsel, name);
}

/* The term must have been typed. A value of 0 removes it. */
static void mend_term(struct who_command *command, const struct evsel *evsel, const char *term,
		      u64 value)
{
	char text[24];

	snprintf(text, sizeof(text), strncmp(term, "config", 6) ? "%" PRIu64 : "%#" PRIx64, value);
	if (!who_command__has_term(command, evsel, term))
		who_command__spoil(command);
	who_command__set_term(command, evsel, term, value ? text : NULL);
}

/* Returns whether either option was there. */
static bool drop_both(struct who_command *command, const char *first, const char *second)
{
	const bool had_first = who_command__drop_option(command, first);

	return who_command__drop_option(command, second) || had_first;
}

static void mend_branches(const struct who_request *request, const struct who_change *change,
			  const struct evsel *evsel, struct who_command *command)
{
	const u64 type = request->attr.branch_sample_type;
	char filter[16];

	snprintf(filter, sizeof(filter), "any%s%s", type & PERF_SAMPLE_BRANCH_USER ? ",u" : "",
		 type & PERF_SAMPLE_BRANCH_KERNEL ? ",k" : "");
	if (who_command__has_term(command, evsel, "branch_type")) {
		who_command__set_term(command, evsel, "branch_type", change->value ? "any" : NULL);
	} else if (who_command__has_term(command, evsel, "call-graph")) {
		who_command__set_term(command, evsel, "call-graph", "fp");
	} else if (type & PERF_SAMPLE_BRANCH_CALL_STACK &&
		   who_command__drop_option(command, "call-graph")) {
		who_command__add_option(command, "call-graph", "fp");
	} else if (drop_both(command, "branch-any", "branch-filter")) {
		if (change->value)
			who_command__add_option(command, "branch-filter", filter);
	} else {
		who_command__spoil(command);
	}
}

static void mend_feature(const struct who_feature *feature, const struct evsel *evsel,
			 struct who_command *command)
{
	if (feature->modifiers)
		who_command__drop_modifiers(command, evsel, feature->modifiers);
	else if (feature->term)
		who_command__set_term(command, evsel, feature->term, NULL);
	else if (feature->opposite)
		who_command__add_option(command, feature->opposite, NULL);
	else if (!who_command__drop_option(command, feature->option))
		who_command__spoil(command);
}

static void mend_group(struct evsel *evsel, struct who_command *command)
{
	struct evsel *member, *leader = evsel__leader(evsel);

	for_each_group_evsel(member, leader) {
		who_command__ungroup(command, member);
		if (member->sample_read)
			who_command__spoil(command);
	}
}

static void mend(const struct who_request *request, struct who_request *changed,
		 const struct who_change *change, struct evsel *evsel, struct who_command *command)
{
	switch (change->kind) {
	case WHO_CHANGE__TERM:
		mend_term(command, evsel, change->term, change->value);
		break;
	case WHO_CHANGE__RAW_BITS:
		mend_term(command, evsel, config_words[change->word],
			  *who_attr__config(&changed->attr, change->word));
		break;
	case WHO_CHANGE__BP_TYPE ... WHO_CHANGE__BP_LENGTH:
		mend_breakpoint(&changed->attr, evsel, command);
		break;
	case WHO_CHANGE__PRECISE:
		who_command__drop_modifiers(command, evsel, "pP");
		who_command__add_modifiers(command, evsel, &"ppp"[3 - change->value]);
		break;
	case WHO_CHANGE__CONTEXT:
		who_command__drop_modifiers(command, evsel, "GHI");
		break;
	case WHO_CHANGE__FREQUENCY:
	case WHO_CHANGE__PERIOD:
		who_command__set_rate(command, evsel, change->kind == WHO_CHANGE__FREQUENCY,
				      change->value);
		break;
	case WHO_CHANGE__BRANCHES:
		mend_branches(request, change, evsel, command);
		break;
	case WHO_CHANGE__CALL_GRAPH:
		if (!drop_both(command, "g", "call-graph"))
			mend_term(command, evsel, "call-graph", 0);
		break;
	case WHO_CHANGE__FEATURE:
		mend_feature(&who_features[change->word], evsel, command);
		break;
	case WHO_CHANGE__GROUP:
		mend_group(evsel, command);
		break;
	case WHO_CHANGE__LEVELS:
		who_command__drop_modifiers(command, evsel, "ukh");
		who_command__drop_option(command, "all-user");
		who_command__drop_option(command, "all-kernel");
		break;
	/* These would measure something else, or need another builtin. */
	case WHO_CHANGE__SCOPE:
	case WHO_CHANGE__MODE:
	case WHO_CHANGE__GUEST:
	case WHO_CHANGE__NONE:
	default:
		who_command__spoil(command);
	}
}

/* Edit @command, so that @evsel opens. Returns whether there is anything to do to it. */
bool who_verdict__mend(const struct who_verdict *verdict, const struct who_request *request,
		       struct evsel *evsel, struct who_command *command)
{
	struct who_request changed = who_request__changed(request, verdict);
	const struct who_change *change;
	bool any = verdict->needs && verdict->outcome != WHO_OUTCOME__UNKNOWN;

	if (any && who_verdict__root_would_do(verdict))
		who_command__as_root(command);
	else if (any)
		who_command__spoil(command);

	who_verdict__for_each(verdict, change) {
		if (change->applied)
			mend(request, &changed, change, evsel, command);
		any |= change->applied;
	}
	return any;
}
