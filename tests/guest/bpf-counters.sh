#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf stat --bpf-counters, which needs a kernel with BTF.
# shellcheck source=lib.sh
. /tests/lib.sh

stat=(perf stat --bpf-counters)

# Fill CPU 0, beside a bystander on CPU 1.
take_counters()
{
	hold fd pinned 1 -1 1
	holder=$(hold fd pinned 8 -1 0)
}

refused()
{
	holder=$(hold fd breakpoint 4 -1 0)
	run "${stat[@]}" -C 0 -e mem:0x2000:w true
	names "$holder"
}

starved_on_a_cpu()
{
	take_counters
	run "${stat[@]}" -a -e branches sleep 0.2
	has '^cpu had no free counter on CPU 0\.$'
	names "$holder"
}

starved_on_a_task()
{
	take_counters
	run "${stat[@]}" -e branches taskset -c 1 sh -c 'sleep 0.1; sleep 0.1'
	has '^ +[0-9,]+ +branches'
	names

	taskset -c 0 sh -c 'while :; do sleep 0.01; done' &
	trap 'kill $!' EXIT
	run "${stat[@]}" -e branches -p $! sleep 1
	has '^cpu had no free counter while the task ran\.$'
	names "$holder"
}

holder_that_left()
{
	hold fd pinned 1 -1 0
	holder=$(hold fd pinned 8 -1 0)
	# A failed pinned event stays off the PMU when there is room again.
	run "${stat[@]}" -C 0 -e branches:D sh -c "sleep 0.2; kill $holder; sleep 0.5"
	has '^Not counted: branches'
	names
}

task_that_slept()
{
	take_counters
	start_task taskset -c 0
	sleep 1
	run "${stat[@]}" -e branches -p "$task" sleep 0.2
	has 'branches'
	lacks 'no free counter'
}

# The second perf opens no event: it reads those of the first.
sharing_the_events_of_another()
{
	take_counters
	"${stat[@]}" -a -e branches -o /dev/null sh -c 'touch /tmp/counting; exec sleep 300' &
	until [ -e /tmp/counting ]; do sleep 0.1; done
	run "${stat[@]}" -a -e branches sleep 0.2
	names "$holder"
}

check_each refused starved_on_a_cpu starved_on_a_task holder_that_left task_that_slept
check_each sharing_the_events_of_another
