#!/bin/bash
# perf who tests (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

plain_list()
{
	start_task
	hold stat -p "$task" -e page-faults:u
	run perf who
	has "^  $holder +perf "
	has " (page-)?faults:u +any +$task "
	lacks "^  $task "
	stop_holders
	run perf who
	lacks "^  $holder "
}

own_task()
{
	start_task
	hold stat -p "$task" -e page-faults:u,page-faults:u,context-switches:uD
	run perf who -p "$holder"
	has '^ +PID +COMMAND +EVENT +CPUS +TARGET +FLAGS +STATE +RUNS$'
	has '^software:$'
	has "^  $holder +perf +(page-)?faults:u x2 +any +$task +i +inactive +100%\$"
	has "^  $holder +perf +(context-switches|cs):u +any +$task +Di +inactive +100%\$"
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
	run perf who --pmu sofware
	has "Did you mean 'software'"
	true &
	wait $!
	for option in -p --target; do
		run perf who "$option" $!
		has "There is no process $!"
	done
	run perf who -u no_such_user
	has "There is no user 'no_such_user'"
	run perf who -G no/such/cgroup
	has "There is no cgroup 'no/such/cgroup'"
	run perf who --why -I 100
	has 'cannot be combined'
	run perf who -e faults -p 1
	has 'no other filter'
	run perf who extra
	has "unexpected argument 'extra'"
	[ "$status" != 0 ] || fail "bad input was accepted"
}

audit()
{
	local bystander

	start_task
	hold stat -p "$task" -e bpf-output:u,cgroup-switches:u
	bystander=$holder
	start_task
	hold stat -p "$task" -e faults:u
	run perf who --json -p "$holder"
	has "\"uid\": $(id -u), \"holder_cgroup\": \"/"
	has '"age": [0-9]+, "type": 1, "config": "0x2"'
	run perf who -v -p "$holder"
	has '^ +age: 0:00:[0-9]+$'
	has '^ +type: 1, config: 0x2$'

	run perf who --target "$task"
	has "^  $holder "
	lacks "^  $bystander "
	run perf who -u "$(id -u)" -G /
	has "^  $bystander +perf +bpf-output:u "
	has "^  $bystander +perf +cgroup-switches:u "
	run perf who -u 54321
	has '^No perf events found'
}

changes()
{
	perf who -I 50 --json --pmu software >"$workdir/changes" &
	local watcher=$!

	start_task
	sleep 0.3
	hold stat -p "$task" -e alignment-faults:u
	until grep -q "\"opened\".* $holder," "$workdir/changes"; do
		kill -0 "$watcher" || return
		sleep 0.05
	done
	stop_holders
	until grep -q "\"closed\".* $holder," "$workdir/changes"; do sleep 0.05; done
	kill "$watcher"
	out=$(cat "$workdir/changes")
	once '^\{"time": [0-9.]+, "change": "opened", .*"event": "alignment-faults:u".*\}$'
	lacks '"losing"'
}

forecast_without_hardware()
{
	run perf who -e faults
	has '^Yes'
	[ "$status" = 0 ] || fail "not 0 for yes"
	run perf who -e software/config=999/
	has '^No: it would not open'
	has 'no such event'
	[ "$status" = 1 ] || fail "not 1 for no"
}

pmus=/sys/bus/event_source/devices
counters=$(cat $pmus/cpu/caps/num_counters 2>/dev/null)

repeat() { yes "$2" | head -n "$1" | paste -sd,; }

totals()
{
	run perf who
	has "^cpu: $counters .*counters on each CPU\$"
	lacks 'No perf events found'
	! grep -qs 1 /proc/sys/kernel/nmi_watchdog || has 'watchdog'
}

capacity()
{
	local many=$((2 * counters))

	hold stat -C 1 -e branches:D,branches:D
	hold stat -C 0 -e "$(repeat "$many" branches)"
	sleep 0.2
	run perf who
	has "^  CPU 0: [01] pinned, $many events taking turns, 0 .*free\$"
	has "^  CPU 1: [23] pinned, ($((counters - 2))|$((counters - 3))) .*free\$"
	has "^  $holder +perf +branches x$many +0 +all +[iH-]+ +shared +[3-5][0-9]%\$"
	lacks '.{81}'
	run perf who --per-fd -C 1
	has 'branches .* active +100% +[0-9]$'
	lacks 'CPU 0|.{81}'
	run perf who --json -C 0
	has "\"name\": \"cpu\", \"counters\": $counters, .*\"unpinned\": $many, "
	has "\"unpinned\": $many, \"take_turns\": true"

	hold stat -C 0 -e mem:0x1000:w
	run perf who --pmu breakpoint
	has '^breakpoint: 4 slots on each CPU$'
	has '^  CPU 0: 1 in use, 3 free$'
}

why()
{
	local collector

	hold stat -C 1 -e branches
	run perf who --why
	has '^No selected event has lost'

	hold stat -C 0 -e "$(repeat $((2 * counters)) branches)"
	collector=$holder
	hold stat -C 0 -e branch-misses
	sleep 0.2
	run perf who --why -p "$holder"
	has "^Events of PID $holder \\(perf\\):\$"
	has '^branch-misses ran for [0-9]+% of the time'
	has "^  PID $collector .* events, taking turns\$"
	run perf who --why --json -p "$holder"
	has "\"cause\": \"multiplexed\", .*\"pid\": $collector,"

	perf who -I 200 -p "$holder" >"$workdir/losing" &
	started+=("$!")
	for _ in $(seq 300); do
		! grep -qs 'losing$' "$workdir/losing" || break
		sleep 0.1
	done
	# Two more intervals must not repeat it.
	sleep 0.5
	out=$(cat "$workdir/losing")
	once '^[0-9:]+ losing$'
}

forecast()
{
	hold stat -C 0 -e "$(repeat 32 branches:D)"
	run perf who -e branches -C 1
	[ "$status" = 0 ] || fail "CPU 1 has room"
	run perf who -e branches -C 0
	has '^No: it would open, but not get all its time'
	has '^cpu would have no free counter on CPU 0\.$'
	has "^  PID $holder .* pinned counters\$"
	lacks 'shared'
	[ "$status" = 1 ] || fail "not 1 for no"

	start_task
	taskset -pc 1 "$task" >/dev/null
	run perf who -e "{branches,branches}" --target "$task"
	[ "$status" = 0 ] || fail "the task has room"
	run perf who --json -e "$(repeat 20 branches)" -C 1
	has '"answer": "no", "opens": true'
	has '"cause": "own-events"'
	stop_holders

	# A pinned event would push this one off its counter, if it were enabled.
	hold stat -C 1 -e "$(repeat $((counters - 1)) branches)"
	run perf who -e branches:D,branches:D -C 1
	[ "$status" = 0 ] || fail "it would go ahead"
	! grep -q '^turned_away_by' "/proc/$holder"/fdinfo/* || fail "somebody was disturbed"
}

run_cases bad_input forecast_without_hardware
[ -z "$counters" ] || run_cases totals
if kernel_describes_events; then
	run_cases plain_list own_task audit changes
	if [ "$(id -u)" = 0 ] && [ "$(nproc)" -gt 1 ]; then
		run_cases filters
		[ -z "$counters" ] || [ "$(uname -m)" != x86_64 ] || run_cases capacity why forecast
	fi
fi
finish
