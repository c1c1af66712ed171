// SPDX-License-Identifier: GPL-2.0
/*
 * Why the kernel refuses an IBS event, and what to ask for instead. The rules
 * follow perf_ibs_init() and perf_event_open(). Nothing here looks at the system.
 */
#include "amd-ibs-rules.h"

#include <inttypes.h>
#include <asm/perf_regs.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/strbuf.h"

#define MAX_CNT			GENMASK_ULL(15, 0)
#define OP_MAX_CNT_EXT		GENMASK_ULL(26, 20)
#define OP_L3MISSONLY		BIT_ULL(16)
#define OP_CNT_CTL		BIT_ULL(19)
#define FETCH_RAND_EN		BIT_ULL(57)
#define FETCH_L3MISSONLY	BIT_ULL(59)

#define CONFIG1_LDLAT		GENMASK_ULL(11, 0)
#define CONFIG1_FETCHLAT	GENMASK_ULL(10, 0)
#define CONFIG1_STRMST		BIT_ULL(12)

#define MIN_LATENCY		128
#define MAX_LDLAT		2048
#define MAX_FETCHLAT		1920

#define RAW_CYCLES		0x76
#define RAW_MICRO_OPS		0xc1

#define DEFAULT_FREQ		1000

/* A rule's test, and the change to the request that satisfies it. */
#define BROKEN(name)	static bool name(const struct ibs_request *r, \
					 const struct ibs_caps *caps __maybe_unused)
#define FIX(name)	static void fix_##name(struct ibs_request *r, \
					       const struct ibs_caps *caps __maybe_unused)

bool ibs_rules__can_forward(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_RAW &&
	       (attr->config == RAW_CYCLES || attr->config == RAW_MICRO_OPS);
}

/* Forwarding replaces the config. */
static u64 own_config(const struct ibs_request *r)
{
	return r->unit == IBS_UNIT__PRECISE ? 0 : r->attr.config;
}

static u64 count_bits(const struct ibs_request *r, const struct ibs_caps *caps)
{
	return MAX_CNT | (r->unit != IBS_UNIT__FETCH && caps->long_count ? OP_MAX_CNT_EXT : 0);
}

static u64 raw_period(const struct ibs_request *r, const struct ibs_caps *caps)
{
	const u64 count = own_config(r) & count_bits(r, caps);

	return (count & MAX_CNT) << 4 | (count & OP_MAX_CNT_EXT);
}

static u64 min_period(const struct ibs_request *r)
{
	return r->unit == IBS_UNIT__FETCH ? 0x10 : 0x90;
}

static u64 l3missonly_bit(const struct ibs_request *r)
{
	return r->unit == IBS_UNIT__FETCH ? FETCH_L3MISSONLY : OP_L3MISSONLY;
}

static u64 known_config_bits(const struct ibs_request *r, const struct ibs_caps *caps)
{
	const u64 bits = count_bits(r, caps) | l3missonly_bit(r);

	if (r->unit == IBS_UNIT__FETCH)
		return bits | FETCH_RAND_EN;
	return bits | (caps->cnt_ctl ? OP_CNT_CTL : 0);
}

static u64 latency_bits(const struct ibs_request *r, const struct ibs_caps *caps)
{
	if (r->unit == IBS_UNIT__FETCH)
		return caps->fetchlat ? CONFIG1_FETCHLAT : 0;
	return caps->ldlat ? CONFIG1_LDLAT : 0;
}

static u64 known_config1_bits(const struct ibs_request *r, const struct ibs_caps *caps)
{
	return latency_bits(r, caps) |
	       (r->unit != IBS_UNIT__FETCH && caps->strmst ? CONFIG1_STRMST : 0);
}

static u64 allowed_latency(const struct ibs_request *r, u64 latency)
{
	const u64 most = r->unit == IBS_UNIT__FETCH ? MAX_FETCHLAT : MAX_LDLAT;

	return latency < MIN_LATENCY ? MIN_LATENCY : min(latency, most);
}

static bool excludes_a_level(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
}

static bool forbidden_from(const struct ibs_request *r, const struct ibs_caps *caps, int paranoid)
{
	return !r->privileged && !caps->all_forbidden && caps->paranoid >= paranoid;
}

static bool sees_kernel(const struct perf_event_attr *attr)
{
	return !attr->exclude_kernel ||
	       (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel);
}

BROKEN(too_precise)
{
	return r->unit == IBS_UNIT__PRECISE && r->attr.precise_ip > 2;
}

FIX(too_precise)
{
	r->attr.precise_ip = 2;
}

BROKEN(not_forwarded)
{
	return r->unit == IBS_UNIT__PRECISE && !ibs_rules__can_forward(&r->attr);
}

FIX(not_forwarded)
{
	r->attr.type = PERF_TYPE_HARDWARE;
	r->attr.config = PERF_COUNT_HW_CPU_CYCLES;
}

BROKEN(excludes_context)
{
	return r->attr.exclude_host || r->attr.exclude_guest || r->attr.exclude_idle;
}

FIX(excludes_context)
{
	r->attr.exclude_host = 0;
	r->attr.exclude_guest = 0;
	r->attr.exclude_idle = 0;
}

BROKEN(swfilt_off)
{
	return excludes_a_level(&r->attr) && caps->swfilt && !caps->hw_filter &&
	       !(r->attr.config2 & IBS_CONFIG2_SWFILT);
}

FIX(swfilt_off)
{
	r->attr.config2 |= IBS_CONFIG2_SWFILT;
}

BROKEN(no_swfilt)
{
	return excludes_a_level(&r->attr) && !caps->swfilt;
}

FIX(no_swfilt)
{
	r->attr.exclude_user = 0;
	r->attr.exclude_kernel = 0;
	r->attr.exclude_hv = 0;
}

BROKEN(no_l3missonly)
{
	return own_config(r) & l3missonly_bit(r) && !caps->l3missonly;
}

FIX(no_l3missonly)
{
	r->attr.config &= ~l3missonly_bit(r);
}

BROKEN(bad_config)
{
	return own_config(r) & ~known_config_bits(r, caps);
}

FIX(bad_config)
{
	r->attr.config &= known_config_bits(r, caps);
}

BROKEN(bad_filter)
{
	return r->attr.config1 & ~known_config1_bits(r, caps) ||
	       r->attr.config2 & ~IBS_CONFIG2_SWFILT;
}

FIX(bad_filter)
{
	r->attr.config1 &= known_config1_bits(r, caps);
	r->attr.config2 &= IBS_CONFIG2_SWFILT;
}

BROKEN(bad_latency)
{
	const u64 latency = r->attr.config1 & latency_bits(r, caps);

	return latency && latency != allowed_latency(r, latency);
}

BROKEN(bad_ldlat)
{
	return r->unit != IBS_UNIT__FETCH && bad_latency(r, caps);
}

BROKEN(bad_fetchlat)
{
	return r->unit == IBS_UNIT__FETCH && bad_latency(r, caps);
}

FIX(bad_latency)
{
	const u64 bits = latency_bits(r, caps);

	r->attr.config1 = (r->attr.config1 & ~bits) | allowed_latency(r, r->attr.config1 & bits);
}

BROKEN(two_periods)
{
	return r->attr.sample_period && raw_period(r, caps);
}

FIX(two_periods)
{
	if (r->attr.freq)
		r->attr.sample_period = raw_period(r, caps);
	r->attr.freq = 0;
	r->attr.config &= ~count_bits(r, caps);
}

BROKEN(no_period)
{
	return !r->attr.sample_period && !raw_period(r, caps);
}

BROKEN(freq_too_high)
{
	return r->attr.freq && r->attr.sample_freq > caps->max_freq;
}

FIX(frequency)
{
	r->attr.freq = 1;
	r->attr.sample_freq = min_t(u64, DEFAULT_FREQ, caps->max_freq);
}

BROKEN(short_period)
{
	const u64 period = r->attr.sample_period ?: raw_period(r, caps);

	return caps->min_period && !r->attr.freq && period && period < min_period(r);
}

FIX(short_period)
{
	if (raw_period(r, caps))
		r->attr.config &= ~count_bits(r, caps);
	r->attr.sample_period = min_period(r);
}

BROKEN(branch_stack)
{
	return r->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

BROKEN(branches_elsewhere)
{
	return branch_stack(r, caps) && caps->core_branches;
}

BROKEN(branches_nowhere)
{
	return branch_stack(r, caps) && !caps->core_branches;
}

FIX(branch_stack)
{
	r->attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	r->attr.branch_sample_type = 0;
}

BROKEN(vector_registers)
{
	return (r->attr.sample_regs_intr | r->attr.sample_regs_user) & PERF_REG_EXTENDED_MASK;
}

FIX(vector_registers)
{
	r->attr.sample_regs_intr = 0;
	r->attr.sample_regs_user = 0;
	r->attr.sample_type &= ~(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER);
}

BROKEN(aux_output)
{
	return r->attr.aux_output;
}

FIX(aux_output)
{
	r->attr.aux_output = 0;
}

BROKEN(bad_group)
{
	return r->bad_group;
}

FIX(bad_group)
{
	r->bad_group = false;
}

BROKEN(no_tasks)
{
	return (!r->cpu_wide || r->cgroup) && caps->per_task == IBS_ANSWER__NO;
}

BROKEN(maybe_no_tasks)
{
	return (!r->cpu_wide || r->cgroup) && caps->per_task == IBS_ANSWER__UNKNOWN;
}

FIX(no_tasks)
{
	r->cpu_wide = true;
	r->cgroup = false;
}

BROKEN(all_forbidden)
{
	return !r->privileged && caps->all_forbidden;
}

BROKEN(cpu_forbidden)
{
	return forbidden_from(r, caps, 1) && r->cpu_wide;
}

BROKEN(kernel_forbidden)
{
	return forbidden_from(r, caps, 2) && sees_kernel(&r->attr) && caps->swfilt;
}

BROKEN(kernel_unavoidable)
{
	return forbidden_from(r, caps, 2) && sees_kernel(&r->attr) && !caps->swfilt;
}

BROKEN(phys_forbidden)
{
	return forbidden_from(r, caps, 2) && r->attr.sample_type & PERF_SAMPLE_PHYS_ADDR;
}

FIX(forbidden)
{
	r->privileged = true;
}

enum kernel_response {
	REFUSES,
	IGNORES,
	REFUSES_OR_IGNORES,	/* depending on its version */
};

static const struct ibs_rule {
	bool (*is_broken)(const struct ibs_request *r, const struct ibs_caps *caps);
	void (*fix)(struct ibs_request *r, const struct ibs_caps *caps);
	enum kernel_response response;
	const char *text;
} rules[] = {
	{ too_precise, fix_too_precise, REFUSES,
	  "IBS has precise levels 1 and 2 only. Use 'pp' in place of 'ppp'." },
	{ not_forwarded, fix_not_forwarded, REFUSES,
	  "Only cycles, r076 (cycles) and r0c1 (micro-ops) can be precise.\n"
	  "Use one of those, or drop the 'p' modifier." },
	{ excludes_context, fix_excludes_context, REFUSES,
	  "IBS cannot tell host from guest, or leave out idle time.\n"
	  "Drop the G, H and I modifiers." },
	{ swfilt_off, fix_swfilt_off, REFUSES,
	  "Leaving out user or kernel samples needs the software filter, which\n"
	  "swfilt=0 turns off. Drop that term." },
	{ no_swfilt, fix_no_swfilt, REFUSES,
	  "This kernel cannot filter IBS samples by privilege: that needs swfilt,\n"
	  "from Linux 6.14. Drop the u, k and h modifiers, --all-user and --all-kernel." },
	{ no_l3missonly, fix_no_l3missonly, REFUSES,
	  "The l3missonly bit of the config needs Zen 4 or later. Clear it." },
	{ bad_config, fix_bad_config, REFUSES,
	  "The config has bits that IBS does not have on this CPU. Clear them." },
	{ bad_filter, fix_bad_filter, IGNORES,
	  "config1 or config2 asks for a filter, such as ldlat, that this CPU or\n"
	  "kernel lacks and would ignore. Drop it." },
	{ bad_ldlat, fix_bad_latency, REFUSES,
	  "ldlat (--ldlat) must be from 128 to 2048, or 0 for no filter." },
	{ bad_fetchlat, fix_bad_latency, REFUSES,
	  "fetchlat must be from 128 to 1920, or 0 for no filter." },
	{ two_periods, fix_two_periods, REFUSES,
	  "The period is given twice: in the low bits of the config (MaxCnt), and\n"
	  "by -c, -F or the default frequency. Clear those bits and use -c." },
	{ no_period, fix_frequency, REFUSES,
	  "IBS only samples: it cannot count. Use 'perf record', or count plain\n"
	  "'cycles' with 'perf stat'." },
	{ freq_too_high, fix_frequency, REFUSES,
	  "The frequency is above kernel.perf_event_max_sample_rate. Lower -F." },
	{ short_period, fix_short_period, REFUSES,
	  "The period is too small: ibs_op needs at least 144, and ibs_fetch 16.\n"
	  "Raise -c." },
	{ branches_elsewhere, fix_branch_stack, REFUSES_OR_IGNORES,
	  "IBS has no branch stack; the core PMU has. For -b or -j, use 'cycles'\n"
	  "without 'p' (on Zen 3, cpu/branch-brs/). For call graphs, use -g." },
	{ branches_nowhere, fix_branch_stack, REFUSES_OR_IGNORES,
	  "IBS has no branch stack. The core PMU has one with LBR (Zen 4 and later)\n"
	  "or BRS (some Zen 3), but not here. Drop -b and -j; for call graphs, use -g." },
	{ vector_registers, fix_vector_registers, REFUSES,
	  "IBS cannot sample vector registers. Take them out of -I and --user-regs." },
	{ aux_output, fix_aux_output, REFUSES,
	  "IBS cannot write to an AUX buffer. Drop aux-output." },
	{ bad_group, fix_bad_group, REFUSES,
	  "An IBS event can be grouped with software events only. Drop the braces." },
	{ no_tasks, fix_no_tasks, REFUSES,
	  "This kernel cannot use IBS on one task or cgroup: that came with\n"
	  "Linux 6.2. Sample all tasks with -a." },
	{ maybe_no_tasks, fix_no_tasks, REFUSES,
	  "Before Linux 6.2, IBS needs -a unless the kernel is patched. Without\n"
	  "privilege, perf cannot tell whether this one is." },
	{ all_forbidden, fix_forbidden, REFUSES,
	  "kernel.perf_event_paranoid is above 2, which here forbids all events.\n"
	  "Run as root, or set it to 2." },
	{ cpu_forbidden, fix_forbidden, REFUSES,
	  "Sampling whole CPUs (-a, -C) needs CAP_PERFMON, or\n"
	  "kernel.perf_event_paranoid at 0 or below." },
	{ kernel_forbidden, fix_forbidden, REFUSES,
	  "Sampling the kernel needs CAP_PERFMON, or kernel.perf_event_paranoid at 1\n"
	  "or below." },
	{ kernel_unavoidable, fix_forbidden, REFUSES,
	  "Without swfilt (Linux 6.14), IBS always samples the kernel too. That needs\n"
	  "CAP_PERFMON, or kernel.perf_event_paranoid at 1 or below." },
	{ phys_forbidden, fix_forbidden, REFUSES,
	  "Physical addresses (--phys-data, 'perf c2c') need CAP_PERFMON, or\n"
	  "kernel.perf_event_paranoid at 1 or below." },
};

static bool breaks_rule(const struct ibs_request *request, const struct ibs_caps *caps,
			enum kernel_response except)
{
	for (const struct ibs_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (rule->response != except && rule->is_broken(request, caps))
			return true;
	}
	return false;
}

bool ibs_rules__kernel_refuses(const struct ibs_request *request, const struct ibs_caps *caps)
{
	return !caps->present || breaks_rule(request, caps, /*except=*/IGNORES);
}

/* Whether the event could open, and then not do what was asked. */
bool ibs_rules__kernel_may_ignore(const struct ibs_request *request, const struct ibs_caps *caps)
{
	return caps->present && breaks_rule(request, caps, /*except=*/REFUSES);
}

const char *ibs_rules__why_absent(const struct ibs_caps *caps)
{
	if (caps->in_vm)
		return "This machine has no IBS. It is a virtual machine, and hypervisors\n"
		       "rarely pass IBS on: use the host.";
	return "This machine has no IBS. It is probably turned off in the firmware\n"
	       "settings: look for an IBS option there.";
}

static void add_term(struct strbuf *sb, const char *name, u64 value)
{
	if (value)
		strbuf_addf(sb, "%s%s=%" PRIu64, sb->buf[sb->len - 1] == '/' ? "" : ",", name,
			    value);
}

/* swfilt is left out: perf sets that by itself. */
static void add_event(struct strbuf *sb, const struct ibs_request *r, const struct ibs_caps *caps)
{
	const struct perf_event_attr *attr = &r->attr;
	const bool fetch = r->unit == IBS_UNIT__FETCH;

	if (r->unit == IBS_UNIT__PRECISE) {
		strbuf_addstr(sb, attr->config == RAW_MICRO_OPS ? "r0c1:" : "cycles:");
	} else {
		strbuf_addstr(sb, fetch ? "ibs_fetch/" : "ibs_op/");
		add_term(sb, "cnt_ctl", !fetch && attr->config & OP_CNT_CTL);
		add_term(sb, "rand_en", fetch && attr->config & FETCH_RAND_EN);
		add_term(sb, "l3missonly", !!(attr->config & l3missonly_bit(r)));
		add_term(sb, fetch ? "fetchlat" : "ldlat", attr->config1 & latency_bits(r, caps));
		add_term(sb, "strmst", !fetch && attr->config1 & CONFIG1_STRMST);
		strbuf_addch(sb, '/');
	}
	if (attr->exclude_user != attr->exclude_kernel)
		strbuf_addch(sb, attr->exclude_user ? 'k' : 'u');
	if (r->unit == IBS_UNIT__PRECISE)
		strbuf_addstr(sb, attr->precise_ip > 1 ? "pp" : "p");
}

static void add_command(struct strbuf *sb, const struct ibs_request *r, const struct ibs_caps *caps,
			bool was_privileged)
{
	const struct perf_event_attr *attr = &r->attr;

	strbuf_addf(sb, "\nTry: %sperf record%s%s%s%s",
		    r->privileged && !was_privileged ? "sudo " : "",
		    r->cpu_wide ? " -a" : "",
		    attr->sample_type & PERF_SAMPLE_CALLCHAIN ? " -g" : "",
		    attr->sample_type & PERF_SAMPLE_ADDR ? " -d -W" : "",
		    attr->sample_type & PERF_SAMPLE_PHYS_ADDR ? " --phys-data" : "");
	if (!attr->freq)
		strbuf_addf(sb, " -c %" PRIu64, (u64)attr->sample_period ?: raw_period(r, caps));
	strbuf_addstr(sb, " -e ");
	add_event(sb, r, caps);
}

static void add_cause(struct strbuf *sb, const char *text)
{
	strbuf_addstr(sb, "\n  - ");
	for (; *text; text++)
		strbuf_addf(sb, *text == '\n' ? "%c    " : "%c", *text);
}

/*
 * Every cause of a refusal, and a command that avoids them all; @request is
 * changed into the one of that command. The caller frees the text. NULL if no
 * rule is broken.
 */
char *ibs_rules__explain(struct ibs_request *request, const struct ibs_caps *caps, const char *name)
{
	const bool was_privileged = request->privileged;
	struct strbuf sb = STRBUF_INIT;

	if (!ibs_rules__kernel_refuses(request, caps) &&
	    !ibs_rules__kernel_may_ignore(request, caps))
		return NULL;

	if (request->unit == IBS_UNIT__PRECISE)
		strbuf_addf(&sb, "On AMD CPUs, a precise event such as %s means IBS.", name);
	else
		strbuf_addf(&sb, "IBS cannot provide %s.", name);

	if (!caps->present) {
		add_cause(&sb, ibs_rules__why_absent(caps));
		strbuf_addstr(&sb, "\nTry: perf record -e cycles");
		return strbuf_detach(&sb, NULL);
	}

	/* A fix can break only a later rule. Privilege, once gained, would hide the others. */
	for (const struct ibs_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		struct ibs_request as_asked = *request;

		as_asked.privileged = was_privileged;
		if (rule->is_broken(&as_asked, caps)) {
			add_cause(&sb, rule->text);
			rule->fix(request, caps);
		}
	}
	add_command(&sb, request, caps, was_privileged);
	return strbuf_detach(&sb, NULL);
}
