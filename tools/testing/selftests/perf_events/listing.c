// SPDX-License-Identifier: GPL-2.0
/* Test Documentation/ABI/testing/debugfs-perf-events. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <poll.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/vfs.h>
#include <linux/capability.h>
#include <linux/magic.h>

#include "../kselftest_harness.h"
#include "event_helpers.h"

#define LISTING	"/sys/kernel/debug/perf_events"

FIXTURE(listing) {
	char *text;
	size_t size;
};

FIXTURE_SETUP(listing)
{
	struct statfs fs;

	if (geteuid() || statfs("/sys/kernel/debug", &fs) || fs.f_type != DEBUGFS_MAGIC)
		SKIP(return, "needs root and debugfs");
}

FIXTURE_TEARDOWN(listing)
{
	free(self->text);
}

static const char *read_listing(FIXTURE_DATA(listing) * self)
{
	FILE *file = fopen(LISTING, "r");
	const bool empty = !file || getdelim(&self->text, &self->size, '\0', file) < 0;

	if (file)
		fclose(file);
	return empty ? "" : self->text;
}

/* The record in which @key is @value, or "". */
static const char *find_record(const char *text, const char *key, int64_t value)
{
	while (*text && number_in(text, key) != value)
		text = strstr(text, "\n\n") + 2;
	return text;
}

static const char *record_of(FIXTURE_DATA(listing) * self, int64_t id)
{
	return find_record(read_listing(self), "id", id);
}

TEST_F(listing, starts_as_fdinfo_does)
{
	struct perf_event_attr attr = software_event();
	const char *record, *fdinfo;
	int fd;

	attr.disabled = 1;
	attr.pinned = 1;
	fd = open_event(attr, 0, sched_getcpu());
	record = record_of(self, event_id(fd));
	fdinfo = strstr(fdinfo_of(0, fd), "perf_event_attr.type");
	ASSERT_NE(NULL, fdinfo);

	EXPECT_EQ(0, strncmp(record, fdinfo, strlen(fdinfo)));
	EXPECT_EQ(getpid(), number_in(record, "opener"));
	EXPECT_EQ(fd, number_in(record, "opener_fd"));
	EXPECT_STREQ("", value_in(record, "creator"));
}

TEST_F(listing, opener_holds)
{
	const int fd = open_event(software_event(), 0, -1), copy = dup(fd);

	EXPECT_EQ(1, number_in(record_of(self, event_id(copy)), "opener_holds"));
	dup2(STDERR_FILENO, fd);
	EXPECT_EQ(ABSENT, number_in(record_of(self, event_id(copy)), "opener_holds"));
}

static bool selects(FIXTURE_DATA(listing) * self, const char *key, int64_t value, int event)
{
	FILE *file = fopen(LISTING "_select", "r+");
	const bool empty = !file || dprintf(fileno(file), "%s %lld\n", key, (long long)value) < 0 ||
			   getdelim(&self->text, &self->size, '\0', file) < 0;

	if (file)
		fclose(file);
	return !empty && *find_record(self->text, "id", event_id(event));
}

TEST_F(listing, selectors)
{
	struct perf_event_attr attr = software_event();
	const int other = open_event(attr, 0, -1);
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_event(attr, 0, -1);
	child = start_sleeper();
	EXPECT_TRUE(selects(self, "pmu_type", PERF_TYPE_SOFTWARE, fd));
	EXPECT_FALSE(selects(self, "pmu_type", PERF_TYPE_BREAKPOINT, fd));
	EXPECT_TRUE(selects(self, "opener", getpid(), fd));
	EXPECT_FALSE(selects(self, "opener", child, fd));
	EXPECT_FALSE(selects(self, "id", event_id(fd), other));
	EXPECT_TRUE(selects(self, "id", event_id(fd), fd));
	EXPECT_STRNE("", find_record(self->text, "parent", event_id(fd)));
	end_process(child);
}

TEST_F(listing, bad_selectors)
{
	const int fd = open(LISTING "_select", O_RDWR);
	char byte;

	ASSERT_LE(0, fd);
	EXPECT_GT(0, dprintf(fd, "colour 3\n"));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_GT(0, dprintf(fd, "id\n"));
	EXPECT_GT(0, dprintf(fd, "id -1\n"));
	EXPECT_EQ(0, read(fd, &byte, 1));
	EXPECT_GT(0, dprintf(fd, "exclusive_class\n"));
	EXPECT_EQ(EBUSY, errno);
}

/* Neither kind of waiter adds a holder, or hides one. */
TEST_F(listing, waiters)
{
	const int fd = open_event(software_event(), 0, -1), set = epoll_create1(0);
	const int64_t id = event_id(fd);
	pid_t child;

	if (set < 0)
		SKIP(return, "no epoll");
	/* An event without a buffer is always ready. */
	ASSERT_NE(MAP_FAILED, mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0));
	ASSERT_GE(dup(fd), 0);
	ASSERT_EQ(0, epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
	EXPECT_EQ(2, number_in(record_of(self, id), "file_refs"));

	/* It inherits both descriptors, and waits for one of them twice. */
	child = fork();
	if (!child)
		_exit(poll((struct pollfd[]){ { fd, POLLIN }, { fd, POLLIN } }, 2, 10000));
	usleep(300000);
	EXPECT_EQ(4, number_in(record_of(self, id), "file_refs"));
	end_process(child);
}

TEST_F(listing, references)
{
	const int fd = open_event(software_event(), 0, -1), copy = dup(fd);
	const int64_t id = event_id(fd);
	void *page;

	EXPECT_EQ(2, number_in(record_of(self, id), "file_refs"));
	EXPECT_EQ(ABSENT, number_in(record_of(self, id), "mapped"));

	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	close(copy);
	EXPECT_EQ(1, number_in(record_of(self, id), "file_refs"));
	close(fd);
	EXPECT_EQ(0, number_in(record_of(self, id), "file_refs"));
	EXPECT_EQ(1, number_in(record_of(self, id), "mapped"));

	munmap(page, getpagesize());
	EXPECT_STREQ("", record_of(self, id));
}

TEST_F(listing, inherited_copy)
{
	struct perf_event_attr attr = software_event();
	const char *record;
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_event(attr, 0, -1);
	child = start_sleeper();
	record = find_record(read_listing(self), "parent", event_id(fd));
	end_process(child);

	EXPECT_EQ(child, number_in(record, "target"));
	EXPECT_EQ(ABSENT, number_in(record, "opener"));
}

static int open_on_cpu(void *fd)
{
	*(int *)fd = open_event(software_event(), -1, sched_getcpu());
	return 0;
}

TEST_F(listing, opener_has_exited)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));
	int fd = -1;

	ASSERT_TRUE(exits_cleanly(clone(open_on_cpu, stack + sizeof(stack),
					CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, &fd)));
	EXPECT_EQ(-1, number_in(record_of(self, event_id(fd)), "opener"));
}

#ifdef __x86_64__
TEST_F(listing, kernel_counter)
{
	static char variable;
	const pid_t child = start_sleeper();
	const char *record;

	EXPECT_EQ(0, ptrace(PTRACE_ATTACH, child, NULL, NULL));
	waitpid(child, NULL, 0);
	EXPECT_EQ(0, ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg), &variable));
	record = find_record(read_listing(self), "target", child);
	end_process(child);

	EXPECT_STREQ("ptrace_triggered", value_in(record, "creator"));
	EXPECT_EQ(getpid(), number_in(record, "opener"));
	EXPECT_EQ(ABSENT, number_in(record, "opener_fd"));
}
#endif

TEST_F(listing, needs_capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	/* Still the owner of the file. */
	ASSERT_EQ(0, syscall(SYS_capset, &header, none));
	EXPECT_EQ(-1, open(LISTING, O_RDONLY));
	EXPECT_EQ(EACCES, errno);
	EXPECT_EQ(-1, open(LISTING "_select", O_RDWR));
	EXPECT_EQ(EACCES, errno);
}

/* The events that stay alternate with those that are closed under the walk. */
TEST_F_TIMEOUT(listing, walk_survives_closing, 300)
{
	enum { KEPT = 300 };
	int churned[KEPT];
	pid_t churner;

	for (int round = 0; round < 5; round++) {
		int kept[KEPT], seen = 0;

		for (int i = 0; i < KEPT; i++) {
			kept[i] = open_event(software_event(), 0, -1);
			churned[i] = open_event(user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
						0, -1);
		}
		churner = fork();
		for (int i = 0; i < KEPT; i++) {
			if (!churner && i % 8 == 0)
				usleep(200);
			close(churned[i]);
		}
		if (!churner)
			_exit(0);

		do {
			const char *text = read_listing(self);

			for (seen = 0; *text; text = strstr(text, "\n\n") + 2) {
				seen += number_in(text, "opener") == getpid() &&
					number_in(text, "perf_event_attr.config") ==
						PERF_COUNT_SW_PAGE_FAULTS;
			}
			ASSERT_EQ(KEPT, seen);
		} while (!waitpid(churner, NULL, WNOHANG));

		for (int i = 0; i < KEPT; i++)
			close(kept[i]);
	}
}

TEST_HARNESS_MAIN
