// SPDX-License-Identifier: GPL-2.0
/*
 * Test what include/linux/perf_event.h says about each PERF_PMU_CAP flag, on
 * the PMUs of the test_perf_caps module: one with the flag, and one with none.
 * kernel/events/caps_test.c has the effects that user space cannot reach.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <asm/perf_regs.h>

#include "../kselftest_harness.h"
#include "event_helpers.h"

#define TEST_GENERIC_CONFIG	0x7e57
#define TEST_CLASS_CONFIG	0xc1a5
#define MODULE			"test_perf_caps"

FIXTURE(caps) {
};

FIXTURE_SETUP(caps)
{
	NEED_ROOT();
	if (pmu_type("test_cap_NONE") < 0 && system("modprobe -q " MODULE))
		SKIP(return, "needs the " MODULE " module");
}

FIXTURE_TEARDOWN(caps)
{
}

static struct perf_event_attr on(const char *flag, struct perf_event_attr attr)
{
	char name[64];

	snprintf(name, sizeof(name), "test_cap_%s", flag);
	attr.type = pmu_type(name);
	return attr;
}

static struct perf_event_attr plain(const char *flag)
{
	return on(flag, (struct perf_event_attr){});
}

#define EXPECT_EFFECT(flag, with, without, ...) \
	do { \
		const struct perf_event_attr attr_ = { __VA_ARGS__ }; \
		\
		EXPECT_EQ(with, try_event(on(flag, attr_))); \
		EXPECT_EQ(without, try_event(on("NONE", attr_))); \
	} while (0)

TEST_F(caps, NO_INTERRUPT)
{
	EXPECT_EFFECT("NO_INTERRUPT", -EOPNOTSUPP, 0, .sample_period = 1000);
	EXPECT_EFFECT("NO_INTERRUPT", 0, 0, .sample_period = 0);
}

TEST_F(caps, NO_NMI)
{
	EXPECT_EFFECT("NO_NMI", 0, -EINVAL, .use_clockid = 1, .clockid = CLOCK_REALTIME);
	EXPECT_EFFECT("NO_NMI", 0, -EINVAL, .use_clockid = 1, .clockid = CLOCK_BOOTTIME);
	EXPECT_EFFECT("NO_NMI", 0, -EINVAL, .use_clockid = 1, .clockid = CLOCK_TAI);
	EXPECT_EFFECT("NO_NMI", 0, 0, .use_clockid = 1, .clockid = CLOCK_MONOTONIC);
}

TEST_F(caps, NO_EXCLUDE)
{
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_user = 1);
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_kernel = 1);
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_hv = 1);
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_idle = 1);
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_host = 1);
	EXPECT_EFFECT("NO_EXCLUDE", -EINVAL, 0, .exclude_guest = 1);
}

TEST_F(caps, EXTENDED_REGS)
{
#ifdef __x86_64__
	EXPECT_EFFECT("EXTENDED_REGS", 0, -EOPNOTSUPP, .sample_period = 1000,
		      .sample_type = PERF_SAMPLE_REGS_INTR,
		      .sample_regs_intr = 3ULL << PERF_REG_X86_XMM0);
#else
	SKIP(return, "written for x86-64");
#endif
}

/* Returns the error of a second event beside a first, which is disabled. */
static int try_pair(const char *flag, pid_t pid1, int cpu1, pid_t pid2, int cpu2)
{
	const struct perf_event_attr attr = on(flag, (struct perf_event_attr){ .disabled = 1 });
	const int first = open_event(attr, pid1, cpu1), second = open_event(attr, pid2, cpu2);

	close(first);
	return second < 0 ? second : close(second);
}

TEST_F(caps, EXCLUSIVE)
{
	const pid_t other = start_sleeper();
	const struct {
		pid_t pid1, cpu1, pid2, cpu2;
		int err;
	} pairs[] = {
		{ -1,  0,     0, -1, -EBUSY },
		{  0,  0,    -1,  1, -EBUSY },
		{ -1,  0,    -1,  0, -EBUSY },
		{  0, -1,     0,  1, -EBUSY },
		{ -1,  0,    -1,  1, 0 },
		{  0,  0,     0,  1, 0 },
		{  0, -1, other, -1, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs) && sysconf(_SC_NPROCESSORS_ONLN) > 1; i++) {
		EXPECT_EQ(pairs[i].err, try_pair("EXCLUSIVE", pairs[i].pid1, pairs[i].cpu1,
						 pairs[i].pid2, pairs[i].cpu2));
		EXPECT_EQ(0, try_pair("NONE", pairs[i].pid1, pairs[i].cpu1,
				      pairs[i].pid2, pairs[i].cpu2));
	}
	EXPECT_EQ(-EBUSY, try_pair("EXCLUSIVE", 0, -1, 0, -1));
	end_process(other);
}

static struct perf_event_mmap_page *map_ring(int fd)
{
	return mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* The type of the first record once the event has been scheduled in, or 0. */
static int first_record(const char *flag)
{
	const int fd = open_event(on(flag, (struct perf_event_attr){ .disabled = 1 }), 0, -1);
	const struct perf_event_mmap_page *page = map_ring(fd);
	const struct perf_event_header *header;

	if (page == MAP_FAILED)
		return -1;
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	header = (const void *)page + page->data_offset;
	return page->data_head ? (int)header->type : 0;
}

TEST_F(caps, ITRACE)
{
	EXPECT_EQ(PERF_RECORD_ITRACE_START, first_record("ITRACE"));
	EXPECT_EQ(0, first_record("NONE"));
}

/* The pages in the first chunk of an AUX buffer in overwrite mode, or a negative errno. */
static long first_aux_chunk(const char *flag, size_t pages)
{
	const int fd = open_event(plain(flag), 0, -1);
	struct perf_event_mmap_page *page = map_ring(fd);
	uint64_t chunk;

	if (page == MAP_FAILED)
		return -EBADF;
	page->aux_offset = 2 * getpagesize();
	page->aux_size = pages * getpagesize();
	if (mmap(NULL, page->aux_size, PROT_READ, MAP_SHARED, fd, page->aux_offset) == MAP_FAILED)
		return -errno;
	return read(fd, &chunk, sizeof(chunk)) > 0 ? (long)chunk : -EIO;
}

/* More than the page allocator has in one piece, with any page size. */
#define TOO_MANY_PAGES	16384

TEST_F(caps, AUX_NO_SG)
{
	EXPECT_EQ(4, first_aux_chunk("AUX_NO_SG", 4));
	EXPECT_EQ(-ENOMEM, first_aux_chunk("AUX_NO_SG", TOO_MANY_PAGES));
	EXPECT_EQ(1, first_aux_chunk("NONE", TOO_MANY_PAGES));
}

TEST_F(caps, AUX_PREFER_LARGE)
{
	EXPECT_EQ(4, first_aux_chunk("AUX_PREFER_LARGE", 4));
	EXPECT_GT(first_aux_chunk("AUX_PREFER_LARGE", TOO_MANY_PAGES), 1);
	EXPECT_EQ(1, first_aux_chunk("NONE", 4));
}

static int try_member(const char *flag, struct perf_event_attr member)
{
	const int fd = open_member(member, 0, -1, open_event(plain(flag), 0, -1), 0);

	return fd < 0 ? fd : 0;
}

TEST_F(caps, AUX_OUTPUT)
{
	const struct perf_event_attr attr = { .aux_output = 1 };

	EXPECT_EQ(0, try_member("AUX_OUTPUT", on("AUX_OUTPUT", attr)));
	EXPECT_EQ(-EOPNOTSUPP, try_member("NONE", on("NONE", attr)));
}

TEST_F(caps, AUX_PAUSE)
{
	struct perf_event_attr pause = software_event(), resume = software_event();

	EXPECT_EFFECT("AUX_PAUSE", 0, -EOPNOTSUPP, .aux_start_paused = 1);

	pause.aux_pause = 1;
	resume.aux_resume = 1;
	EXPECT_EQ(0, try_member("AUX_PAUSE", pause));
	EXPECT_EQ(0, try_member("AUX_PAUSE", resume));
	EXPECT_EQ(-EINVAL, try_member("NONE", pause));
	EXPECT_EQ(-EINVAL, try_member("NONE", resume));
}

static int try_generic_event(const char *flag)
{
	return try_event((struct perf_event_attr) {
		.type = PERF_TYPE_HARDWARE,
		.config = (uint64_t)plain(flag).type << PERF_PMU_TYPE_SHIFT | TEST_GENERIC_CONFIG,
	});
}

TEST_F(caps, EXTENDED_HW_TYPE)
{
	EXPECT_EQ(0, try_generic_event("EXTENDED_HW_TYPE"));
	EXPECT_EQ(-ENOENT, try_generic_event("NONE"));
}

/* Last, since it unloads the module. */
TEST_F(caps, fdinfo_of_revoked_event)
{
	const struct perf_event_attr attr = { .config = TEST_CLASS_CONFIG };
	const int fd = open_event(on("NONE", attr), 0, -1);

	EXPECT_STREQ("test_cap_NONE", string_of(fd, "pmu_name"));
	EXPECT_STREQ("test_class", string_of(fd, "exclusive_class"));
	ASSERT_EQ(0, syscall(SYS_delete_module, MODULE, 0));
	EXPECT_STREQ("revoked", string_of(fd, "state"));
	EXPECT_STREQ("", string_of(fd, "pmu_name"));
	EXPECT_EQ(ABSENT, number_of(fd, "pmu_type"));
	EXPECT_STREQ("", string_of(fd, "exclusive_class"));
}

TEST_HARNESS_MAIN
