// SPDX-License-Identifier: GPL-2.0
/* Test the parser of event descriptions, and the search for holders in a fake /proc. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "debug.h"
#include "strlist.h"
#include "tests.h"
#include "util.h"
#include "who/proc-text.h"
#include "who/text.h"

static int parse(const char *text, struct who_info *info, struct strlist *strings)
{
	char *copy = strdup(text), *next = copy;
	const int ret = copy ? who_info__parse(info, &next, copy + strlen(text), strings) : -ENOMEM;

	free(copy);
	return ret;
}

static int test__parse(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char *const malformed[] = {
		"cpu:\t\n", "cpu:\t-2\n", "cpu:\t1x\n", "cpu:\t2147483648\n", "cpu:\t12",
		"id:\t-1\n", "id:\t18446744073709551616\n", "pmu_type:\t4294967296\n",
		"pmu_name:\t\033[2J\n",
	};
	struct strlist *strings = strlist__new(NULL, NULL);
	struct who_info info;
	bool ok;

	ok = parse("pos:\t0\nflags:\t02\n", &info, strings) == 1 &&
	     info.detail == WHO_DETAIL__NONE;

	ok &= parse("perf_event_attr.type:\t3\npmu_type:\t4\nperf_event_attr.config:\t0x10000\n",
		    &info, strings) == 1 &&
	      info.detail == WHO_DETAIL__TYPE && info.type == 3 && info.pmu_type == 4 &&
	      info.config[0] == 0x10000;

	ok &= parse("perf_event_attr.type:\t0\nid:\t18446744073709551615\nnew_key:\tnew value\n"
		    "pmu_name:\tibs_op\ntarget:\t-1\nstate:\texit\nperf_event_attr.pinned:\t1\n"
		    "\ncpu:\t1\n", &info, strings) == 1 &&
	      info.detail == WHO_DETAIL__FULL && info.id == ~0ULL && info.cpu == -1 &&
	      info.pmu_type == WHO_INFO_NO_PMU && !strcmp(info.pmu_name, "ibs_op") &&
	      info.target == WHO_PID__GONE && info.state == WHO_STATE__EXIT && info.pinned;

	ok &= parse("\n", &info, strings) == 0;

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++) {
		if (parse(malformed[i], &info, strings) != -EINVAL) {
			pr_debug("accepted malformed text %zu\n", i);
			ok = false;
		}
	}
	strlist__delete(strings);
	return ok ? TEST_OK : TEST_FAIL;
}

static int test__printable(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *bytes;
		size_t max_len;
		const char *expected;
	} cases[] = {
		{ "a\033[2J\n\x7f\x9b\xff", 80, "a\\x1b[2J\\x0a\\x7f\\x9b\\xff" },
		{ "%s%n", 80, "%s%n" },
		{ "12345678", 8, "12345678" },
		{ "123456789", 8, "12345..." },
		{ "123\n\n", 8, "123..." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text =
			printable_text(cases[i].bytes, strlen(cases[i].bytes), cases[i].max_len);
		const bool ok = text && !strcmp(text, cases[i].expected);

		free(text);
		TEST_ASSERT_VAL(cases[i].expected, ok);
	}
	return TEST_OK;
}

#define EVENT(id)	"perf_event_attr.type:\t9\npmu_type:\t9\nid:\t" #id \
			"\npmu_name:\ttracer\npmu_exclusive:\t1\ncpu:\t0\nstate:\toff\n"
#define PERF_LINK	"anon_inode:[perf_event]"

struct fake_proc {
	char root[32];
	char listing[48];
	struct who_view view;
	struct who_selection all;
};

static void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (file) {
		fputs(text, file);
		fclose(file);
	}
}

/* Give thread @tid of process @pid a descriptor. A failure here shows as a missing holder. */
static void add_fd(const struct fake_proc *proc, int pid, int tid, int fd, const char *link,
		   const char *fdinfo)
{
	char dir[96], path[128];

	snprintf(path, sizeof(path), "%s/%d/task/%d", proc->root, pid, pid);
	mkdir_p(path, 0700);
	snprintf(path, sizeof(path), "%s/%d/cmdline", proc->root, pid);
	write_file(path, "holder with a long command line, which takes up room in a message");

	snprintf(dir, sizeof(dir), tid == pid ? "%s/%d" : "%s/%d/task/%d", proc->root, pid, tid);
	snprintf(path, sizeof(path), "%s/fd", dir);
	mkdir_p(path, 0700);
	snprintf(path, sizeof(path), "%s/fdinfo", dir);
	mkdir_p(path, 0700);
	snprintf(path, sizeof(path), "%s/fdinfo/%d", dir, fd);
	write_file(path, fdinfo);
	snprintf(path, sizeof(path), "%s/fd/%d", dir, fd);
	if (symlink(link, path))
		pr_debug("cannot create %s\n", path);
}

static bool fake_proc__init(struct fake_proc *proc)
{
	char self[48], pid[16];

	strcpy(proc->root, "/tmp/perf-fake-proc-XXXXXX");
	if (!mkdtemp(proc->root))
		return false;
	snprintf(proc->listing, sizeof(proc->listing), "%s/listing", proc->root);
	snprintf(self, sizeof(self), "%s/self", proc->root);
	snprintf(pid, sizeof(pid), "%d", getpid());
	add_fd(proc, 1, 1, 0, "/dev/null", "");
	proc->all = (struct who_selection) {};
	return !symlink(pid, self) && !who_view__init(&proc->view, proc->root);
}

static void fake_proc__search(struct fake_proc *proc)
{
	const struct who_event *event;

	who_view__collect(&proc->view, proc->listing, /*query=*/NULL);
	who_snapshot__for_each(&proc->view.snapshot, event)
		who_selection__add(&proc->all, (struct who_pick){ .event = event });
	who_view__find_holders(&proc->view, &proc->all);
}

static int fake_proc__finish(struct fake_proc *proc, bool ok)
{
	who_selection__exit(&proc->all);
	who_view__exit(&proc->view);
	rm_rf(proc->root);
	return ok ? TEST_OK : TEST_FAIL;
}

/* Whether event @id has @nr holders, one of them as given. */
static bool is_held(const struct fake_proc *proc, u64 id, int nr, enum hold_kind kind, pid_t pid)
{
	const struct who_event *event = who_snapshot__find(&proc->view.snapshot, id);
	const struct who_holder *h = event ? who_view__holders(&proc->view, event) : NULL;
	bool found = false;

	for (; h; h = h->next) {
		found |= h->kind == kind && h->pid == pid;
		nr--;
	}
	if (!found || nr)
		pr_debug("wrong holders for event %d\n", (int)id);
	return found && !nr;
}

/* These PIDs are above the kernel's limit, so that no system call knows them. */
enum { ALICE = 5000000, BOB, THREAD, CAROL };

static int test__walk(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fake_proc proc;

	TEST_ASSERT_VAL("setup", fake_proc__init(&proc));
	add_fd(&proc, ALICE, ALICE, 3, PERF_LINK, EVENT(1));
	add_fd(&proc, ALICE, ALICE, 4, "anon_inode:[perf", EVENT(9));
	add_fd(&proc, BOB, THREAD, 5, PERF_LINK, EVENT(2));
	add_fd(&proc, CAROL, CAROL, 3, "anon_inode:bpf-map", "map_type:\t4\nperf_event_id:\t1\n");
	fake_proc__search(&proc);

	return fake_proc__finish(&proc, !proc.view.snapshot.listed &&
				 who_view__blind_spot(&proc.view) &&
				 is_held(&proc, 1, 2, HOLD__FD, ALICE) &&
				 is_held(&proc, 1, 2, HOLD__BPF_MAP, CAROL) &&
				 is_held(&proc, 2, 1, HOLD__FD, BOB) &&
				 !who_snapshot__find(&proc.view.snapshot, 9));
}

/* Bob's descriptor is not in the count, so finding it would show that /proc was walked. */
static int test__opener_first(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fake_proc proc;

	TEST_ASSERT_VAL("setup", fake_proc__init(&proc));
	write_file(proc.listing, EVENT(1) "opener:\t5000000\nopener_fd:\t3\nfile_refs:\t1\n\n");
	add_fd(&proc, ALICE, ALICE, 3, PERF_LINK, EVENT(1));
	add_fd(&proc, BOB, BOB, 3, PERF_LINK, EVENT(1));
	fake_proc__search(&proc);

	return fake_proc__finish(&proc, proc.view.snapshot.listed &&
				 is_held(&proc, 1, 1, HOLD__FD, ALICE));
}

static int test__beyond_opener(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct fake_proc proc;

	TEST_ASSERT_VAL("setup", fake_proc__init(&proc));
	write_file(proc.listing,
		   EVENT(1) "opener:\t5000000\nopener_fd:\t3\nfile_refs:\t1\n\n"
		   EVENT(2) "opener:\t5000000\nopener_fd:\t3\nfile_refs:\t2\n\n"
		   EVENT(3) "opener:\t5000000\nopener_fd:\t7\nfile_refs:\t1\n\n"
		   EVENT(4) "opener:\t1\ncreator:\twatchdog_overflow_callback\n\n");
	/* Alice has passed the first event on, and reused its number. */
	add_fd(&proc, ALICE, ALICE, 3, PERF_LINK, EVENT(2));
	add_fd(&proc, BOB, BOB, 8, PERF_LINK, EVENT(1));
	add_fd(&proc, CAROL, CAROL, 3, PERF_LINK, EVENT(2));
	fake_proc__search(&proc);

	return fake_proc__finish(&proc, is_held(&proc, 1, 1, HOLD__FD, BOB) &&
				 is_held(&proc, 2, 2, HOLD__FD, CAROL) &&
				 is_held(&proc, 3, 1, HOLD__OPENER, ALICE) &&
				 is_held(&proc, 4, 1, HOLD__KERNEL, 1));
}

/* With musl, the buffer of a message has 1024 bytes. */
static int test__long_list(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct who_case item = { .diagnosis.shortage.cause = WHO_CAUSE__SCOPE, .pmu.name = "pt" };
	struct who_finding finding = {};
	int named = 0, counted = 0;
	struct fake_proc proc;
	char *text;
	bool ok;

	TEST_ASSERT_VAL("setup", fake_proc__init(&proc));
	for (int i = 0; i < 40; i++)
		add_fd(&proc, ALICE + i, ALICE + i, 3, PERF_LINK, EVENT(1));
	fake_proc__search(&proc);

	item.diagnosis.culprits = proc.all;
	who_case__describe(&item, &proc.view, 1024, &finding);
	if (asprintf(&text, "%s%s", finding.text, finding.advice) < 0)
		text = NULL;
	free(finding.text);
	free(finding.advice);
	free(finding.named);
	for (const char *line = text; line; line = strchr(line + 1, '\n')) {
		named += !strncmp(line, "\n  PID ", 7);
		if (!strncmp(line, "\n  and ", 7))
			counted = atoi(line + 7);
	}
	ok = text && strlen(text) < 1024 && named && named + counted == 40 &&
	     strstr(text, "Stop those");
	free(text);
	return fake_proc__finish(&proc, ok);
}

static struct test_case tests__who_view[] = {
	TEST_CASE("Parse fdinfo", parse),
	TEST_CASE("Escape other people's text", printable),
	TEST_CASE("Walk /proc", walk),
	TEST_CASE("Stop at the opener", opener_first),
	TEST_CASE("Look beyond the opener", beyond_opener),
	TEST_CASE("End a long list in a count", long_list),
	{ .name = NULL }
};

struct test_suite suite__who_view = {
	.desc = "Event holders",
	.test_cases = tests__who_view,
};
