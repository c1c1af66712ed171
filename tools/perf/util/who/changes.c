// SPDX-License-Identifier: GPL-2.0
/* The ways in which a refused request can be changed. Nothing here knows any driver. */
#include <string.h>
#include <api/fs/fs.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "optional.h"
#include "pmu.h"
#include "request.h"

/* Large enough for any hardware, and small enough for any. */
#define PLAIN_PERIOD	0x10000

#define DEFINE_CLEAR(name, field) \
	static bool name(struct perf_event_attr *attr) \
	{ \
		const bool was_set = (field); \
		\
		(field) = 0; \
		return was_set; \
	}

DEFINE_CLEAR(clear_sample_regs_intr, attr->sample_regs_intr)
DEFINE_CLEAR(clear_aux_sample_size, attr->aux_sample_size)
DEFINE_CLEAR(clear_aux_output, attr->aux_output)
DEFINE_CLEAR(clear_aux_action, attr->aux_action)
DEFINE_CLEAR(clear_cgroup, attr->cgroup)
DEFINE_CLEAR(clear_use_clockid, attr->use_clockid)
DEFINE_CLEAR(clear_write_backward, attr->write_backward)
DEFINE_CLEAR(clear_pinned, attr->pinned)
DEFINE_CLEAR(clear_exclusive, attr->exclusive)
DEFINE_CLEAR(clear_inherit, attr->inherit)

/* With a stack, they are part of a call graph. */
static bool clear_user_regs(struct perf_event_attr *attr)
{
	if (!attr->sample_regs_user || attr->sample_type & PERF_SAMPLE_STACK_USER)
		return false;
	attr->sample_type &= ~PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = 0;
	return true;
}

const struct who_feature who_features[] = {
	{ "data addresses", PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC, .option = "data" },
	{ "weights", PERF_SAMPLE_WEIGHT_TYPE, .option = "weight" },
	{ "physical addresses", PERF_SAMPLE_PHYS_ADDR, .option = "phys-data" },
	{ "data page sizes", PERF_SAMPLE_DATA_PAGE_SIZE, .option = "data-page-size" },
	{ "code page sizes", PERF_SAMPLE_CODE_PAGE_SIZE, .option = "code-page-size" },
	{ "transaction flags", PERF_SAMPLE_TRANSACTION, .option = "transaction" },
	{ "raw samples", PERF_SAMPLE_RAW, .option = "raw-samples" },
	{ "these registers", PERF_SAMPLE_REGS_INTR, clear_sample_regs_intr, .option = "intr-regs" },
	{ "these user registers", 0, clear_user_regs, .option = "user-regs" },
	{ "AUX samples", PERF_SAMPLE_AUX, clear_aux_sample_size, .option = "aux-sample" },
	{ "output to an AUX buffer", 0, clear_aux_output, .term = "aux-output" },
	{ "an AUX action", 0, clear_aux_action, .term = "aux-action" },
	{ "cgroup samples", PERF_SAMPLE_CGROUP, clear_cgroup, .option = "all-cgroups" },
	{ "this clock", 0, clear_use_clockid, .option = "clockid" },
	{ "a buffer that is overwritten", 0, clear_write_backward, .option = "overwrite" },
	{ "counts in its samples", PERF_SAMPLE_READ, .modifiers = "S" },
	{ "pinning", 0, clear_pinned, .modifiers = "D" },
	{ "the PMU to itself", 0, clear_exclusive, .modifiers = "e" },
	{ "inheritance by child tasks", 0, clear_inherit, .opposite = "no-inherit" },
};

static bool drop_feature(struct perf_event_attr *attr, const struct who_feature *feature)
{
	const bool had_fields = attr->sample_type & feature->sample_type;

	attr->sample_type &= ~feature->sample_type;
	return (feature->clear && feature->clear(attr)) || had_fields;
}

static void add(struct who_verdict *verdict, bool can_be_made, struct who_change change)
{
	if (can_be_made && verdict->nr_changes < WHO_MAX_CHANGES)
		verdict->changes[verdict->nr_changes++] = change;
}

#define ADD(verdict, can_be_made, ...) \
	add(verdict, can_be_made, (struct who_change){ .kind = __VA_ARGS__ })

static u64 to_mask(const unsigned long *bits)
{
	u64 mask = 0;

	for (int bit = 0; bit < PERF_PMU_FORMAT_BITS; bit++)
		mask |= test_bit(bit, bits) ? BIT_ULL(bit) : 0;
	return mask;
}

struct format_search {
	const struct who_request *request;
	struct who_verdict *verdict;
	u64 bits[WHO_INFO_CONFIGS];
};

/* Without its code it would be another event. A config word stands for itself. */
static bool is_optional_term(const char *name)
{
	return strcmp(name, "event") && strcmp(name, "umask");
}

static int visit_format(void *data, const char *name, int word, const unsigned long *bits)
{
	struct format_search *search = data;
	struct perf_event_attr attr;
	u64 mask;

	if (!bits || word >= WHO_INFO_CONFIGS || !strncmp(name, "config", 6))
		return 0;
	mask = to_mask(bits);
	search->bits[word] |= mask;
	if (!search->request)
		return 0;

	attr = search->request->attr;
	ADD(search->verdict, is_optional_term(name) &&
	    *who_attr__config(&attr, word) & mask & search->request->typed_bits[word],
	    WHO_CHANGE__TERM, .term = name, .word = word, .bits = mask);
	return 0;
}

/* The bits of a config word that sysfs has a term for. */
u64 who_pmu__format_bits(struct perf_pmu *pmu, int word)
{
	struct format_search search = {};

	perf_pmu__for_each_format(pmu, &search, visit_format);
	return search.bits[word];
}

static void list_terms(const struct who_request *request, struct who_verdict *verdict)
{
	struct format_search search = { .request = request, .verdict = verdict };
	struct perf_event_attr attr = request->attr;
	u64 any = 0;

	if (request->pmu)
		perf_pmu__for_each_format(request->pmu, &search, visit_format);
	for (int word = 0; word < WHO_INFO_CONFIGS; word++)
		any |= search.bits[word];

	/* A PMU that has no terms may use every bit. */
	for (int word = 0; any && word < WHO_INFO_CONFIGS; word++) {
		const u64 raw = *who_attr__config(&attr, word) & request->typed_bits[word] &
				~search.bits[word];

		ADD(verdict, raw, WHO_CHANGE__RAW_BITS, .word = word, .bits = raw);
	}
}

static void list_breakpoint(const struct perf_event_attr *attr, struct who_verdict *verdict)
{
	const bool on_code = attr->bp_type == HW_BREAKPOINT_X;
	const u64 length = on_code ? sizeof(long) : HW_BREAKPOINT_LEN_1;

	ADD(verdict, !on_code && attr->bp_type != HW_BREAKPOINT_RW, WHO_CHANGE__BP_TYPE);
	ADD(verdict, on_code && attr->bp_addr % 4, WHO_CHANGE__BP_ADDRESS);
	ADD(verdict, attr->bp_len != length, WHO_CHANGE__BP_LENGTH, .value = length);
}

/* Fill in the changes that would make a difference to @request, with none of them applied. */
void who_request__list_changes(const struct who_request *request, struct who_verdict *verdict)
{
	const struct perf_event_attr *attr = &request->attr;
	const bool excludes = attr->exclude_host || attr->exclude_guest || attr->exclude_idle;
	int max_rate = 0;

	verdict->nr_changes = 0;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		list_breakpoint(attr, verdict);
	else
		list_terms(request, verdict);

	ADD(verdict, excludes && !request->typed_context, WHO_CHANGE__GUEST);
	ADD(verdict, attr->precise_ip, WHO_CHANGE__PRECISE);
	ADD(verdict, excludes && request->typed_context, WHO_CHANGE__CONTEXT);
	if (attr->freq && !sysctl__read_int("kernel/perf_event_max_sample_rate", &max_rate))
		ADD(verdict, attr->sample_freq > (u64)max_rate, WHO_CHANGE__FREQUENCY,
		    .value = max_rate);
	ADD(verdict, attr->sample_type & PERF_SAMPLE_BRANCH_STACK, WHO_CHANGE__BRANCHES);
	ADD(verdict, attr->sample_type & PERF_SAMPLE_CALLCHAIN, WHO_CHANGE__CALL_GRAPH);
	for (size_t i = 0; i < ARRAY_SIZE(who_features); i++) {
		struct perf_event_attr without = *attr;

		ADD(verdict, drop_feature(&without, &who_features[i]), WHO_CHANGE__FEATURE,
		    .word = i);
	}
	ADD(verdict, request->group_fd >= 0, WHO_CHANGE__GROUP);

	ADD(verdict, attr->sample_period, WHO_CHANGE__PERIOD, .value = PLAIN_PERIOD);
	ADD(verdict, !request->kernel_dropped &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv), WHO_CHANGE__LEVELS);
	ADD(verdict, true, WHO_CHANGE__SCOPE);
	ADD(verdict, true, WHO_CHANGE__MODE);
}

static void change_scope(struct who_request *request)
{
	const struct perf_cpu_map *cpus = request->pmu ? request->pmu->cpus : NULL;

	if (request->pid == -1) {
		request->pid = 0;
	} else {
		request->pid = -1;
		if (request->cpu < 0)
			request->cpu = max_t(int, perf_cpu_map__min(cpus).cpu, 0);
	}
	request->in_cgroup = false;
	request->attr.inherit = 0;
}

static void change_mode(struct perf_event_attr *attr)
{
	attr->freq = 0;
	attr->sample_period = attr->sample_period ? 0 : PLAIN_PERIOD;
	if (attr->sample_period)
		return;
	attr->sample_type = 0;
	attr->branch_sample_type = 0;
	attr->sample_regs_intr = 0;
	attr->sample_regs_user = 0;
}

static void set_bits(__u64 *word, u64 bits, u64 value)
{
	*word &= ~bits;
	for (int bit = 0; bit < 64; bit++) {
		if (!(bits >> bit & 1))
			continue;
		*word |= (value & 1) << bit;
		value >>= 1;
	}
}

static void apply(struct who_request *request, const struct who_change *change)
{
	struct perf_event_attr *attr = &request->attr;

	switch (change->kind) {
	case WHO_CHANGE__TERM:
	case WHO_CHANGE__RAW_BITS:
		set_bits(who_attr__config(attr, change->word), change->bits, change->value);
		break;
	case WHO_CHANGE__BP_TYPE:
		attr->bp_type = HW_BREAKPOINT_RW;
		break;
	case WHO_CHANGE__BP_ADDRESS:
		attr->bp_addr &= ~3ULL;
		break;
	case WHO_CHANGE__BP_LENGTH:
		attr->bp_len = change->value;
		break;
	case WHO_CHANGE__PRECISE:
		attr->precise_ip = change->value;
		break;
	case WHO_CHANGE__GUEST:
	case WHO_CHANGE__CONTEXT:
		attr->exclude_host = 0;
		attr->exclude_guest = 0;
		attr->exclude_idle = 0;
		break;
	case WHO_CHANGE__FREQUENCY:
	case WHO_CHANGE__PERIOD:
		attr->freq = change->kind == WHO_CHANGE__FREQUENCY;
		attr->sample_period = change->value;
		break;
	case WHO_CHANGE__BRANCHES:
		attr->branch_sample_type = change->value;
		if (!change->value)
			attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
		break;
	case WHO_CHANGE__CALL_GRAPH:
		if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
			attr->sample_type &= ~(PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_USER);
			attr->sample_regs_user = 0;
		}
		attr->sample_type &= ~PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = 0;
		break;
	case WHO_CHANGE__FEATURE:
		drop_feature(attr, &who_features[change->word]);
		break;
	case WHO_CHANGE__GROUP:
		request->group_fd = -1;
		break;
	case WHO_CHANGE__LEVELS:
		attr->exclude_user = 0;
		attr->exclude_kernel = 0;
		attr->exclude_hv = 0;
		break;
	case WHO_CHANGE__SCOPE:
		change_scope(request);
		break;
	case WHO_CHANGE__MODE:
		change_mode(attr);
		break;
	case WHO_CHANGE__NONE:
	default:
		break;
	}
}

/* @request, with the changes that are applied. */
struct who_request who_request__changed(const struct who_request *request,
					const struct who_verdict *verdict)
{
	struct who_request changed = *request;
	const struct who_change *change;

	who_verdict__for_each(verdict, change) {
		if (change->applied)
			apply(&changed, change);
	}
	return changed;
}
