#!/bin/bash
# perf says why an event never ran, and blames nobody else (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

# This much work cannot be missed, or mistaken for sleep.
spin=(perf test -w noploop 0.1)

# The PMU of CPU 0, and an event of it that has no fixed counter.
pmus=/sys/bus/event_source/devices
pmu=$(cd $pmus && compgen -G cpu || compgen -G cpu_core || compgen -G 'armv8*' | head -n1)
general=branches
[[ $pmu != armv8* ]] || general=stall_frontend
event=$pmu/$general/

# repeat COUNT TEXT: a list, separated by commas.
repeat() { yes "$2" | head -n "$1" | paste -sd,; }

# hold_all_counters OPTION...
hold_all_counters() { hold stat "$@" -e "$(repeat 32 "${event}D")"; }

silent() { lacks 'PID|Not counted|No samples|watchdog|try again'; }

pinned_counters()
{
	hold stat -C 1 -e cycles:D
	local bystander=$holder

	hold_all_counters -C 0
	run perf stat -C 0 -e "$event,$event" sleep 0.1
	has "<not counted> +$event"
	has "^Not counted: $event\$"
	has "^$pmu had no free counter on CPU 0\\.\$"
	has "PID $holder .*  CPU 0  [0-9]+ pinned counters\$"
	lacks "PID $bystander |possible|^who:"

	run perf stat -v -C 0 -e "$event" true
	has '^who: subject .* turned away [0-9]+ times on CPUs 0 \[driver\] \[first\]$'
	has '^who: culprit .* pinned, may use counters 0x'

	run taskset -c 0 perf stat -e "${event}D" true
	has "PID $holder "
	run taskset -c 0 perf stat -r 2 -e "$event" true
	[ "$(grep -c "PID $holder " <<<"$out")" = 1 ] || fail "not named once"
	run taskset -c 0 perf record -o "$workdir/perf.data" -e "$event" true
	has "^No samples: $event\$"
	has "PID $holder "
	lacks "PID $bystander "

	run taskset -c 1 perf record -o "$workdir/perf.data" -e cycles "${spin[@]}"
	silent
}

only_some_cpus()
{
	hold_all_counters -C 0
	record -a -e "$event" "${spin[@]}"
	has "^No samples on CPU 0: $event\$"
	has "PID $holder "
}

only_where_the_task_ran()
{
	hold_all_counters -C 1
	local bystander=$holder

	hold_all_counters -C 0
	run taskset -c 0 perf stat -e "$event" true
	has "PID $holder "
	lacks "PID $bystander "
}

bound_to_another_cpu()
{
	hold_all_counters -C 0
	run taskset -c 1 perf stat -e "$pmu/$general,cpu=0/,faults" true
	has '<not counted>'
	silent
}

task_only_slept()
{
	start_task
	hold_all_counters -C 0
	run perf stat -p "$task" -e "$event" sleep 0.1
	has '<not counted>'
	silent
	record -p "$task" -e "$event" sleep 0.1
	silent
}

fellow_victim()
{
	hold_all_counters -C 0
	local culprit=$holder

	hold stat -C 0 -e "${event}D"
	run perf stat -C 0 -e "$event" true
	has "PID $culprit "
	lacks "PID $holder "
}

missed_its_turn()
{
	local interval=$pmus/$pmu/perf_event_mux_interval_ms old

	old=$(cat "$interval")
	echo 500 >"$interval"
	hold stat -C 0 -e "$(repeat 32 "$event")"
	run perf stat -C 0 -e "$event" true
	echo "$old" >"$interval"
	# A timer that is running keeps its interval, and would starve the next test.
	sleep 0.5
	has '<not counted>'
	lacks 'PID|Not counted'
}

exclusive_group()
{
	hold stat -C 0 -e "${event}e"
	run taskset -c 0 perf stat -e "$event" true
	has "^An exclusive group had $pmu to itself while the task ran\\.\$"
	has "PID $holder .*  exclusive\$"
	lacks 'watchdog'

	run perf stat -C 0 -e "${event}D,${event}De" true
	lacks "PID $holder "
	has '^To share the PMU, drop the e modifier\.$'
}

fixed_counters()
{
	hold stat -C 0 -e "$pmu/instructions/D"
	local bystander=$holder

	hold_all_counters -C 0
	run taskset -c 0 perf stat -e "$event" true
	has "PID $holder "
	lacks "PID $bystander |watchdog"

	kill -9 "$bystander"
	wait "$bystander" 2>/dev/null
	run taskset -c 0 perf stat -e "$pmu/instructions/,$event" true
	has "[0-9] +$pmu/instructions/"
	has "^Not counted: $event\$"
	has "PID $holder "
}

counter_pair()
{
	hold stat -C 0 -e "$(repeat 4 "${event}D")"
	grep -qs 1 /proc/sys/kernel/nmi_watchdog || hold stat -C 0 -e "${event}D"
	run perf stat -C 0 -e cpu/event=0x3,umask=0xff/ true
	has '^cpu had no free pair of counters on CPU 0\.$'
	has "PID $holder "
}

offcore_registers()
{
	local code=0x2a first

	! grep -qE 'skylake|well|bridge|icelake' "$pmus/$pmu/caps/pmu_name" || code=0xb7
	hold stat -C 0 -e "${event}D"
	local bystander=$holder

	hold stat -C 0 -e "$pmu/event=$code,umask=1,offcore_rsp=0x10001/D"
	first=$holder
	hold stat -C 0 -e "$pmu/event=$code,umask=1,offcore_rsp=0x10002/D"
	run perf stat -C 0 -e "$pmu/event=$code,umask=1,offcore_rsp=0x10004/" true
	has "^$pmu had no free offcore response register on CPU 0\\.\$"
	has "PID $first "
	has "PID $holder "
	lacks "PID $bystander |watchdog|free counter"
}

lbr_filter()
{
	hold stat -C 0 -e "${event}D"
	local bystander=$holder

	hold record -C 0 -j any_call,u -e "${event}D"
	record -C 0 -j cond,u -e "$event" true
	has "^$pmu had no free LBR filter on CPU 0\\.\$"
	has "PID $holder "
	lacks "PID $bystander |watchdog|free counter"
}

topdown()
{
	local group="{$pmu/slots/,$pmu/topdown-retiring/}"

	hold stat -C 0 -e "${event}D"
	local bystander=$holder

	hold stat -C 0 -e "$group:D"
	run perf stat -C 0 -e "$group" true
	has "^$pmu had no free topdown unit on CPU 0\\.\$"
	has "PID $holder "
	lacks "PID $bystander |watchdog"
}

no_aux_buffer()
{
	run perf stat -e intel_pt// true
	has '^intel_pt traces into an AUX buffer, and does not run without one\.$'
	lacks 'PID|watchdog|try again|counter\.'
}

uncore()
{
	hold stat -a -e amd_df/event=0x1f/D
	local bystander=$holder

	hold stat -a -e "$(repeat 8 amd_l3/event=4/D)"
	run perf stat -a -e amd_l3/event=4/ true
	has '^amd_l3 had no free counter on CPU'
	has "PID $holder "
	lacks "PID $bystander |watchdog"
}

pinned_ibs()
{
	hold record -a -e ibs_fetch//D
	local bystander=$holder

	hold record -a -e ibs_op//D
	record -e cycles:pp "${spin[@]}"
	has '^ibs_op had no free counter while the task ran\.$'
	has "PID $holder .* ibs_op//  CPUs? [0-9,-]+  1 pinned counter\$"
	lacks "PID $bystander "
}

[ "$(id -u)" = 0 ] && [ "$(nproc)" -gt 1 ] && has_pmu "$pmu/caps/num_counters" || exit 2

run_cases pinned_counters bound_to_another_cpu task_only_slept fellow_victim missed_its_turn \
	  exclusive_group
has_pmu cpu_atom || run_cases only_some_cpus only_where_the_task_ran
! has_pmu "$pmu/format/offcore_rsp" || run_cases fixed_counters offcore_registers
! grep -qs skylake "$pmus/$pmu/caps/pmu_name" || run_cases lbr_filter
! has_pmu "$pmu/events/slots" || run_cases topdown
! has_pmu intel_pt || run_cases no_aux_buffer
! has_pmu amd_l3 || ! has_pmu amd_df || run_cases uncore
! has_pmu ibs_op || run_cases counter_pair pinned_ibs
finish
