#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# unpatched.sh CASE...: our perf on a stock kernel.
# shellcheck source=lib.sh
. /tests/lib.sh

# Stock 7.3 says which PMU an event is on.
possible_by_pmu()
{
	hold fd software 1 -1 0
	holder=$(hold fd intel_pt 1 -1 0)
	run perf record -e intel_pt// -o /dev/null true
	has "^  possible: PID $holder .*  intel_pt//\$"
	names "$holder"

	run perf stat -e intel_bts// true
	names "$holder"

	run perf who
	has "^  $holder +hold +intel_pt// +\\? +\\? "
	has '^This view is partial'
}

# The times alone show that a CPU-wide event was kept from running, but not by what.
starved_by_pmu()
{
	hold fd software 1 -1 0
	holder=$(hold fd pinned 8 -1 0)
	run perf stat -C 0 -e branches true
	has '^cpu had no room on CPU 0\.$'
	has "^  possible: PID $holder "
	names "$holder"
	lacks 'try again|^Stop'

	# Here they do not, and the hint of stock perf is all that there is.
	run taskset -c 1 perf stat -e cycles/cpu=0/ true
	lacks 'Not counted|PID'
}

group_against_watchdog()
{
	run "${as_user[@]}" perf stat -e "{$(printf 'branches,%.0s' $(seq 5))branches}" true
	has 'nmi_watchdog'
	lacks 'try again|PID'
}

# A stock LTS kernel says nothing.
possible_by_descriptor()
{
	holder=$(hold fd breakpoint 4 -1 0)
	run perf record -C 0 -e mem:0x2000:w -o /dev/null true
	has "^  possible: PID $holder .*  unknown event\$"
	names "$holder"
	run perf who
	has "^  $holder +hold +unknown event x4 "
}

ibs_needs_all_tasks()
{
	run perf record -e cycles:pp -o /dev/null true
	has 'cannot use IBS on one task'
	has 'with -a\.$'
	lacks '^Try'
	perf record -a -e cycles:pp -o /dev/null true

	run perf record -e cycles:pp --call-graph lbr -o /dev/null true
	has 'cannot use IBS on one task'
	has 'no branch stack'
}

check_each "$@"
