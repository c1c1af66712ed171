// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read an event of the sample driver from two CPUs at once. BPF does that
 * without any lock of the core's, as the driver's own timer does once a second.
 */
#include "../kselftest_harness.h"
#include "bpf_call.h"
#include "rig_helpers.h"

#define READS_PER_RUN	500

/* A program that reads @event many times. */
static int load_reader(int event)
{
	const int key = 0;
	const int map = BPF(BPF_MAP_CREATE, args_.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
			    args_.key_size = 4, args_.value_size = 4, args_.max_entries = 1);
	const struct bpf_insn one_read[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map }, {},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = key },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read },
	};
	static struct bpf_insn program[READS_PER_RUN * ARRAY_SIZE(one_read) + 1];

	BPF(BPF_MAP_UPDATE_ELEM, args_.map_fd = map, args_.key = (uintptr_t)&key,
	    args_.value = (uintptr_t)&event);
	for (size_t i = 0; i < ARRAY_SIZE(program); i++)
		program[i] = one_read[i % ARRAY_SIZE(one_read)];
	program[ARRAY_SIZE(program) - 1] = (struct bpf_insn){ BPF_JMP | BPF_EXIT };
	return BPF(BPF_PROG_LOAD, args_.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
		   args_.insn_cnt = ARRAY_SIZE(program), args_.insns = (uintptr_t)program,
		   args_.license = (uintptr_t)"GPL");
}

static pid_t start_reader(int program, int cpu)
{
	const pid_t pid = fork();

	if (!pid) {
		pin_to_cpu(cpu);
		for (int i = 0; i < 4000; i++)
			BPF(BPF_PROG_TEST_RUN, args_.test.prog_fd = program);
		_exit(0);
	}
	return pid;
}

struct reading {
	uint64_t before, count, after;
};

/* The quickest of several, which bounds the count most tightly. */
static struct reading take_reading(int fd)
{
	struct reading best = { .after = UINT64_MAX };

	for (int i = 0; i < 100; i++) {
		struct reading reading = { .before = now_ns() };

		if (read(fd, &reading.count, sizeof(reading.count)) < 0)
			err(1, "read");
		reading.after = now_ns();
		if (reading.after - reading.before < best.after - best.before)
			best = reading;
	}
	return best;
}

/* The device counts the nanoseconds of CLOCK_MONOTONIC, so the bounds are exact. */
TEST(no_update_is_lost_or_doubled)
{
	const struct perf_event_attr nanoseconds = { .type = pmu_type("sample_pmu"), .config = 1 };
	const int fd = open_event(nanoseconds, -1, 0), program = load_reader(fd);
	const struct reading first = take_reading(fd);
	const pid_t readers[] = { start_reader(program, 0), start_reader(program, 1) };
	struct reading last;

	ASSERT_TRUE(exits_cleanly(readers[0]) && exits_cleanly(readers[1]));
	last = take_reading(fd);
	EXPECT_GE(last.count - first.count, last.before - first.after);
	EXPECT_LE(last.count - first.count, last.after - first.before);
}

TEST_HARNESS_MAIN
