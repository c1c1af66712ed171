// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_PMU_CAP_MEDIATED_VPMU has an effect only while KVM has taken the PMU,
 * through functions that no other module may call. Hence a built-in test.
 */
#include <kunit/test.h>
#include <linux/perf_event.h>

static struct pmu test_pmu;

static int test_event_init(struct perf_event *event)
{
	return event->attr.type == test_pmu.type ? 0 : -ENOENT;
}

static int test_add(struct perf_event *event, int flags)
{
	return 0;
}

static void test_del(struct perf_event *event, int flags)
{
}

static void test_read(struct perf_event *event)
{
}

static void unregister_pmu(void *pmu)
{
	perf_pmu_unregister(pmu);
}

static void register_pmu(struct kunit *test, int capabilities)
{
	if (perf_create_mediated_pmu())
		kunit_skip(test, "an event that includes guests exists, such as the NMI watchdog");
	perf_release_mediated_pmu();

	test_pmu = (struct pmu) {
		.task_ctx_nr	= perf_hw_context,
		.capabilities	= capabilities,
		.event_init	= test_event_init,
		.add		= test_add,
		.del		= test_del,
		.read		= test_read,
	};
	KUNIT_ASSERT_EQ(test, perf_pmu_register(&test_pmu, "test_mediated", -1), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unregister_pmu, &test_pmu), 0);
}

static struct perf_event *create_event(bool exclude_guest)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= test_pmu.type,
		.disabled	= 1,
		.exclude_guest	= exclude_guest,
	};

	return perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
}

static int create_event_beside_vm(struct kunit *test, bool exclude_guest)
{
	struct perf_event *event;

	KUNIT_ASSERT_EQ(test, perf_create_mediated_pmu(), 0);
	event = create_event(exclude_guest);
	if (!IS_ERR(event))
		perf_event_release_kernel(event);
	perf_release_mediated_pmu();
	return PTR_ERR_OR_ZERO(event);
}

static int create_vm_beside_event(struct kunit *test, bool exclude_guest)
{
	struct perf_event *event = create_event(exclude_guest);
	int err;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	err = perf_create_mediated_pmu();
	if (!err)
		perf_release_mediated_pmu();
	perf_event_release_kernel(event);
	return err;
}

static void with_flag(struct kunit *test)
{
	register_pmu(test, PERF_PMU_CAP_MEDIATED_VPMU);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, false), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, true), 0);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, false), -EBUSY);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, true), 0);
}

static void without_flag(struct kunit *test)
{
	register_pmu(test, 0);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, false), 0);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, false), 0);
}

static struct kunit_case mediated_cases[] = {
	KUNIT_CASE(with_flag),
	KUNIT_CASE(without_flag),
	{}
};

static struct kunit_suite mediated_suite = {
	.name		= "perf_mediated_vpmu",
	.test_cases	= mediated_cases,
};

kunit_test_suite(mediated_suite);
