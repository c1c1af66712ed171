// SPDX-License-Identifier: GPL-2.0
/* Name the one thing that is missing, when the kernel has denied something. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/bitops.h>
#include <linux/capability.h>
#include <linux/seccomp.h>

#include "cap.h"
#include "event.h"
#include "pmu.h"
#include "request.h"
#include "strbuf.h"
#include "text.h"

/* USER_NS_INIT_INO, which older UAPI headers lack. */
#define INITIAL_USER_NAMESPACE	0xeffffffdU

static bool file_has(const char *mount, const char *name, const char *text)
{
	char path[PATH_MAX], *line = NULL;
	bool found = false;
	size_t size = 0;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", mount ?: "", name);
	file = fopen(path, "re");
	/* One paragraph of /proc/cpuinfo is enough. */
	while (file && !found && getline(&line, &size, file) > 1)
		found = strstr(line, text);
	free(line);
	if (file)
		fclose(file);
	return found;
}

bool who__in_virtual_machine(void)
{
	return file_has(procfs__mountpoint(), "cpuinfo", " hypervisor") ||
	       file_has(sysfs__mountpoint(), "hypervisor/type", "");
}

static bool stat_proc(struct stat *result, pid_t pid, const char *name)
{
	char path[PATH_MAX];

	if (pid)
		snprintf(path, sizeof(path), "%s/%d", procfs__mountpoint() ?: "", pid);
	else
		snprintf(path, sizeof(path), "%s/self/%s", procfs__mountpoint() ?: "", name);
	return !stat(path, result);
}

static bool in_user_namespace(void)
{
	struct stat namespace;

	return stat_proc(&namespace, 0, "ns/user") && namespace.st_ino != INITIAL_USER_NAMESPACE;
}

static bool is_filtered(const struct who_verdict *verdict)
{
	/* The kernel's own checks of a harmless event give EACCES. */
	return verdict->needs & WHO_NEED__ANY_EVENT && verdict->denial != EACCES &&
	       prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

/* The highest kernel.perf_event_paranoid that allows @need, or INT_MIN if none does. */
static int paranoid_level(const struct who_verdict *verdict, const struct who_request *request,
			  enum who_need need)
{
	if (need == WHO_NEED__ANY_EVENT)
		return 2;
	if (need == WHO_NEED__KERNEL || need == WHO_NEED__PHYS_ADDR)
		return 1;
	if (need == WHO_NEED__CPU)
		return 0;
	if (need == WHO_NEED__DRIVER && request->attr.type == PERF_TYPE_TRACEPOINT &&
	    verdict->denial == EPERM)
		return -1;
	return INT_MIN;
}

/* Whether privilege is what is missing, and sudo can give it. */
bool who_verdict__root_would_do(const struct who_verdict *verdict)
{
	if (verdict->needs & WHO_NEED__ANY_EVENT &&
	    (verdict->denial != EACCES || perf_event_paranoid() <= 2))
		return false;
	return geteuid() && !in_user_namespace() && !perf_cap__capable(CAP_SYS_ADMIN);
}

static const char *title_of(enum who_need need, const struct who_request *request)
{
	switch (need) {
	case WHO_NEED__KERNEL:
		return "Measuring the kernel";
	case WHO_NEED__PHYS_ADDR:
		return "Sampling physical addresses";
	case WHO_NEED__CPU:
		return request->in_cgroup ? "Measuring a cgroup" : "Measuring whole CPUs";
	case WHO_NEED__NAMESPACES:
		return "Recording namespaces";
	case WHO_NEED__ANY_EVENT:
		return "Any event at all";
	case WHO_NEED__PROCESS:
		return "Measuring it";
	case WHO_NEED__DRIVER:
	default:
		return request->attr.type == PERF_TYPE_TRACEPOINT ? "This tracepoint data" :
								    "This event";
	}
}

static void add_process(struct strbuf *sb, pid_t pid)
{
	struct stat process;

	if (stat_proc(&process, pid, NULL) && process.st_uid != geteuid())
		strbuf_addf(sb, "The task %d belongs to another user (UID %u). ", pid,
			    process.st_uid);
	else
		strbuf_addf(sb, "perf may not trace the task %d. ", pid);
}

/* perf has the capability, or the sysctl allows it, and the kernel still says no. */
static void add_policy(struct strbuf *sb, const struct who_verdict *verdict, const char *title)
{
	if (file_has(sysfs__mountpoint(), "kernel/security/lockdown", "[confidentiality]") &&
	    verdict->denial == EPERM)
		strbuf_addf(sb, "%s is forbidden while the kernel is locked down.", title);
	else
		strbuf_addf(sb, "%s is denied (%s), and not by kernel.perf_event_paranoid. %s",
			    title, strerror(verdict->denial),
			    "A security module, such as SELinux, can do that.");
}

static void add_need(struct strbuf *sb, const struct who_verdict *verdict,
		     const struct who_request *request, enum who_need need)
{
	const int level = paranoid_level(verdict, request, need), paranoid = perf_event_paranoid();
	/* Debian's level 3, uprobes, and breakpoints in the kernel want more than CAP_PERFMON. */
	const bool perfmon_will_do = need != WHO_NEED__ANY_EVENT &&
				     (need != WHO_NEED__DRIVER || level == -1);
	const bool capable = perf_cap__capable(CAP_SYS_ADMIN) ||
			     (perfmon_will_do && perf_cap__capable(CAP_PERFMON));
	const char *title = title_of(need, request);

	if (need == WHO_NEED__PROCESS)
		add_process(sb, request->pid);
	if (paranoid <= level || (capable && !in_user_namespace())) {
		add_policy(sb, verdict, title);
		return;
	}

	strbuf_addf(sb, "%s needs %s", title, perfmon_will_do ? "CAP_PERFMON" : "root");
	if (level != INT_MIN)
		strbuf_addf(sb, ", or kernel.perf_event_paranoid at %d or below; it is %d", level,
			    paranoid);
	strbuf_addch(sb, '.');
	if (capable) {
		strbuf_addstr(sb, " The capabilities that perf has belong to a user namespace,");
		strbuf_addstr(sb, " and do not count.");
	}
}

/* A sentence or two about the need that takes the most privilege. */
void who_verdict__describe_needs(const struct who_verdict *verdict,
				 const struct who_request *request, struct strbuf *sb)
{
	const struct who_quirks *quirks = arch_who__quirks(request->pmu);
	const enum who_need need = 1 << (fls(verdict->needs) - 1);
	struct strbuf text = STRBUF_INIT;

	if (is_filtered(verdict)) {
		strbuf_addstr(&text, "A seccomp filter refuses perf_event_open(), as in many ");
		strbuf_addstr(&text, "containers. It has to allow that call; ");
		strbuf_addstr(&text, "kernel.perf_event_paranoid is not the cause.");
	} else if (need == WHO_NEED__ANY_EVENT && perf_event_paranoid() == INT_MAX) {
		strbuf_addstr(&text,
			      "perf_event_open() fails, and the kernel has no sysctls for it. ");
		strbuf_addstr(&text, "It may be built without CONFIG_PERF_EVENTS.");
	} else {
		if (verdict->outcome == WHO_OUTCOME__FORBIDDEN && need == WHO_NEED__KERNEL &&
		    !request->attr.exclude_user) {
			strbuf_addstr(&text, quirks && quirks->needs_kernel(request) ?
				      "It cannot leave out the kernel. " :
				      "It is refused in each form that leaves out the kernel. ");
		}
		add_need(&text, verdict, request, need);
	}
	who_text__add_sentence(sb, "%s", text.buf);
	strbuf_release(&text);
}
