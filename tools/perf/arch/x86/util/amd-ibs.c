// SPDX-License-Identifier: GPL-2.0
/* Apply the rules of amd-ibs-rules.c to an evsel, on this machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/bits.h>
#include <linux/capability.h>

#include "amd-ibs-rules.h"
#include "cpuid.h"
#include "perf-sys.h"
#include "util/cap.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/pmu.h"
#include "util/pmus.h"

#define CPUID_1_ECX_HYPERVISOR	BIT(31)
#define CPUID_IBS_LEAF		0x8000001b
#define CPUID_IBS_OPCNTEXT	BIT(6)
#define CPUID_IBS_BIT63_FILTER	BIT(15)

/* Returns an errno, or 0 if the kernel accepts @attr. */
static int probe(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	const int fd = sys_perf_event_open(attr, pid, cpu, /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static bool release_is_before(int major, int minor)
{
	struct utsname uts;
	int have[2];

	return !uname(&uts) && sscanf(uts.release, "%d.%d", &have[0], &have[1]) == 2 &&
	       (have[0] < major || (have[0] == major && have[1] < minor));
}

/* What sysfs does not say. */
static void probe_kernel(struct ibs_caps *caps, const struct perf_pmu *op)
{
	struct perf_event_attr harmless = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	struct perf_event_attr attr = {
		.type = op->type,
		.size = sizeof(attr),
		.config2 = caps->swfilt ? IBS_CONFIG2_SWFILT : 0,
		.sample_period = 0x10000,
		.disabled = 1,
		.exclude_kernel = caps->swfilt,
	};
	const int err = probe(&attr, /*pid=*/0, /*cpu=*/-1);

	if (err == EINVAL)
		caps->per_task = IBS_ANSWER__NO;
	else if (!err || !release_is_before(6, 2))
		caps->per_task = IBS_ANSWER__YES;

	attr.sample_period = 0x10;
	caps->min_period = !err && probe(&attr, /*pid=*/0, /*cpu=*/-1) == EINVAL;
	caps->all_forbidden = caps->paranoid > 2 &&
			      probe(&harmless, /*pid=*/0, /*cpu=*/-1) == EACCES;
}

static void read_caps(struct ibs_caps *caps)
{
	const struct perf_pmu *op = perf_pmus__find("ibs_op");
	const struct perf_pmu *fetch = perf_pmus__find("ibs_fetch");
	const struct perf_pmu *core = perf_pmus__find("cpu");
	unsigned int eax, ebx, ecx, edx;
	int value;

	cpuid(1, 0, &eax, &ebx, &ecx, &edx);
	caps->in_vm = ecx & CPUID_1_ECX_HYPERVISOR;
	caps->present = op && fetch;
	if (!caps->present)
		return;

	cpuid(CPUID_IBS_LEAF, 0, &eax, &ebx, &ecx, &edx);
	caps->long_count = eax & CPUID_IBS_OPCNTEXT;
	caps->hw_filter = eax & CPUID_IBS_BIT63_FILTER;
	caps->cnt_ctl = perf_pmu__has_format(op, "cnt_ctl");
	caps->l3missonly = perf_pmu__has_format(op, "l3missonly");
	caps->ldlat = perf_pmu__has_format(op, "ldlat");
	caps->strmst = perf_pmu__has_format(op, "strmst");
	caps->swfilt = perf_pmu__has_format(op, "swfilt");
	caps->fetchlat = perf_pmu__has_format(fetch, "fetchlat");
	caps->core_branches =
		core && perf_pmu__scan_file(core, "caps/branches", "%d", &value) == 1 && value;
	caps->paranoid = perf_event_paranoid();
	caps->max_freq = ~0ULL;
	if (!sysctl__read_int("kernel/perf_event_max_sample_rate", &value))
		caps->max_freq = value;
	probe_kernel(caps, op);
}

const struct ibs_caps *ibs_caps__get(void)
{
	static struct ibs_caps caps;
	static bool known;

	if (!known) {
		const int saved_errno = errno;

		read_caps(&caps);
		known = true;
		errno = saved_errno;
	}
	return &caps;
}

/* Returns false if @evsel has nothing to do with IBS. */
static bool get_unit(const struct evsel *evsel, enum ibs_unit *unit)
{
	const struct perf_pmu *pmu = evsel__find_pmu(evsel);

	if (pmu && !strcmp(pmu->name, "ibs_op"))
		*unit = IBS_UNIT__OP;
	else if (pmu && !strcmp(pmu->name, "ibs_fetch"))
		*unit = IBS_UNIT__FETCH;
	else if (pmu && pmu->is_core && evsel->core.attr.precise_ip && x86__is_amd_cpu())
		*unit = IBS_UNIT__PRECISE;
	else
		return false;
	return true;
}

/* With the P modifier, as in the default event, perf settles for the core PMU. */
static bool insists_on_ibs(const struct evsel *evsel, enum ibs_unit *unit)
{
	return get_unit(evsel, unit) && !(*unit == IBS_UNIT__PRECISE && evsel->precise_max);
}

static bool is_hardware(const struct evsel *evsel)
{
	const struct perf_pmu *pmu = evsel__find_pmu(evsel);
	enum ibs_unit unit;

	return (pmu && pmu->is_core) || get_unit(evsel, &unit);
}

/* The first hardware event of the group, if that comes before @evsel and has been opened. */
static struct evsel *earlier_hardware_event(struct evsel *evsel)
{
	struct evsel *member;

	if (!evsel->evlist || !is_hardware(evsel))
		return NULL;
	evlist__for_each_entry(evsel->evlist, member) {
		if (member == evsel)
			break;
		if (evsel__leader(member) == evsel__leader(evsel) && member->supported &&
		    is_hardware(member))
			return member;
	}
	return NULL;
}

static bool user_set_swfilt(struct evsel *evsel)
{
	const struct evsel_config_term *term = evsel__get_config_term(evsel, USR_CHG_CONFIG2);

	return term && term->val.cfg_chg & IBS_CONFIG2_SWFILT;
}

/* The request as it will be once perf has made all the changes that it makes by itself. */
static struct ibs_request final_request(struct evsel *evsel, enum ibs_unit unit)
{
	const struct ibs_caps *caps = ibs_caps__get();
	struct ibs_request request = {
		.attr = evsel->core.attr,
		.unit = unit,
		.cpu_wide = !evsel->opened_on_task,
		.cgroup = evsel->cgrp,
		.privileged = perf_cap__capable(CAP_PERFMON) || perf_cap__capable(CAP_SYS_ADMIN),
		.bad_group = earlier_hardware_event(evsel),
	};

	if (!request.privileged && caps->paranoid > 1 && caps->swfilt &&
	    !request.attr.exclude_user) {
		request.attr.exclude_kernel = 1;
		request.attr.exclude_callchain_kernel = 1;
	}
	if (caps->swfilt && !user_set_swfilt(evsel))
		request.attr.config2 |= IBS_CONFIG2_SWFILT;
	/* perf's own choice, which it drops when the PMU refuses it. */
	if (!evsel->exclude_GH) {
		request.attr.exclude_guest = 0;
		request.attr.exclude_host = 0;
	}
	return request;
}

int arch_evsel__check_open(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	struct ibs_request request;
	enum ibs_unit unit;

	if (!(attr->config1 || attr->config2 & ~IBS_CONFIG2_SWFILT || evsel__has_br_stack(evsel)) ||
	    !insists_on_ibs(evsel, &unit))
		return 0;

	request = final_request(evsel, unit);
	return ibs_rules__kernel_may_ignore(&request, ibs_caps__get()) ? -EINVAL : 0;
}

bool arch_evsel__open_fallback(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	struct ibs_request request;
	enum ibs_unit unit;

	if (!(attr->exclude_user || attr->exclude_kernel || attr->exclude_hv) ||
	    attr->config2 & IBS_CONFIG2_SWFILT || !insists_on_ibs(evsel, &unit))
		return false;

	request = final_request(evsel, unit);
	if (!(request.attr.config2 & IBS_CONFIG2_SWFILT) ||
	    ibs_rules__kernel_refuses(&request, ibs_caps__get()))
		return false;

	attr->config2 |= IBS_CONFIG2_SWFILT;
	pr_warning_once("Note: IBS samples are filtered by privilege in software (swfilt).\n");
	return true;
}

char *arch_evsel__explain_open_error(struct evsel *evsel, int err)
{
	struct evsel *earlier = earlier_hardware_event(evsel);
	struct ibs_request request;
	enum ibs_unit unit;

	if (err != EINVAL && err != EOPNOTSUPP && err != ENOENT && err != EACCES)
		return NULL;

	if (insists_on_ibs(evsel, &unit)) {
		request = final_request(evsel, unit);
	} else if (err == EINVAL && earlier && insists_on_ibs(earlier, &unit)) {
		evsel = earlier;
		request = final_request(evsel, unit);
		request.bad_group = true;
	} else if (err == EOPNOTSUPP && evsel__has_br_stack(evsel) && get_unit(evsel, &unit) &&
		   ibs_rules__can_forward(&evsel->core.attr) && ibs_caps__get()->present &&
		   !ibs_caps__get()->core_branches) {
		/* The P modifier has tried IBS and the core PMU, and neither has a branch stack. */
		request = final_request(evsel, unit);
		request.attr.precise_ip = 2;
	} else {
		return NULL;
	}
	return ibs_rules__explain(&request, ibs_caps__get(), evsel__name(evsel));
}

const char *perf_pmu__arch_why_missing(const char *pmu_name, const char *term)
{
	static const struct {
		const char *pmu, *term, *text;
	} terms[] = {
		{ "ibs_op", "mem-loads", "IBS samples loads and stores together. Drop -t." },
		{ "ibs_op", "ldlat",
		  "Filtering by load latency needs Zen 5 and Linux 6.15, or later. Drop ldlat." },
		{ "ibs_op", "strmst",
		  "This CPU or kernel cannot filter streaming stores. Drop strmst." },
		{ "ibs_op", "cnt_ctl", "This CPU cannot count micro-ops with IBS. Drop cnt_ctl." },
		{ "ibs_fetch", "fetchlat",
		  "This CPU or kernel cannot filter by fetch latency. Drop fetchlat." },
		{ NULL, "l3missonly",
		  "Filtering by L3 miss needs Zen 4 or later. Drop l3missonly." },
		{ NULL, "swfilt",
		  "Filtering by privilege needs Linux 6.14 or later. Drop swfilt." },
	};

	pmu_name = pmu_name ?: "ibs_op";
	if ((strcmp(pmu_name, "ibs_op") && strcmp(pmu_name, "ibs_fetch")) || !x86__is_amd_cpu())
		return NULL;
	if (!term)
		return ibs_caps__get()->present ? NULL : ibs_rules__why_absent(ibs_caps__get());

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (!strcmp(terms[i].term, term) && !strcmp(terms[i].pmu ?: pmu_name, pmu_name))
			return terms[i].text;
	}
	return NULL;
}
