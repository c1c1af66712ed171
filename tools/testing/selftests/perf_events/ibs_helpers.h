/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_PERF_IBS_HELPERS_H
#define SELFTESTS_PERF_IBS_HELPERS_H

#include "event_helpers.h"

#define IBS_PERIOD	0x40000
#define RING_PAGES	128
#define SWFILT_FORMAT	"/sys/bus/event_source/devices/ibs_op/format/swfilt"

#define NEED_IBS() \
	do { \
		NEED_ROOT(); \
		if (pmu_type("ibs_op") < 0) \
			SKIP(return, "no IBS"); \
		ASSERT_EQ(0, pin_to_cpu(sched_getcpu())); \
	} while (0)

static inline struct perf_event_attr ibs_event(const char *pmu)
{
	return (struct perf_event_attr) { .type = pmu_type(pmu), .sample_period = IBS_PERIOD };
}

/* The linker defines these for the section "hot_text". */
extern const char __start_hot_text[], __stop_hot_text[];

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	uint64_t offset;
};

/* Nothing is consumed, so the ring fills once and no record wraps. */
static inline bool ring_open(struct ring *ring, int fd)
{
	*ring = (struct ring) {
		.fd = fd,
		.page = mmap(NULL, (RING_PAGES + 1) * getpagesize(), PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0),
	};
	return ring->page != MAP_FAILED;
}

/* The body of the next sample, or NULL. */
static inline const void *ring_next(struct ring *ring)
{
	while (ring->offset < __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE)) {
		const struct perf_event_header *header =
			(void *)ring->page + ring->page->data_offset + ring->offset;

		ring->offset += header->size;
		if (header->type == PERF_RECORD_SAMPLE)
			return header + 1;
	}
	return NULL;
}

#endif /* SELFTESTS_PERF_IBS_HELPERS_H */
