#!/bin/bash
# perf who tests
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

own_task()
{
	start_task
	hold stat -p "$task" -e page-faults:u,page-faults:u,context-switches:uD
	run perf who -p "$holder"
	has '^ +PID +COMMAND +EVENT +CPUS +TARGET +FLAGS +STATE$'
	has '^software:$'
	has "^  $holder +perf +(page-)?faults:u x2 +any +$task +i +inactive\$"
	has "^  $holder +perf +(context-switches|cs):u +any +$task +Di +inactive\$"
	has '^Flags:.*D: pinned'
	lacks '.{81}'

	run perf who --per-fd -p "$holder"
	[ "$(grep -cE "^  $holder/[0-9]+ " <<<"$out")" = 3 ] || fail "not three descriptors"

	run perf who --json -p "$holder"
	has "\"pid\": $holder, \"comm\": \"perf\", \"command\": \"perf stat -p $task "
	has "\"count\": 2, \"scope\": \"task\", \"tids\": \\[$task\\]"
}

filters()
{
	hold stat -C 0 -e page-faults
	local first=$holder

	hold stat -a -e sched:sched_process_exec
	run perf who
	has "^  $first +perf +(page-)?faults +0 +all"
	has "^  $holder +perf +sched:sched_process_exec"
	has ' 0-[0-9]+ +all'
	lacks '.{81}'

	for options in --pmu=tracepoint '--pmu trace*' '--pmu tracepoint//' -C1 '--cpu 1-1' \
		       "-p $holder" "--pid=1,$holder" "-p 1 -p $holder"; do
		read -ra words <<<"$options"
		run perf who "${words[@]}"
		has "^  $holder "
		lacks "^  $first "
	done
	run perf who -p "$first $holder"
	has "^  $first "
}

bad_input()
{
	run perf who --pmu no_such_pmu
	has "No PMU matches 'no_such_pmu'"
	run perf who -p 12x
	has "'12x' is not a process ID"
	run perf who -C 1-0
	has "'1-0' is not a CPU"
	run perf who -C 30000
	has 'There is no CPU 30000'
	run perf who extra
	has "unexpected argument 'extra'"
	[ "$status" != 0 ] || fail "bad input was accepted"
}

run_cases bad_input
if kernel_describes_events; then
	run_cases own_task
	[ "$(id -u)" != 0 ] || [ "$(nproc)" = 1 ] || run_cases filters
fi
finish
