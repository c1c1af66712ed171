// SPDX-License-Identifier: GPL-2.0
/* What perf does for IBS on this machine: set swfilt, and refuse what the kernel would ignore. */
#include <errno.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "amd-ibs-rules.h"
#include "cpuid.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/pmu.h"
#include "util/pmus.h"

#define CPUID_0_EBX_AMD		0x68747541	/* "Auth" */
#define CPUID_0_EBX_HYGON	0x6f677948	/* "Hygo" */
#define CPUID_1_ECX_HYPERVISOR	BIT(31)
#define CPUID_IBS_LEAF		0x8000001b
#define CPUID_IBS_VALID		BIT(0)
#define CPUID_IBS_FETCH		BIT(1)

static bool may_have_ibs(void)
{
	unsigned int eax, ebx, ecx, edx;

	cpuid(0, 0, &eax, &ebx, &ecx, &edx);
	return ebx == CPUID_0_EBX_AMD || ebx == CPUID_0_EBX_HYGON;
}

/* The kernel registers ibs_fetch whatever this says. */
static bool has_fetch_sampling(void)
{
	unsigned int eax, ebx, ecx, edx;

	cpuid(CPUID_IBS_LEAF, 0, &eax, &ebx, &ecx, &edx);
	return !(eax & CPUID_IBS_VALID) || eax & CPUID_IBS_FETCH;
}

static const struct ibs_caps *get_caps(void)
{
	static struct ibs_caps caps;
	const struct perf_pmu *op = perf_pmus__find("ibs_op"), *core = perf_pmus__find("cpu");
	unsigned int eax, ebx, ecx, edx;
	int depth;

	cpuid(1, 0, &eax, &ebx, &ecx, &edx);
	caps = (struct ibs_caps){
		.present = op,
		.in_vm = ecx & CPUID_1_ECX_HYPERVISOR,
		.fetch_sampling = has_fetch_sampling(),
		.swfilt = op && perf_pmu__has_format(op, "swfilt"),
		.l3missonly = op && perf_pmu__has_format(op, "l3missonly"),
		.core_branches = core &&
				 perf_pmu__scan_file(core, "caps/branches", "%d", &depth) == 1 &&
				 depth,
		.brs = core && perf_pmu__file_exists(core, "events/branch-brs"),
	};
	return &caps;
}

static enum ibs_unit unit_of(const struct perf_pmu *pmu, const struct perf_event_attr *attr)
{
	if (pmu && !strcmp(pmu->name, "ibs_op"))
		return IBS_UNIT__OP;
	if (pmu && !strcmp(pmu->name, "ibs_fetch"))
		return IBS_UNIT__FETCH;
	return pmu && pmu->is_core && attr->precise_ip && may_have_ibs() ? IBS_UNIT__PRECISE :
									     IBS_UNIT__NONE;
}

/* The PMU whose terms apply, or NULL if @request is not for IBS. */
static struct perf_pmu *ibs_pmu_of(const struct who_request *request)
{
	const enum ibs_unit unit = unit_of(request->pmu, &request->attr);

	if (unit == IBS_UNIT__PRECISE)
		return perf_pmus__find("ibs_op");
	return unit ? request->pmu : NULL;
}

/* The driver checks neither word for bits that it does not know. Old ones take a branch stack. */
static bool ignores(const struct who_request *request)
{
	const struct perf_event_attr *attr = &request->attr;
	struct perf_pmu *pmu = ibs_pmu_of(request);

	if (!pmu)
		return false;
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK ||
	       (attr->config1 && attr->config1 & ~who_pmu__format_bits(pmu, 1)) ||
	       (attr->config2 && attr->config2 & ~who_pmu__format_bits(pmu, 2)) ||
	       (unit_of(pmu, attr) == IBS_UNIT__FETCH && !has_fetch_sampling());
}

static void set_swfilt(struct who_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	const struct perf_pmu *pmu = ibs_pmu_of(request);

	if (pmu && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv) &&
	    !(request->typed_bits[2] & IBS_CONFIG2_SWFILT) && perf_pmu__has_format(pmu, "swfilt"))
		attr->config2 |= IBS_CONFIG2_SWFILT;
}

static bool needs_kernel(const struct who_request *request)
{
	const struct perf_pmu *pmu = ibs_pmu_of(request);

	return pmu && !perf_pmu__has_format(pmu, "swfilt");
}

static u64 candidate(const struct who_request *request, const struct who_change *change)
{
	return ibs_rules__candidate(request, unit_of(request->pmu, &request->attr), change);
}

static const char *wording(const struct who_request *request, const struct who_change *change)
{
	return ibs_rules__wording(request, unit_of(request->pmu, &request->attr), get_caps(),
				  change);
}

const struct who_quirks *arch_who__quirks(const struct perf_pmu *pmu)
{
	static const struct who_quirks quirks = {
		.ignores	= ignores,
		.complete	= set_swfilt,
		.needs_kernel	= needs_kernel,
		.candidate	= candidate,
		.wording	= wording,
	};

	return pmu && (pmu->is_core || !strncmp(pmu->name, "ibs_", 4)) && may_have_ibs() ? &quirks :
											     NULL;
}

/* With the P modifier, as in the default event, perf settles for the core PMU. */
static bool insists_on_ibs(const struct evsel *evsel)
{
	if (evsel->precise_max && evsel->pmu && evsel->pmu->is_core)
		return false;
	return unit_of(evsel->pmu, &evsel->core.attr);
}

int arch_evsel__check_open(struct evsel *evsel)
{
	struct who_request request;

	if (!insists_on_ibs(evsel))
		return 0;
	request = who_request__of(evsel);
	return ignores(&request) ? -EINVAL : 0;
}

bool arch_evsel__open_fallback(struct evsel *evsel)
{
	struct who_request request;

	if (!insists_on_ibs(evsel))
		return false;
	request = who_request__of(evsel);
	set_swfilt(&request);
	if (request.attr.config2 == evsel->core.attr.config2)
		return false;

	evsel->core.attr.config2 = request.attr.config2;
	pr_debug("%s: IBS samples are filtered by privilege in software (swfilt).\n",
		 evsel__name(evsel));
	return true;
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
	if ((strcmp(pmu_name, "ibs_op") && strcmp(pmu_name, "ibs_fetch")) || !may_have_ibs())
		return NULL;
	if (!term)
		return get_caps()->present ? NULL : ibs_rules__why_absent(get_caps());

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (!strcmp(terms[i].term, term) && !strcmp(terms[i].pmu ?: pmu_name, pmu_name))
			return terms[i].text;
	}
	return NULL;
}
