#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Stop the NMI watchdog for the suites that follow, as in most virtual machines.
# shellcheck source=lib.sh
. /tests/lib.sh

frees_its_counter()
{
	echo 0 >/proc/sys/kernel/nmi_watchdog
	run perf who
	lacks 'watchdog'
}

check_each frees_its_counter
