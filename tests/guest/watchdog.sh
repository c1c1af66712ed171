#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Start the NMI watchdog for the suites that follow, as most real machines have it.
# shellcheck source=lib.sh
. /tests/lib.sh

takes_a_counter()
{
	echo 1 >/proc/sys/kernel/nmi_watchdog
	run perf who --pmu cpu
	has '\[watchdog\]'
}

check_each takes_a_counter
