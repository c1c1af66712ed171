// SPDX-License-Identifier: GPL-2.0
/*
 * The effects of PERF_PMU_CAP flags that a selftest cannot reach. This is built
 * in because no module but KVM may call perf_create_mediated_pmu().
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

static struct perf_event *create_event(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.type = test_pmu.type;
	attr.disabled = 1;
	return perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
}

static int try_event(struct perf_event_attr attr)
{
	struct perf_event *event = create_event(attr);

	if (!IS_ERR(event))
		perf_event_release_kernel(event);
	return PTR_ERR_OR_ZERO(event);
}

static void no_interrupt_spares_kernel_counters(struct kunit *test)
{
	register_pmu(test, PERF_PMU_CAP_NO_INTERRUPT);
	KUNIT_EXPECT_EQ(test, try_event((struct perf_event_attr){ .sample_period = 1000 }), 0);
}

static const struct perf_event_attr samples_simd = {
	.sample_type = PERF_SAMPLE_REGS_INTR,
	.sample_simd_regs_enabled = 1,
};

static void with_simd_regs(struct kunit *test)
{
	register_pmu(test, PERF_PMU_CAP_SIMD_REGS);
	KUNIT_EXPECT_EQ(test, try_event(samples_simd), 0);
}

static void without_simd_regs(struct kunit *test)
{
	register_pmu(test, 0);
	KUNIT_EXPECT_EQ(test, try_event(samples_simd), -EOPNOTSUPP);
}

#ifdef CONFIG_PERF_GUEST_MEDIATED_PMU
static void need_mediated_pmu(struct kunit *test)
{
	if (perf_create_mediated_pmu())
		kunit_skip(test, "an event that includes guests exists, such as the NMI watchdog");
	perf_release_mediated_pmu();
}

static int create_event_beside_vm(struct kunit *test, bool exclude_guest)
{
	int err;

	KUNIT_ASSERT_EQ(test, perf_create_mediated_pmu(), 0);
	err = try_event((struct perf_event_attr){ .exclude_guest = exclude_guest });
	perf_release_mediated_pmu();
	return err;
}

static int create_vm_beside_event(struct kunit *test, bool exclude_guest)
{
	const struct perf_event_attr attr = { .exclude_guest = exclude_guest };
	struct perf_event *event = create_event(attr);
	int err;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	err = perf_create_mediated_pmu();
	if (!err)
		perf_release_mediated_pmu();
	perf_event_release_kernel(event);
	return err;
}

static void with_mediated_vpmu(struct kunit *test)
{
	need_mediated_pmu(test);
	register_pmu(test, PERF_PMU_CAP_MEDIATED_VPMU);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, false), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, true), 0);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, false), -EBUSY);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, true), 0);
}

static void without_mediated_vpmu(struct kunit *test)
{
	need_mediated_pmu(test);
	register_pmu(test, 0);
	KUNIT_EXPECT_EQ(test, create_event_beside_vm(test, false), 0);
	KUNIT_EXPECT_EQ(test, create_vm_beside_event(test, false), 0);
}
#endif /* CONFIG_PERF_GUEST_MEDIATED_PMU */

static struct kunit_case caps_cases[] = {
	KUNIT_CASE(no_interrupt_spares_kernel_counters),
	KUNIT_CASE(with_simd_regs),
	KUNIT_CASE(without_simd_regs),
#ifdef CONFIG_PERF_GUEST_MEDIATED_PMU
	KUNIT_CASE(with_mediated_vpmu),
	KUNIT_CASE(without_mediated_vpmu),
#endif
	{}
};

static struct kunit_suite caps_suite = {
	.name		= "perf_caps",
	.test_cases	= caps_cases,
};

kunit_test_suite(caps_suite);
