// SPDX-License-Identifier: GPL-2.0-only
/* Tests of the IBS driver that need the model to produce a particular sample. */
#include <asm/perf_regs.h>

#include "../kselftest_harness.h"
#include "ibs_helpers.h"
#include "ibs_script.h"

#define KERNEL_ADDRESS	0xffffffff81234560ULL
#define FAKE_RIP	0x1230

FIXTURE(scripted) {
};

FIXTURE_SETUP(scripted)
{
}

FIXTURE_TEARDOWN(scripted)
{
	EXPECT_EQ(0, seteuid(0));
	EXPECT_TRUE(ibs_script((uint64_t[IBS_REGISTERS]) {}));
}

/* The body of the first sample of @attr, or NULL. */
static const uint64_t *first_sample(struct perf_event_attr attr, pid_t pid)
{
	struct ring ring;

	pin_to_cpu(sched_getcpu());
	if (!ring_open(&ring, open_event(attr, pid, sched_getcpu())))
		return NULL;
	for (int i = 0; i < 20000000; i++)
		asm volatile("");
	return ring_next(&ring);
}

/* A raw sample has its size and the capabilities, and then the registers from OP_CTL. */
#define RAW(sample, reg)	((sample)[1 + (reg) - OP_CTL])
#define RAW_BRANCH_TARGET(sample)	((sample)[8])
#define RAW_DATA4(sample)		((sample)[9])

TEST_F(scripted, invalid_fields_hide_kernel_addresses)
{
	struct perf_event_attr attr = ibs_event("ibs_op");
	const uint64_t *sample;

	if (access(SWFILT_FORMAT, F_OK))
		SKIP(return, "no swfilt");
	ASSERT_TRUE(ibs_script((uint64_t[IBS_REGISTERS]) {
		[OP_CTL] = 1, [OP_DATA] = DATA_RIP_INVALID, [OP_RIP] = KERNEL_ADDRESS,
		[OP_LINEAR] = KERNEL_ADDRESS, [BRANCH_TARGET] = KERNEL_ADDRESS,
	}));
	ASSERT_EQ(0, seteuid(NOBODY));
	attr.config2 = 1;
	attr.exclude_kernel = 1;
	attr.sample_type = PERF_SAMPLE_RAW;
	sample = first_sample(attr, 0);

	ASSERT_NE(NULL, sample);
	EXPECT_EQ(0, RAW(sample, OP_RIP));
	EXPECT_EQ(0, RAW(sample, OP_LINEAR));
	EXPECT_EQ(0, RAW_BRANCH_TARGET(sample));
}

TEST_F(scripted, weight_has_no_stack_bytes)
{
	struct perf_event_attr attr = ibs_event("ibs_op");
	const uint64_t *sample;

	ASSERT_TRUE(ibs_script((uint64_t[IBS_REGISTERS]) {
		[OP_CTL] = 1, [OP_DATA3] = DATA3_MISSED_LOAD | DATA3_LATENCY(300),
	}));
	attr.sample_type = PERF_SAMPLE_WEIGHT_STRUCT;
	sample = first_sample(attr, -1);

	ASSERT_NE(NULL, sample);
	EXPECT_EQ(300, *sample);
}

/* On a stock kernel this overruns the stack, which KASAN reports. */
TEST_F(scripted, ninth_register)
{
	struct perf_event_attr attr = ibs_event("ibs_op");
	const uint64_t *sample;

	ASSERT_TRUE(ibs_script((uint64_t[IBS_REGISTERS]) { [OP_CTL] = 1, [OP_DATA4] = 0x1234 }));
	attr.sample_type = PERF_SAMPLE_RAW;
	sample = first_sample(attr, -1);

	ASSERT_NE(NULL, sample);
	if (!(*sample >> 32 & 1 << 10))
		SKIP(return, "no IbsOpData4");
	EXPECT_EQ(0x1234, RAW_DATA4(sample));
}

TEST_F(scripted, user_registers_are_those_of_the_nmi)
{
	struct perf_event_attr attr = ibs_event("ibs_op");
	const uint64_t *sample;

	ASSERT_TRUE(ibs_script((uint64_t[IBS_REGISTERS]) { [OP_CTL] = 1, [OP_RIP] = FAKE_RIP }));
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1ULL << PERF_REG_X86_IP;
	sample = first_sample(attr, -1);

	/* The IP, the ABI of the registers, and the register. */
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(FAKE_RIP, sample[0]);
	EXPECT_EQ(PERF_SAMPLE_REGS_ABI_64, sample[1]);
	EXPECT_NE(FAKE_RIP, sample[2]);
}

TEST(sigtrap_on_6_1)
{
	struct perf_event_attr attr = ibs_event("ibs_op");

	if (strncmp(read_text("/proc/sys/kernel/osrelease"), "6.1.", 4))
		SKIP(return, "later kernels take it");
	attr.disabled = 1;
	attr.remove_on_exec = 1;
	EXPECT_EQ(0, try_event(attr));
	attr.sigtrap = 1;
	EXPECT_EQ(-EINVAL, try_event(attr));
}

TEST_HARNESS_MAIN
