// SPDX-License-Identifier: GPL-2.0
/* Test Documentation/userspace-api/perf_fdinfo.rst. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <poll.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <linux/bpf.h>
#include <linux/userfaultfd.h>

#include "../kselftest_harness.h"
#include "event_helpers.h"

#define L1D_LOAD_MISSES	(PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

TEST(keys_are_in_order)
{
	static const char * const keys[] = {
		"perf_event_attr.type", "pmu_type", "perf_event_attr.config",
		"perf_event_attr.config1", "perf_event_attr.config2",
#ifdef PERF_ATTR_SIZE_VER8
		"perf_event_attr.config3",
#endif
#ifdef PERF_ATTR_SIZE_VER9
		"perf_event_attr.config4",
#endif
		"id", "pmu_name", "target", "state", "perf_event_attr.exclude_kernel",
		"create_time",
	};
	struct perf_event_attr attr = software_event();
	const char *line;

	attr.disabled = 1;
	line = strstr(fdinfo_of(0, open_event(attr, 0, -1)), keys[0]);
	ASSERT_NE(NULL, line);

	/* This also shows that each key that does not apply is left out. */
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		ASSERT_EQ(0, strncmp(line, keys[i], strlen(keys[i])))
			TH_LOG("expected %s at: %s", keys[i], line);
		ASSERT_EQ(0, strncmp(line + strlen(keys[i]), ":\t", 2));
		line = strchr(line, '\n') + 1;
	}
	EXPECT_STREQ("", line);
}

TEST(identity)
{
	struct perf_event_attr attr = software_event();
	int fd;

	attr.config1 = 0xabc;
	attr.config2 = 0xdef;
	fd = open_event(attr, 0, -1);
	ASSERT_GE(fd, 0);

	EXPECT_EQ(event_id(fd), number_of(fd, "id"));
	EXPECT_EQ(event_id(fd), number_of(dup(fd), "id"));
	EXPECT_STREQ("software", string_of(fd, "pmu_name"));
	EXPECT_EQ(PERF_TYPE_SOFTWARE, number_of(fd, "pmu_type"));
	EXPECT_STREQ("0x2", string_of(fd, "perf_event_attr.config"));
	EXPECT_STREQ("0xabc", string_of(fd, "perf_event_attr.config1"));
	EXPECT_STREQ("0xdef", string_of(fd, "perf_event_attr.config2"));
}

static void check_generic(struct __test_metadata *_metadata, int fd, int type, const char *config)
{
	char pmu[64];

	EXPECT_EQ(type, number_of(fd, "perf_event_attr.type"));
	EXPECT_STREQ(config, string_of(fd, "perf_event_attr.config"));
	snprintf(pmu, sizeof(pmu), "%.63s", string_of(fd, "pmu_name"));
	EXPECT_EQ(pmu_type(pmu), number_of(fd, "pmu_type"));
	EXPECT_NE(type, number_of(fd, "pmu_type"));
}

TEST(cycles)
{
	const int fd = open_event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), 0, -1);

	if (fd < 0)
		SKIP(return, "no CPU PMU");
	check_generic(_metadata, fd, 0, "0x0");
}

TEST(l1_dcache_load_misses)
{
	const int fd = open_event(user_event(PERF_TYPE_HW_CACHE, L1D_LOAD_MISSES), 0, -1);

	if (fd < 0)
		SKIP(return, "no cache events");
	check_generic(_metadata, fd, 3, "0x10000");
}

TEST(forwarded_to_ibs)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW, .config = 0xc1, .precise_ip = 2, .sample_period = 0x100000,
		.disabled = 1,
	};
	int fd;

	NEED_ROOT();
	if (pmu_type("ibs_op") < 0)
		SKIP(return, "no IBS");
	fd = open_event(attr, -1, 0);
	ASSERT_GE(fd, 0);

	EXPECT_EQ(PERF_TYPE_RAW, number_of(fd, "perf_event_attr.type"));
	EXPECT_EQ(pmu_type("ibs_op"), number_of(fd, "pmu_type"));
	EXPECT_STREQ("ibs_op", string_of(fd, "pmu_name"));
	EXPECT_STREQ("0x80000", string_of(fd, "perf_event_attr.config"));
	EXPECT_EQ(2, number_of(fd, "perf_event_attr.precise_ip"));
}

TEST(attr_fields)
{
	struct perf_event_attr attr = software_event();
	int fd;

	attr.pinned = 1;
	attr.inherit = 1;
	attr.sample_period = 1234;
	fd = open_event(attr, 0, -1);
	EXPECT_EQ(1, number_of(fd, "perf_event_attr.pinned"));
	EXPECT_EQ(1, number_of(fd, "perf_event_attr.inherit"));
	EXPECT_EQ(1234, number_of(fd, "perf_event_attr.sample_period"));
	EXPECT_EQ(ABSENT, number_of(fd, "perf_event_attr.exclusive"));
	EXPECT_EQ(ABSENT, number_of(fd, "perf_event_attr.sample_freq"));

	attr = software_event();
	attr.exclusive = 1;
	attr.exclude_user = 1;
	attr.freq = 1;
	attr.sample_freq = 99;
	fd = open_event(attr, 0, -1);
	EXPECT_EQ(1, number_of(fd, "perf_event_attr.exclusive"));
	EXPECT_EQ(1, number_of(fd, "perf_event_attr.exclude_user"));
	EXPECT_EQ(99, number_of(fd, "perf_event_attr.sample_freq"));
	EXPECT_EQ(ABSENT, number_of(fd, "perf_event_attr.sample_period"));
}

TEST(cpu_and_target)
{
	const int cpu = sched_getcpu();
	int fd = open_event(software_event(), 0, cpu);

	EXPECT_EQ(cpu, number_of(fd, "cpu"));
	EXPECT_EQ(getpid(), number_of(fd, "target"));

	NEED_ROOT();
	fd = open_event(software_event(), -1, cpu);
	EXPECT_EQ(cpu, number_of(fd, "cpu"));
	EXPECT_EQ(ABSENT, number_of(fd, "target"));
}

TEST(cgroup)
{
	char path[64];
	const int cgroup = make_cgroup(path);
	const int fd =
		open_member(software_event(), cgroup, sched_getcpu(), -1, PERF_FLAG_PID_CGROUP);
	struct stat st;

	fstat(cgroup, &st);
	rmdir(path);
	if (cgroup < 0 || fd < 0)
		SKIP(return, "no cgroup events");

	/* On 64-bit machines the ID is the inode number, and on the others its lower half is. */
	EXPECT_EQ((ino_t)st.st_ino, (ino_t)(unsigned long)number_of(fd, "cgroup_id"));
	EXPECT_EQ(ABSENT, number_of(fd, "target"));
}

TEST(states_and_times)
{
	struct perf_event_attr attr = software_event();
	const pid_t sleeper = start_sleeper();
	uint64_t values[3];
	int fd;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = open_event(attr, 0, -1);
	EXPECT_STREQ("active", string_of(fd, "state"));
	burn_cpu(2);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_STREQ("off", string_of(fd, "state"));

	ASSERT_EQ(sizeof(values), read(fd, values, sizeof(values)));
	EXPECT_EQ(values[1], number_of(fd, "total_time_enabled"));
	EXPECT_EQ(values[2], number_of(fd, "total_time_running"));

	kill(sleeper, SIGSTOP);
	waitpid(sleeper, NULL, WUNTRACED);
	usleep(10000);
	EXPECT_STREQ("inactive", string_of(open_event(attr, sleeper, -1), "state"));
	end_process(sleeper);
}

TEST(pinned_event_that_lost)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	int fd;

	/* On a hybrid machine, a generic event runs on one kind of CPU only. */
	ASSERT_EQ(0, pin_to_cpu(sched_getcpu()));
	attr.pinned = 1;
	fd = open_event(attr, 0, -1);
	if (fd < 0 || !strcmp(string_of(fd, "state"), "inactive"))
		SKIP(return, "no PMU for generic events on this CPU");

	for (int i = 0; i < 64; i++)
		fd = open_event(attr, 0, -1);
	EXPECT_STREQ("error", string_of(fd, "state"));
}

TEST(dead_target)
{
	const pid_t target = start_sleeper();
	const int fd = open_event(software_event(), target, -1);
	siginfo_t info;

	kill(target, SIGKILL);
	waitid(P_PID, target, &info, WEXITED | WNOWAIT);
	EXPECT_STREQ("exit", string_of(fd, "state"));
	EXPECT_EQ(target, number_of(fd, "target"));

	waitpid(target, NULL, 0);
	EXPECT_EQ(-1, number_of(fd, "target"));
}

TEST(group)
{
	const int leader = open_event(software_event(), 0, -1);
	const int member = open_member(software_event(), 0, -1, leader, 0);

	EXPECT_EQ(event_id(leader), number_of(member, "group_leader"));
	EXPECT_EQ(ABSENT, number_of(leader, "group_leader"));
	close(leader);
	EXPECT_EQ(ABSENT, number_of(member, "group_leader"));
}

/* Switching straight from a parent to its child swaps their contexts. */
TEST(swapped_context)
{
	struct perf_event_attr attr = software_event();
	const pid_t parent = getpid();
	bool seen = false;

	ASSERT_EQ(0, pin_to_cpu(sched_getcpu()));
	attr.inherit = 1;

	/* Another task may come between the two. */
	for (int i = 0; i < 50 && !seen; i++) {
		const int fd = open_event(attr, 0, -1);
		const pid_t child = fork();

		if (!child)
			_exit(number_of(fd, "ctx_task") != getpid() ||
			      number_of(fd, "target") != parent);
		seen = exits_cleanly(child);
		close(fd);
	}
	EXPECT_TRUE(seen);
}

TEST(pid_namespace)
{
	const int outside = open_event(software_event(), 0, -1);
	int ready[2], inside;
	pid_t child;

	NEED_ROOT();
	ASSERT_EQ(0, pipe(ready));
	if (unshare(CLONE_NEWPID))
		SKIP(return, "no PID namespaces");

	child = fork();
	if (!child) {
		inside = open_event(software_event(), 0, -1);
		if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
		    mount("proc", "/proc", "proc", 0, NULL) ||
		    number_of(inside, "target") != 1 || number_of(outside, "target") != 0)
			inside = -1;
		if (write(ready[1], &inside, sizeof(inside)) > 0)
			sleep(30);
		_exit(0);
	}
	ASSERT_EQ(sizeof(inside), read(ready[0], &inside, sizeof(inside)));
	EXPECT_GE(inside, 0)
		TH_LOG("wrong targets inside the namespace");
	EXPECT_EQ(child, number_in(fdinfo_of(child, inside), "target"));
	end_process(child);
}

TEST(exclusive_pmu_and_classes)
{
	const struct perf_event_attr bts = { .type = pmu_type("intel_bts"), .disabled = 1 };
	const struct perf_event_attr lbr = {
		.sample_period = 1000000,
		.disabled = 1,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	};
	int fd;

	NEED_ROOT();
	fd = open_event(bts, 0, -1);
	if (fd < 0)
		SKIP(return, "no Intel BTS");
	EXPECT_EQ(1, number_of(fd, "pmu_exclusive"));
	EXPECT_STREQ("bts", string_of(fd, "exclusive_class"));
	EXPECT_NE(NULL, strstr(string_of(fd, "conflicts_with"), "lbr"));
	EXPECT_EQ(-EBUSY, try_event(lbr));
	close(fd);

	fd = open_event(lbr, 0, -1);
	EXPECT_EQ(ABSENT, number_of(fd, "pmu_exclusive"));
	EXPECT_STREQ("lbr", string_of(fd, "exclusive_class"));

	/* What it says about PT depends on the model, and must be true. */
	if (pmu_type("intel_pt") >= 0) {
		const bool excludes_pt = strstr(string_of(fd, "conflicts_with"), "pt");

		EXPECT_EQ(excludes_pt ? -EBUSY : 0,
			  try_event((struct perf_event_attr){ .type = pmu_type("intel_pt") }));
	}
}

/* The address of a kernel function, or 0 if kallsyms hides it. */
static uint64_t kernel_address(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	unsigned long long address = 0;
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		if (strstr(line, " vfs_mkdir\n"))
			address = strtoull(line, NULL, 16);
	}
	if (file)
		fclose(file);
	return address;
}

/* A task that is not dumpable cannot read its own fdinfo. */
static bool drop_privilege(void)
{
	return !setuid(NOBODY) && !prctl(PR_SET_DUMPABLE, 1);
}

static void check_hidden(struct __test_metadata *_metadata, int fd, const char *key,
			 uint64_t address)
{
	EXPECT_EQ(address, (uint64_t)number_of(fd, key));
	ASSERT_TRUE(drop_privilege());
	EXPECT_EQ(kernel_address() ? address : 0, (uint64_t)number_of(fd, key));
}

TEST(breakpoint_addresses)
{
	static char variable;
	const uint64_t address = kernel_address();
	int user, kernel;

	NEED_ROOT();
	user = open_event(watchpoint((uintptr_t)&variable), 0, -1);
	kernel = open_event(watchpoint(address), -1, sched_getcpu());
	if (!address || user < 0 || kernel < 0)
		SKIP(return, "no breakpoints in the kernel");

	check_hidden(_metadata, kernel, "perf_event_attr.config1", address);
	EXPECT_EQ((uintptr_t)&variable, number_of(user, "perf_event_attr.config1"));
	EXPECT_EQ(HW_BREAKPOINT_W, number_of(user, "perf_event_attr.bp_type"));
}

TEST(kprobe_addresses)
{
	struct perf_event_attr attr = { .type = pmu_type("kprobe"),
					.kprobe_addr = kernel_address() };
	int by_address, by_name;

	NEED_ROOT();
	by_address = open_event(attr, 0, -1);
	if (by_address < 0)
		SKIP(return, "no kprobes");
	attr.kprobe_func = (uintptr_t)"vfs_mkdir";
	attr.probe_offset = 0;
	by_name = open_event(attr, 0, -1);

	check_hidden(_metadata, by_address, "perf_event_attr.config2", kernel_address());
	EXPECT_STREQ("", string_of(by_address, "perf_event_attr.kprobe_func"));
	EXPECT_STREQ("vfs_mkdir", string_of(by_name, "perf_event_attr.kprobe_func"));
}

TEST(uprobe_path)
{
	static const char key[] = "perf_event_attr.uprobe_path";
	char dir[] = "/tmp/perf_selftest_XXXXXX", path[256], expected[256];
	struct perf_event_attr attr = { .type = pmu_type("uprobe"), .disabled = 1,
					.uprobe_path = (uintptr_t)path };
	int odd, lengthy;

	NEED_ROOT();
	ASSERT_NE(NULL, mkdtemp(dir));
	snprintf(path, sizeof(path), "%s/a\nb\\", dir);
	symlink("/proc/self/exe", path);
	odd = open_event(attr, 0, -1);
	unlink(path);
	snprintf(path, sizeof(path), "%s/%0200d", dir, 7);
	symlink("/proc/self/exe", path);
	lengthy = open_event(attr, 0, -1);
	unlink(path);
	rmdir(dir);
	if (odd < 0)
		SKIP(return, "no uprobes");

	snprintf(expected, sizeof(expected), "%s/a\\012b\\134", dir);
	EXPECT_STREQ(expected, string_of(odd, key));
	snprintf(expected, sizeof(expected), "...%0124d", 7);
	EXPECT_STREQ(expected, string_of(lengthy, key));

	ASSERT_TRUE(drop_privilege());
	EXPECT_STREQ("uprobe", string_of(odd, "pmu_name"));
	EXPECT_STREQ("", string_of(odd, key));
}

TEST(bpf_program)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	struct perf_event_attr attr = software_event();
	union bpf_attr load;
	int fd, program;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	load.insns = (uintptr_t)return_zero;
	load.insn_cnt = ARRAY_SIZE(return_zero);
	load.license = (uintptr_t)"GPL";
	program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (program < 0)
		SKIP(return, "cannot load a BPF program");

	attr.sample_period = 1000000;
	fd = open_event(attr, 0, -1);
	EXPECT_EQ(ABSENT, number_of(fd, "bpf_prog_id"));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_BPF, program));
	EXPECT_EQ(number_of(program, "prog_id"), number_of(fd, "bpf_prog_id"));
}

TEST(create_time)
{
	const int64_t before = clock_ns(CLOCK_BOOTTIME);
	const int64_t created = number_of(open_event(software_event(), 0, -1), "create_time");

	/* The kernel takes it from the last tick. */
	EXPECT_LT(before - 1000000000, created);
	EXPECT_GE(clock_ns(CLOCK_BOOTTIME), created);
}

/* Nothing reads this event, or changes its state. */
TEST(times_are_current)
{
	int64_t before;
	int fd;

	NEED_ROOT();
	fd = open_event(software_event(), -1, sched_getcpu());
	before = number_of(fd, "total_time_running");
	usleep(50000);
	EXPECT_LE((before == ABSENT ? 0 : before) + 40000000, number_of(fd, "total_time_running"));
}

static int64_t left_after_exec(bool change_identity)
{
	struct perf_event_attr attr = software_event();
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_event(attr, 0, -1);
	child = fork();
	if (!child) {
		/* That is the state in which a set-user-ID file starts. */
		if (!change_identity || !seteuid(NOBODY))
			execlp("true", "true", NULL);
		_exit(1);
	}
	return exits_cleanly(child) ? number_of(fd, "left_at_exec") : -1;
}

TEST(left_at_exec)
{
	NEED_ROOT();
	if (atoi(read_text("/proc/sys/fs/suid_dumpable")) == 1)
		SKIP(return, "every task is dumpable");
	EXPECT_EQ(ABSENT, left_after_exec(false));
	EXPECT_EQ(1, left_after_exec(true));
}

/* An empty name places a kprobe by address, just as no name does. */
TEST(kprobe_with_empty_name)
{
	const struct perf_event_attr attr = {
		.type = pmu_type("kprobe"),
		.kprobe_func = (uintptr_t)"",
		.kprobe_addr = kernel_address(),
	};
	int fd;

	NEED_ROOT();
	fd = open_event(attr, 0, -1);
	if (fd < 0)
		SKIP(return, "no kprobes");

	EXPECT_STREQ("", string_of(fd, "perf_event_attr.kprobe_func"));
	check_hidden(_metadata, fd, "perf_event_attr.config2", attr.kprobe_addr);
}

/* The kernel ignores this word of a breakpoint, and an opener may keep anything there. */
TEST(address_in_another_word)
{
	static char variable;
	struct perf_event_attr attr = watchpoint((uintptr_t)&variable);
	int fd;

	NEED_ROOT();
	attr.config = kernel_address();
	fd = open_event(attr, 0, -1);
	if (!attr.config || fd < 0)
		SKIP(return, "no breakpoints, or no address");
	check_hidden(_metadata, fd, "perf_event_attr.config", attr.config);
}

/* For other PMUs, a large value is an encoding. */
TEST(high_bits_are_shown)
{
	struct perf_event_attr attr = software_event();
	int fd;

	attr.config1 = UINT64_MAX;
	fd = open_event(attr, 0, -1);
	ASSERT_TRUE(geteuid() || drop_privilege());
	EXPECT_STREQ("0xffffffffffffffff", string_of(fd, "perf_event_attr.config1"));
}

static int read_into(void *args)
{
	const long *arg = args;

	return syscall(SYS_read, arg[0], arg[1], sizeof(uint64_t)) < 0;
}

/* read() holds the mutex of the event's context while it waits for this page. */
TEST(holder_stuck_in_page_fault)
{
	static char stack[64 * 1024] __attribute__((aligned(16)));
	const int fd = open_event(software_event(), 0, -1);
	const int uffd = syscall(SYS_userfaultfd, O_NONBLOCK);
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = {
		{ (uintptr_t)page, getpagesize() }, UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffdio_api api = { UFFD_API };
	long args[] = { fd, (long)page };
	pid_t holder, reader;
	int done[2];

	if (uffd < 0)
		SKIP(return, "no userfaultfd");
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_API, &api));
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_REGISTER, &range));
	ASSERT_EQ(0, pipe(done));

	/* Fork first: that takes the same mutex. */
	reader = fork();
	if (!reader) {
		poll(&(struct pollfd){ uffd, POLLIN }, 1, 10000);
		_exit(!*string_of(fd, "perf_event_attr.type") || write(done[1], "", 1) != 1);
	}
	holder = clone(read_into, stack + sizeof(stack), CLONE_VM | SIGCHLD, args);

	EXPECT_EQ(1, poll(&(struct pollfd){ uffd, POLLIN }, 1, 10000));
	EXPECT_EQ(1, poll(&(struct pollfd){ done[0], POLLIN }, 1, 3000));
	end_process(holder);
	end_process(reader);
}

TEST_HARNESS_MAIN
