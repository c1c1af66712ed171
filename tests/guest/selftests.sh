#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# selftests.sh NAME...: kselftests of the series, or programs of the rig.
# shellcheck source=lib.sh
. /tests/lib.sh

for name; do
	[ "$name" != caps ] || insmod /modules/test_perf_caps.ko
	[ "$name" != sample-readers ] || insmod /modules/sample_pmu.ko
	harness "$name"
	[ "$name" != sample-readers ] || rmmod sample_pmu
done
