# SPDX-License-Identifier: GPL-2.0-only
obj-$(CONFIG_SAMPLE_PERF_PMU) += sample_pmu.o
