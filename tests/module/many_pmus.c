// SPDX-License-Identifier: GPL-2.0-only
/* As many uncore PMUs as a large server has. They stay until the guest ends. */
#include "empty_pmu.h"

static struct pmu pmus[300];
static char names[ARRAY_SIZE(pmus)][16];

static int __init many_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(pmus); i++) {
		pmus[i] = (struct pmu)EMPTY_PMU(perf_invalid_context, empty_event_init);
		snprintf(names[i], sizeof(names[i]), "many_%d", i);
		/* Failing would free the PMUs before this one. A warning ends the guest. */
		WARN_ON(perf_pmu_register(&pmus[i], names[i], -1));
	}
	return 0;
}
module_init(many_init);

MODULE_DESCRIPTION("Hundreds of PMUs");
MODULE_LICENSE("GPL");
