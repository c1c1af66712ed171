// SPDX-License-Identifier: GPL-2.0-only
/*
 * hold WAY EVENT COUNT PID CPU: open COUNT events, and keep them in some way
 * that the perf tool itself does not. Prints the PID of the process that should
 * be named and returns, while that process goes on in the background.
 */
#include <elf.h>
#include <err.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/user.h>
#include <asm/ptrace.h>
#include <linux/kvm.h>
#include <linux/userfaultfd.h>

#include "../kselftest.h"
#include "bpf_call.h"
#include "event_helpers.h"

#define MAX_FDS		8

/* An event that has no fixed counter. QEMU's arm64 CPUs do not count branches. */
#ifdef __aarch64__
#define GENERAL_EVENT	PERF_COUNT_HW_STALLED_CYCLES_FRONTEND
#else
#define GENERAL_EVENT	PERF_COUNT_HW_BRANCH_MISSES
#endif

static struct perf_event_attr attr;
static int count, cpu, fds[MAX_FDS], report_fd;
static pid_t target;

static long check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void open_all(void)
{
	for (int i = 0; i < count; i++) {
		const int fd = open_event(attr, target, cpu);

		fds[i % MAX_FDS] = check(fd, "perf_event_open");
	}
}

static void close_all(void)
{
	for (int i = 0; i < count; i++)
		close(fds[i]);
}

static __attribute__((noreturn)) void report_and_wait(void)
{
	dprintf(report_fd, "%d\n", getpid());
	for (;;)
		pause();
}

static void wait_until_orphaned(void)
{
	while (getppid() != 1)
		usleep(1000);
}

static void hold_fd(void)
{
	open_all();
}

/* Files that have nothing to do with perf. EVENT plays no part. */
static void hold_files(void)
{
	for (int i = 0; i < count; i++)
		check(dup(STDIN_FILENO), "dup");
}

static __attribute__((noreturn)) void *idle_thread(void *unused)
{
	for (;;)
		pause();
}

/* Likewise threads. */
static void hold_threads(void)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&thread, &small, idle_thread, NULL))
			errx(1, "pthread_create");
	}
}

static void hold_moved(void)
{
	open_all();
	for (int i = 0; i < count; i++)
		check(dup2(fds[i], 5000 + 700 * i), "dup2");
	close_all();
}

static void hold_shared(void)
{
	open_all();
	if (check(fork(), "fork"))
		for (;;)
			pause();
}

static void hold_inherited(void)
{
	open_all();
	if (check(fork(), "fork"))
		_exit(0);
	wait_until_orphaned();
}

static void *private_table_thread(void *unused)
{
	check(unshare(CLONE_FILES), "unshare");
	open_all();
	report_and_wait();
}

static void hold_private_table(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, private_table_thread, NULL);
	pthread_join(thread, NULL);
}

static void *surviving_thread(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	usleep(50000);
	report_and_wait();
}

static void hold_exited_leader(void)
{
	pthread_t thread;

	open_all();
	pthread_create(&thread, NULL, surviving_thread, (void *)pthread_self());
	pthread_exit(NULL);
}

/* Open the events in a child, which sends them and exits. */
static void get_sent(bool receive)
{
	char control[CMSG_SPACE(sizeof(fds))] = {}, byte = 0;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 }, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = CMSG_SPACE(count * sizeof(int)),
	};
	int sockets[2];

	check(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "socketpair");
	if (!check(fork(), "fork")) {
		open_all();
		*CMSG_FIRSTHDR(&message) = (struct cmsghdr) {
			CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS
		};
		memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), fds, count * sizeof(int));
		_exit(sendmsg(sockets[0], &message, 0) < 0);
	}
	wait(NULL);
	if (receive) {
		check(recvmsg(sockets[1], &message, 0), "recvmsg");
		memcpy(fds, CMSG_DATA(CMSG_FIRSTHDR(&message)), count * sizeof(int));
	}
}

static void hold_passed(void)
{
	get_sent(true);
}

static void hold_in_transit(void)
{
	get_sent(false);
}

static void map_and_close(void)
{
	for (int i = 0; i < count; i++)
		check((long)mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fds[i], 0), "mmap");
	close_all();
}

static void hold_mapping(void)
{
	open_all();
	map_and_close();
}

static void hold_passed_mapping(void)
{
	get_sent(true);
	map_and_close();
}

static int put_in_map(void)
{
	const int map = BPF(BPF_MAP_CREATE, args_.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
			    args_.key_size = 4, args_.value_size = 4, args_.max_entries = MAX_FDS,
			    args_.map_flags = BPF_F_PRESERVE_ELEMS);

	for (int i = 0; i < count; i++) {
		BPF(BPF_MAP_UPDATE_ELEM, args_.map_fd = map, args_.key = (uintptr_t)&i,
		    args_.value = (uintptr_t)&fds[i]);
	}
	close_all();
	return map;
}

static void hold_bpf_map(void)
{
	get_sent(true);
	put_in_map();
}

static void hold_pinned_map(void)
{
	int map;

	open_all();
	map = put_in_map();
	BPF(BPF_OBJ_PIN, args_.bpf_fd = map, args_.pathname = (uintptr_t)"/sys/fs/bpf/held");
	close(map);
}

static void hold_bpf_link(void)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	const int prog = BPF(BPF_PROG_LOAD, args_.prog_type = BPF_PROG_TYPE_PERF_EVENT,
			     args_.insn_cnt = 2, args_.insns = (uintptr_t)return_zero,
			     args_.license = (uintptr_t)"GPL");

	get_sent(true);
	for (int i = 0; i < count; i++) {
		BPF(BPF_LINK_CREATE, args_.link_create.prog_fd = prog,
		    args_.link_create.target_fd = fds[i],
		    args_.link_create.attach_type = BPF_PERF_EVENT);
	}
	close_all();
}

#ifdef __aarch64__
static void set_watchpoints(void)
{
	struct user_hwdebug_state state = {};
	struct iovec used = { &state, offsetof(struct user_hwdebug_state, dbg_regs[count]) };

	for (int i = 0; i < count; i++) {
		state.dbg_regs[i].addr = 0x1000;
		/* One byte, stores, user level, enabled. */
		state.dbg_regs[i].ctrl = 1 << 5 | 2 << 3 | 2 << 1 | 1;
	}
	check(ptrace(PTRACE_SETREGSET, target, NT_ARM_HW_WATCH, &used), "watchpoints");
}
#else
static void set_watchpoints(void)
{
	for (int i = 0; i < count; i++)
		check(ptrace(PTRACE_POKEUSER, target, offsetof(struct user, u_debugreg[i]), 0x1000),
		      "DR");
}
#endif

/* As a debugger does. EVENT plays no part. */
static void hold_ptrace(void)
{
	check(ptrace(PTRACE_ATTACH, target, NULL, NULL), "ptrace");
	waitpid(target, NULL, __WALL);
	set_watchpoints();
}

#ifdef __x86_64__
/* A virtual machine that enables one AMD counter, and halts. EVENT plays no part. */
static void hold_kvm(void)
{
	struct {
		struct kvm_cpuid2 head;
		struct kvm_cpuid_entry2 entries[128];
	} cpuid = { .head.nent = 128 };
	struct {
		struct kvm_msrs head;
		struct kvm_msr_entry entry;
	} msr = { .head.nmsrs = 1, .entry = { .index = 0xc0010000, .data = 0x4300c0 } };
	unsigned char *code =
		mmap(NULL, 0x1000, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct kvm_userspace_memory_region memory = {
		.guest_phys_addr = 0xfffff000,
		.memory_size = 0x1000,
		.userspace_addr = (uintptr_t)code,
	};
	const int kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
	const int vm = check(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	const int vcpu = check(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");

	memset(code, 0xf4, 0x1000);
	check(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory), "KVM_SET_USER_MEMORY_REGION");
	check(ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &cpuid), "KVM_GET_SUPPORTED_CPUID");
	check(ioctl(vcpu, KVM_SET_CPUID2, &cpuid), "KVM_SET_CPUID2");
	check(ioctl(vcpu, KVM_SET_MSRS, &msr), "KVM_SET_MSRS");
	check(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
}
#endif

static void *report_when_stuck(void *uffd)
{
	struct uffd_msg fault;

	check(read((long)uffd, &fault, sizeof(fault)), "userfaultfd");
	report_and_wait();
}

/* In a page fault that nobody answers, with the mutex of the event's context. */
static void hold_stuck(void)
{
	const long uffd = check(syscall(SYS_userfaultfd, 0), "userfaultfd");
	void *page = mmap(NULL, 0x1000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (uintptr_t)page, 0x1000 },
					 UFFDIO_REGISTER_MODE_MISSING };
	pthread_t thread;

	check(ioctl(uffd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }), "UFFDIO_API");
	check(ioctl(uffd, UFFDIO_REGISTER, &range), "UFFDIO_REGISTER");
	pthread_create(&thread, NULL, report_when_stuck, (void *)uffd);
	open_all();
	check(read(fds[0], page, sizeof(uint64_t)), "read");
}

static const struct {
	const char *name;
	void (*hold)(void);
} ways[] = {
	{ "fd", hold_fd },
	{ "files", hold_files },
	{ "threads", hold_threads },
	{ "moved", hold_moved },
	{ "shared", hold_shared },
	{ "inherited", hold_inherited },
	{ "private-table", hold_private_table },
	{ "exited-leader", hold_exited_leader },
	{ "passed", hold_passed },
	{ "in-transit", hold_in_transit },
	{ "mapping", hold_mapping },
	{ "passed-mapping", hold_passed_mapping },
	{ "bpf-map", hold_bpf_map },
	{ "pinned-map", hold_pinned_map },
	{ "bpf-link", hold_bpf_link },
	{ "ptrace", hold_ptrace },
#ifdef __x86_64__
	{ "kvm", hold_kvm },
#endif
	{ "stuck", hold_stuck },
};

static struct perf_event_attr parse_event(const char *name)
{
	struct perf_event_attr event = user_event(PERF_TYPE_HARDWARE, GENERAL_EVENT);

	if (!strcmp(name, "pinned")) {
		event.pinned = 1;
	} else if (!strcmp(name, "flexible") || !strcmp(name, "disabled")) {
		event.disabled = *name == 'd';
	} else if (!strncmp(name, "pinned:", 7)) {
		event = parse_event(name + 7);
		event.pinned = 1;
	} else if (!strncmp(name, "precise:", 8)) {
		event = parse_event(name + 8);
		event.precise_ip = 2;
		event.sample_period = 1000000000;
	} else if (!strncmp(name, "raw:", 4)) {
		event = user_event(PERF_TYPE_RAW, strtoull(name + 4, NULL, 0));
	} else if (!strcmp(name, "cpu_atom")) {
		event.config |= (uint64_t)pmu_type(name) << PERF_PMU_TYPE_SHIFT;
	} else if (!strcmp(name, "software")) {
		event = software_event();
		event.disabled = 1;
	} else if (!strcmp(name, "breakpoint")) {
		event = watchpoint(0x1000);
		event.sample_period = 1;
		event.exclude_kernel = 1;
	} else if (!strcmp(name, "sample_pmu") || !strncmp(name, "amd_", 4)) {
		event = (struct perf_event_attr) { .type = check(pmu_type(name), name) };
	} else if (!strcmp(name, "kprobe")) {
		event = (struct perf_event_attr) {
			.type = pmu_type(name), .kprobe_func = (uintptr_t)"vfs_mkdir",
		};
	} else if (!strcmp(name, "uprobe")) {
		event = (struct perf_event_attr) {
			.type = pmu_type(name), .uprobe_path = (uintptr_t)"/usr/bin/jq",
			.probe_offset = 0x40, .disabled = 1,
		};
	} else {
		event = user_event(check(pmu_type(name), name), 0);
	}
	return event;
}

int main(int argc, char **argv)
{
	const struct rlimit many_files = { 1 << 20, 1 << 20 };
	int report[2];
	char line[32];
	size_t way = 0;
	ssize_t len;

	while (argc >= 6 && way < ARRAY_SIZE(ways) && strcmp(argv[1], ways[way].name))
		way++;
	if (argc < 6 || way == ARRAY_SIZE(ways))
		errx(1, "usage: hold WAY EVENT COUNT PID CPU [TEXT]...");
	attr = parse_event(argv[2]);
	count = atoi(argv[3]);
	target = atoi(argv[4]);
	cpu = atoi(argv[5]);
	setrlimit(RLIMIT_NOFILE, &many_files);

	check(pipe(report), "pipe");
	if (!check(fork(), "fork")) {
		report_fd = report[1];
		dup2(STDIN_FILENO, STDOUT_FILENO);
		ways[way].hold();
		report_and_wait();
	}
	close(report[1]);
	len = read(report[0], line, sizeof(line));
	return len <= 0 || write(STDOUT_FILENO, line, len) != len;
}
