// SPDX-License-Identifier: GPL-2.0
/* Test how 'perf c2c' counts loads that a peer's cache served. No hardware is needed. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "arm-spe-decoder/arm-spe-decoder.h"
#include "arm-spe-decoder/arm-spe-pkt-decoder.h"
#include "arm-spe.h"
#include "auxtrace.h"
#include "debug.h"
#include "event.h"
#include "header.h"
#include "mem-events.h"
#include "mem-info.h"
#include "strbuf.h"
#include "tests.h"

#define HIT(level)	(PERF_MEM_S(LVL, level) | PERF_MEM_S(LVL, HIT))
#define SNOOP(result)	PERF_MEM_S(SNOOP, result)
#define PEER		PERF_MEM_S(SNOOPX, PEER)
#define REMOTE		PERF_MEM_S(REMOTE, REMOTE)

static const struct {
	const char *name;
	u64 source;
	struct c2c_stats expected;
} sources[] = {
	{ "own L2", HIT(L2), { .ld_l2hit = 1 } },
	{ "peer core", HIT(L2) | PEER, { .ld_l2hit = 1, .lcl_peer = 1 } },
	{ "peer core, modified",
	  HIT(L2) | SNOOP(HITM) | PEER,
	  { .lcl_hitm = 1, .lcl_peer = 1, .hitm_peer = 1 } },
	{ "peer cluster", HIT(L3) | PEER, { .ld_llchit = 1, .lcl_peer = 1 } },
	{ "remote, level unknown",
	  PERF_MEM_S(LVL, NA) | REMOTE | PEER,
	  { .rmt_hit = 1, .rmt_peer = 1 } },
	{ "remote, snoop hit", HIT(REM_CCE1) | SNOOP(HIT) | PEER, { .rmt_hit = 1, .rmt_peer = 1 } },
	{ "remote, modified",
	  HIT(REM_CCE2) | SNOOP(HITM) | PEER,
	  { .rmt_hitm = 1, .rmt_peer = 1, .hitm_peer = 1 } },
	{ "remote, with a level", HIT(L3) | REMOTE | PEER, { .rmt_hit = 1, .rmt_peer = 1 } },
	{ "remote, modified, no peer flag", HIT(REM_CCE1) | SNOOP(HITM), { .rmt_hitm = 1 } },
	{ "remote, no snoop result", HIT(REM_CCE1), {} },
};

static int test__decode(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		struct c2c_stats stats = {}, expected = sources[i].expected;
		struct mem_info *mi = mem_info__new();

		TEST_ASSERT_VAL("no memory", mi);
		mem_info__daddr(mi)->addr = 0x1000;
		mem_info__data_src(mi)->val = PERF_MEM_S(OP, LOAD) | sources[i].source;
		c2c_decode_stats(&stats, mi);
		mem_info__put(mi);

		expected.nr_entries = 1;
		expected.load = 1;
		expected.nomap = 1;
		expected.tot_hitm = expected.lcl_hitm + expected.rmt_hitm;
		expected.tot_peer = expected.lcl_peer + expected.rmt_peer;
		TEST_ASSERT_VAL(sources[i].name, !memcmp(&stats, &expected, sizeof(stats)));
	}
	return TEST_OK;
}

#define SPE_PMU_TYPE	10
#define EVENT_ID	1
#define WORKLOAD_PID	1000
#define CODE		0x400000
#define SHARED_LINE	0x410040
#define PRIVATE_LINE	0x410100
#define LATENCY		200

#define SNOOPED_MODIFIED	(ARM_SPE_DATA_SNOOPED | ARM_SPE_HITM)

#define MIDR_NEOVERSE_N1	0x410fd0c0
#define MIDR_HISILICON_HIP12	0x480fd060

/* Two threads of one process take turns at the two halves of a cache line. */
struct spe_load {
	int repeat;
	u64 address;
	u8 source;
	u32 events;
};

static const struct spe_machine {
	const char *name;
	u64 midr;
	struct spe_load loads[6];
	int local, remote;
} machines[] = {
	{ "Neoverse", MIDR_NEOVERSE_N1, .local = 5, .remote = 11, .loads = {
		{ 9, PRIVATE_LINE, ARM_SPE_COMMON_DS_L1D, 0 },
		{ 2, SHARED_LINE, ARM_SPE_COMMON_DS_PEER_CORE, 0 },
		{ 3, SHARED_LINE, ARM_SPE_COMMON_DS_PEER_CLUSTER, 0 },
		{ 4, SHARED_LINE + 32, ARM_SPE_COMMON_DS_REMOTE, 0 },
		{ 7, SHARED_LINE + 32, ARM_SPE_COMMON_DS_REMOTE, SNOOPED_MODIFIED },
	} },
	{ "HiSilicon", MIDR_HISILICON_HIP12, .local = 2, .remote = 7, .loads = {
		{ 9, PRIVATE_LINE, ARM_SPE_HISI_HIP_L1, 0 },
		{ 2, SHARED_LINE, ARM_SPE_HISI_HIP_PEER_CPU_HITM, 0 },
		{ 3, SHARED_LINE + 32, ARM_SPE_HISI_HIP_PEER_CLUSTER_HITM, 0 },
		{ 4, SHARED_LINE + 32, ARM_SPE_HISI_HIP_REMOTE_SOCKET_HITM, 0 },
	} },
};

/* Bits 5:4 of a header give the size of the payload. */
static void add_packet(struct strbuf *trace, u8 header, u64 payload)
{
	const u64 bytes = htole64(payload);

	strbuf_addch(trace, header);
	strbuf_add(trace, &bytes, 1 << (header >> 4 & 3));
}

static void add_load(struct strbuf *trace, const struct spe_load *load)
{
	add_packet(trace, SPE_HEADER0_ADDRESS | SPE_ADDR_PKT_HDR_INDEX_INS,
		   CODE + load->address % 64);
	add_packet(trace, SPE_HEADER0_OP_TYPE | SPE_OP_PKT_HDR_CLASS_LD_ST_ATOMIC, 0);
	add_packet(trace, SPE_HEADER0_EVENTS | 2 << 4, BIT(EV_RETIRED) | load->events);
	add_packet(trace, SPE_HEADER0_COUNTER | SPE_CNT_PKT_HDR_INDEX_TOTAL_LAT, LATENCY);
	add_packet(trace, SPE_HEADER0_ADDRESS | SPE_ADDR_PKT_HDR_INDEX_DATA_VIRT, load->address);
	add_packet(trace, SPE_HEADER0_SOURCE, load->source);
	strbuf_addch(trace, SPE_HEADER0_END);
}

static void add_trace(struct strbuf *data, const struct spe_machine *machine, int cpu)
{
	struct perf_record_auxtrace event = {
		.header = { PERF_RECORD_AUXTRACE, 0, sizeof(event) },
		.idx = cpu, .tid = WORKLOAD_PID, .cpu = cpu,
	};
	struct strbuf trace = STRBUF_INIT;

	for (const struct spe_load *load = machine->loads; load->repeat; load++) {
		for (int i = 0; i < load->repeat && (int)(load->address % 64 / 32) == cpu; i++)
			add_load(&trace, load);
	}
	while (trace.len % 8)
		strbuf_addch(&trace, SPE_HEADER0_PAD);

	event.size = trace.len;
	strbuf_add(data, &event, sizeof(event));
	strbuf_add(data, trace.buf, trace.len);
	strbuf_release(&trace);
}

static void add_spe_info(struct strbuf *data, u64 midr)
{
	const u64 head[ARM_SPE_AUXTRACE_PRIV_MAX] = {
		[ARM_SPE_HEADER_VERSION] = ARM_SPE_HEADER_CURRENT_VERSION,
		[ARM_SPE_HEADER_SIZE] = ARM_SPE_AUXTRACE_PRIV_MAX,
		[ARM_SPE_PMU_TYPE_V2] = SPE_PMU_TYPE,
		[ARM_SPE_CPUS_NUM] = 2,
	};
	u64 cpu[ARM_SPE_CPU_PRIV_MAX] = {
		[ARM_SPE_CPU_NR_PARAMS] = ARM_SPE_CPU_PRIV_MAX - ARM_SPE_CPU_MIDR,
		[ARM_SPE_CPU_MIDR] = midr,
		[ARM_SPE_CPU_PMU_TYPE] = SPE_PMU_TYPE,
	};
	const struct perf_record_auxtrace_info info = {
		.header = { PERF_RECORD_AUXTRACE_INFO, 0,
			    sizeof(info) + sizeof(head) + 2 * sizeof(cpu) },
		.type = PERF_AUXTRACE_ARM_SPE,
	};

	strbuf_add(data, &info, sizeof(info));
	strbuf_add(data, head, sizeof(head));
	for (; cpu[ARM_SPE_CPU] < 2; cpu[ARM_SPE_CPU]++)
		strbuf_add(data, cpu, sizeof(cpu));
}

static void add_mapping(struct strbuf *data)
{
	const size_t size = offsetof(struct perf_record_mmap, filename) + 16;
	/* The PID and TID, the CPU, and the ID of the event. */
	const u64 sample_id[] = { (u64)WORKLOAD_PID << 32 | WORKLOAD_PID, 0, EVENT_ID };
	const struct perf_record_mmap event = {
		.header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, size + sizeof(sample_id) },
		.pid = WORKLOAD_PID, .tid = WORKLOAD_PID, .start = CODE, .len = 0x20000,
		.filename = "/false-sharing",
	};

	strbuf_add(data, &event, size);
	strbuf_add(data, sample_id, sizeof(sample_id));
}

/* Two CPUs in one node: 'perf c2c' needs no other feature. */
static void write_recording(FILE *file, const struct spe_machine *machine)
{
	static const u32 nr_cpus[] = { 2, 2 };
	static const struct {
		u32 nr_nodes, node, memory[4], cpus_len;
		char cpus[4];
	} nodes = { .nr_nodes = 1, .cpus_len = 4, .cpus = "0-1" };
	struct perf_file_header header = {
		.magic = 0x32454c4946524550ULL,	/* PERFILE2 */
		.size = sizeof(header),
	};
	struct {
		struct perf_event_attr attr;
		struct perf_file_section ids;
	} event = {
		.attr = {
			.type = SPE_PMU_TYPE, .size = sizeof(event.attr), .sample_period = 1,
			.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_IDENTIFIER,
			.sample_id_all = 1,
		},
		.ids = { sizeof(header), sizeof(u64) },
	};
	struct perf_file_section features[2];
	struct strbuf data = STRBUF_INIT;
	const u64 id = EVENT_ID;

	add_spe_info(&data, machine->midr);
	add_mapping(&data);
	add_trace(&data, machine, 0);
	add_trace(&data, machine, 1);

	header.attr_size = sizeof(event);
	header.attrs = (struct perf_file_section) { sizeof(header) + sizeof(id), sizeof(event) };
	header.data = (struct perf_file_section) { header.attrs.offset + sizeof(event), data.len };
	__set_bit(HEADER_NRCPUS, header.adds_features);
	__set_bit(HEADER_NUMA_TOPOLOGY, header.adds_features);
	features[0] = (struct perf_file_section) {
		header.data.offset + data.len + sizeof(features), sizeof(nr_cpus)
	};
	features[1] =
		(struct perf_file_section){ features[0].offset + sizeof(nr_cpus), sizeof(nodes) };

	fwrite(&header, sizeof(header), 1, file);
	fwrite(&id, sizeof(id), 1, file);
	fwrite(&event, sizeof(event), 1, file);
	fwrite(data.buf, data.len, 1, file);
	fwrite(features, sizeof(features), 1, file);
	fwrite(nr_cpus, sizeof(nr_cpus), 1, file);
	fwrite(&nodes, sizeof(nodes), 1, file);
	strbuf_release(&data);
}

static bool check_report(FILE *report, const struct spe_machine *machine)
{
	int lines = 0, offsets = 0;
	char *line = NULL;
	size_t size = 0;
	bool ok = true;

	while (getline(&line, &size, report) > 0) {
		int total, local, remote, loads, remote_latency, local_latency;
		unsigned long long address;

		pr_debug("%s", line);
		if (sscanf(line, "%*d 0x%llx %*s %*d %*f%% %d %d %d %*d %d",
			   &address, &total, &local, &remote, &loads) == 5) {
			lines++;
			ok &= address == SHARED_LINE && local == machine->local &&
			      remote == machine->remote && total == local + remote &&
			      loads == total;
		} else if (sscanf(line, "%*f%% %*f%% %*f%% %*f%% %*f%% 0x%llx %*s %*d 0x%*x %d %d",
				  &address, &remote_latency, &local_latency) == 3) {
			offsets++;
			ok &= (address ? remote_latency : local_latency) == LATENCY;
		}
	}
	free(line);
	return ok && lines == 1 && offsets == 2;
}

static int test__report(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		char path[] = "/tmp/perf-c2c-peer-XXXXXX", command[128];
		FILE *file = fdopen(mkstemp(path), "w"), *report;
		bool ok;

		TEST_ASSERT_VAL("no temporary file", file);
		write_recording(file, &machines[i]);
		fclose(file);

		snprintf(command, sizeof(command),
			 "/proc/%d/exe c2c report -d peer --stdio -i %s 2>&1", getpid(), path);
		report = popen(command, "r");
		ok = report && check_report(report, &machines[i]);
		ok &= report && !pclose(report);
		unlink(path);
		TEST_ASSERT_VAL(machines[i].name, ok);
	}
	return TEST_OK;
}

static struct test_case tests__c2c_peer[] = {
	TEST_CASE("Decode data sources", decode),
	TEST_CASE("Find false sharing in an Arm SPE recording", report),
	{ .name = NULL }
};

struct test_suite suite__c2c_peer = {
	.desc = "c2c peer snooping",
	.test_cases = tests__c2c_peer,
};
