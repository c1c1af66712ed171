#!/bin/bash
# perf says why an event ran for only a part of its time, and what helps (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

spin=(perf test -w noploop 0.2)
fast=(-B -N --synth=no)

# The PMU of CPU 0, and an event of it that has no fixed counter.
pmus=/sys/bus/event_source/devices
pmu=$(cd $pmus && compgen -G cpu || compgen -G cpu_core || compgen -G 'armv8*' | head -n1)
general=branches
[[ $pmu != armv8* ]] || general=stall_frontend
event=$pmu/$general/
counters=$(cat "$pmus/$pmu/caps/num_counters" 2>/dev/null)

repeat() { yes "$2" | head -n "$1" | paste -sd,; }

# A collector that wants twice the counters there are.
hold_many() { hold stat "$@" -e "$(repeat $((2 * counters)) "$event")"; }

has_all_its_time() { lacks '\([0-9.]+%\)|not counted|of the time|No samples'; }

# visit DELAY SECONDS EVENTS: in the background as $visitor, hold EVENTS on CPU 0 for a while.
visit()
{
	(sleep "$1"; exec perf stat -C 0 -e "$3" -o /dev/null sleep "$2" 2>/dev/null) &
	visitor=$!
	started+=("$visitor")
}

own_list()
{
	local fit

	run perf stat -C 0 -e "$(repeat $((counters + 3)) "$event")" sleep 0.2
	once "^$pmu: $((counters + 3)) events shared $counters counters and ran "
	has ' and ran [0-9-]+% of the time; only [0-9]+ fit\.$'
	lacks 'PID|watchdog|estimate|Try'

	fit=$(sed -n 's/.*; only \([0-9]*\) fit\.$/\1/p' <<<"$out")
	run perf stat -C 0 -e "$(repeat "${fit:-1}" "$event")" sleep 0.1
	has_all_its_time
}

own_choice()
{
	run perf stat -ddd -C 0 sleep 0.3
	lacks 'of the time|PID|shared'

	hold stat -C 0 -e "$(repeat 32 "$event")"
	run perf stat -C 0 sleep 0.4
	has "^  PID $holder .* 32 events, taking turns\$"
}

collector()
{
	hold stat -C 1 -e cycles
	local bystander=$holder

	hold_many -C 0
	run perf stat -C 0 -e "$event" sleep 0.2
	says "$event ran for [1-6][0-9]% of the time, so its count is an estimate\\."
	says "The $pmu PMU has $counters .*counters on each CPU\\. They had to"
	says 'They had to be shared on CPU 0, with:'
	has "^  PID $holder .*  CPU 0  $((2 * counters)) events, taking turns\$"
	says 'which takes time from them'
	lacks "PID $bystander |possible|Stop"
	[ "$(suggested)" = "perf stat -C 0 -e ${event}D sleep 0.2" ] || fail "another command"
	run_suggested && has_all_its_time

	run perf stat -C 0 -e "{$event,$event},task-clock" -- sh -c "sleep 0.2 # it's"
	run_suggested '}:D,task-clock' && has_all_its_time

	record "${fast[@]}" -C 0 -e "$event" sleep 0.2
	says "$event ran for [1-6][0-9]% of the time, and had no samples in the rest\\."
	has "^  PID $holder "
	run_suggested && has_all_its_time
}

formats()
{
	hold_many -C 0
	run perf stat -x, -C 0 -e "$event" sleep 0.2
	[ "$(wc -l <<<"$out")" = 1 ] || fail "more than the count"
	run perf stat -j -C 0 -e "$event,faults" sleep 0.2
	[ "$(wc -l <<<"$out")" = 2 ] || fail "more than the counts"
	once '"reason"'
	has "\"cause\" : \"multiplexed\", \"share\" : [1-6][0-9], \"holders\" : "
	has "\"holders\" : \\[.*\"pid\" : $holder, "
	run perf stat --quiet -C 0 -e "$event" -o "$workdir/counts" sleep 0.2
	[ -z "$out" ] || fail "not quiet"
	record -q "${fast[@]}" -C 0 -e "$event" sleep 0.2
	[ -z "$out" ] || fail "not quiet"
}

fewer_events()
{
	local fit

	hold stat -C 0 -e "$(repeat 2 "${event}D")"
	run perf stat -C 0 -e "$(repeat "$counters" "$event")" sleep 0.2
	has "^  PID $holder .*  2 pinned counters\$"
	lacks 'Try|D modifier'
	fit=$(sed -n "s/^With only the first \\([0-9]*\\) of these $counters events, .*/\\1/p" \
	      <<<"$out")
	[ -n "$fit" ] || fail "no number that fits"
	run perf stat -C 0 -e "$(repeat "${fit:-1}" "$event")" sleep 0.1
	has_all_its_time

	run perf stat -C 0 -e "{$(repeat $((counters - 1)) "$event")}" sleep 0.1
	has '^Not counted'
	run_suggested "e $event,$event" && lacks 'not counted'
}

free_cpu()
{
	hold_many -C 0
	run taskset -c 0 perf stat -e "$event" "${spin[@]}"
	has '^CPU 1 has room: run the task there, as with taskset -c 1\.$'
	run_suggested '' taskset -c 0 && has_all_its_time
	run taskset -c 1 perf stat -e "$event" "${spin[@]}"
	has_all_its_time
}

two_tools_on_one_task()
{
	taskset -c 0 perf test -w noploop 60 &
	task=$!
	started+=("$task")
	hold_many -p "$task"
	run perf stat -p "$task" -e "$event" sleep 0.2
	says 'shared while the task ran, with:'
	has "^  PID $holder .*  task $task  $((2 * counters)) events, taking turns\$"
	lacks 'has room'
	run_suggested && has_all_its_time
}

said_in_time()
{
	hold_many -C 0
	# The workload shows what had been said by then.
	# shellcheck disable=SC2016,SC2094 # for the inner shell
	perf stat -C 0 -e "$event" -- sh -c 'sleep 2.5; cp "$0" "$0.early"' "$workdir/log" \
		2>"$workdir/log"
	out=$(cat "$workdir/log.early")
	has "^  PID $holder "
	out=$(cat "$workdir/log")
	once "PID $holder "
}

at_its_interval()
{
	visit 0.5 1.5 "$(repeat $((2 * counters)) "$event")"
	run perf stat -C 0 -e "$event" -I 300 sleep 2.5
	once "PID $visitor "
	# The interval before may have lost enough to be explained.
	out=$(grep -m1 -B99 -A1 -E '\(([0-8][0-9]|[0-9])\.[0-9]+%\)' <<<"$out")
	has "^$event ran for "
}

came_and_went()
{
	visit 0.5 0.6 "$(repeat $((2 * counters)) "$event")"
	run perf stat -j -C 0 -e "$event" sleep 2.5
	has "\"pid\" : $visitor, \"comm\" : \"perf\", \"earlier\" : true"

	visit 1 0.6 "$(repeat 32 "${event}D")"
	record "${fast[@]}" -C 0 -e "$event" sleep 2.5
	once "PID $visitor "
	lacks 'Stop|Try'
}

came_afterwards()
{
	hold stat -C 0 -e "$(repeat 32 "${event}D")"
	disown "$holder"
	# shellcheck disable=SC2016 # for the inner shell
	run perf stat -C 0 -e "${event}D" -- sh -c '
		kill -9 $0; sleep 0.1
		perf stat -C 0 -e "$1" -o /dev/null sh -c ": >$2; exec sleep 3" >/dev/null 2>&1 &
		echo "late $!"
		until [ -e "$2" ]; do sleep 0.02; done' \
		"$holder" "$(repeat 32 "${event}D")" "$workdir/late"
	visitor=$(sed -n 's/^late //p' <<<"$out")
	started+=("$visitor")
	has '^Not counted'
	lacks "PID $visitor "
}

throttling()
{
	local limit=/proc/sys/kernel/perf_event_max_sample_rate old

	old=$(cat "$limit")
	echo 1000 >"$limit" 2>/dev/null || return
	record "${fast[@]}" -e cpu-clock -c 20000 perf test -w noploop 0.5
	has '^Throttled: cpu-clock$'
	says 'stopped it [0-9]+ times, for about [5-9][0-9]% of its time'
	has 'perf_event_max_sample_rate, which is 1000,'
	run_suggested ' -F 250 ' && lacks 'Throttled'
	echo "$old" >"$limit"
}

ibs_is_taken()
{
	hold record -a -e ibs_op//D
	if [ -e "$pmus/ibs_op/format/swfilt" ]; then
		record "${fast[@]}" -e cycles:ppu "${spin[@]}"
		run_suggested ' -e cycles:u ' && has_all_its_time
	fi
	record "${fast[@]}" -e ibs_op// "${spin[@]}"
	run_suggested ' -e cycles ' && has_all_its_time
}

[ "$(id -u)" = 0 ] && [ "$(nproc)" -gt 1 ] && [ -n "$counters" ] &&
	[ -e /sys/kernel/debug/perf_events ] || exit 2

# Cases can be named, to run only those.
[ $# = 0 ] || { run_cases "$@"; finish; }
run_cases own_list own_choice collector formats fewer_events two_tools_on_one_task said_in_time \
	  at_its_interval came_and_went came_afterwards throttling
has_pmu cpu_atom || run_cases free_cpu
! has_pmu ibs_op || run_cases ibs_is_taken
finish
