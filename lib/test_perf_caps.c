// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMUs for tools/testing/selftests/perf_events/caps.c. They accept any event
 * and differ only in one capability, so what is refused, the core has refused.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#define TEST_GENERIC_CONFIG	0x7e57
#define TEST_CLASS_CONFIG	0xc1a5

#define TEST_PMU(flag)	{ .name = "test_cap_" #flag, .capabilities = PERF_PMU_CAP_##flag }

static struct pmu test_pmus[] = {
	{ .name = "test_cap_NONE" },
	TEST_PMU(NO_INTERRUPT),
	TEST_PMU(NO_NMI),
	TEST_PMU(AUX_NO_SG),
	TEST_PMU(EXTENDED_REGS),
	TEST_PMU(EXCLUSIVE),
	TEST_PMU(ITRACE),
	TEST_PMU(NO_EXCLUDE),
	TEST_PMU(AUX_OUTPUT),
	TEST_PMU(EXTENDED_HW_TYPE),
	TEST_PMU(AUX_PAUSE),
	TEST_PMU(AUX_PREFER_LARGE),
};

static int test_event_init(struct perf_event *event)
{
	static const struct perf_exclusive_class class = { "test_class", "test_other" };
	const u32 type = event->attr.type;

	if (type == event->pmu->type && event->attr.config == TEST_CLASS_CONFIG)
		event->exclusive_class = &class;

	/* Where there is no CPU PMU, the core offers generic events to every PMU. */
	if (type == PERF_TYPE_HARDWARE)
		return event->attr.config == TEST_GENERIC_CONFIG ? 0 : -ENOENT;
	return type == event->pmu->type ? 0 : -ENOENT;
}

static int test_add(struct perf_event *event, int flags)
{
	return 0;
}

static void test_nop(struct perf_event *event, int flags)
{
}

static void test_read(struct perf_event *event)
{
}

/* The event's count becomes the number of pages in the first chunk of its buffer. */
static void *test_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct page *page = virt_to_page(pages[0]);

	local64_set(&event->count, PagePrivate(page) ? BIT(page_private(page)) : 1);
	return pages;
}

static void test_free_aux(void *aux)
{
}

static int test_aux_output_match(struct perf_event *event)
{
	return 1;
}

static void unregister_pmus(int count)
{
	while (count--)
		perf_pmu_unregister(&test_pmus[count]);
}

static int __init test_perf_caps_init(void)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(test_pmus); i++) {
		struct pmu *pmu = &test_pmus[i];

		/* No pmu->module: unloading with events open revokes them. */
		pmu->task_ctx_nr = perf_hw_context;
		pmu->event_init = test_event_init;
		pmu->add = test_add;
		pmu->del = test_nop;
		pmu->start = test_nop;
		pmu->stop = test_nop;
		pmu->read = test_read;
		pmu->setup_aux = test_setup_aux;
		pmu->free_aux = test_free_aux;
		pmu->aux_output_match = test_aux_output_match;

		err = perf_pmu_register(pmu, pmu->name, -1);
		if (err) {
			unregister_pmus(i);
			return err;
		}
	}
	return 0;
}
module_init(test_perf_caps_init);

static void __exit test_perf_caps_exit(void)
{
	unregister_pmus(ARRAY_SIZE(test_pmus));
}
module_exit(test_perf_caps_exit);

MODULE_DESCRIPTION("PMUs for testing the PERF_PMU_CAP flags");
MODULE_LICENSE("GPL");
