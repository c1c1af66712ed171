#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bench.sh [PART]...: the guest's part of `make bench`. The PARTs need --icount.
# shellcheck source=lib.sh
. /tests/lib.sh

# timed NAME COMMAND...: add the microseconds that COMMAND takes to the times of NAME.
timed()
{
	local start=${EPOCHREALTIME/./}

	"${@:2}" >/dev/null 2>&1
	echo $((${EPOCHREALTIME/./} - start)) >>"/tmp/$1.times"
}

# The median of the times of NAME, less the first, which warms up. They are then forgotten.
median()
{
	sed 1d "/tmp/$1.times" | sort -n | sed -n "$((runs / 2 + 1))p"
	rm "/tmp/$1.times"
}

ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }

# compare_naming FILES ARGUMENT...
compare_naming()
{
	local files=$1 stock listing walk

	shift
	run perf "$@"
	names "$holder"
	# In turns, so that a change in the host's load hits them all.
	for _ in $(seq 0 "$runs"); do
		timed stock perf-stock "$@"
		timed listing perf "$@"
		# As for an ordinary user, or root on a kernel that has only fdinfo.
		umount /sys/kernel/debug
		timed walk perf "$@"
		mount -t debugfs debug /sys/kernel/debug
	done
	stock=$(median stock) listing=$(median listing) walk=$(median walk)
	idle[$1]=${idle[$1]:-$listing}
	printf '%-7s %9d %8d %8d %7sx %7sx %8d %7sx\n' "$1" "$files" $((stock / 1000)) \
		$((listing / 1000)) "$(ratio "$stock" "$listing")" "$(ratio "$listing" "${idle[$1]}")" \
		$((walk / 1000)) "$(ratio "$stock" "$walk")"
}

naming_a_holder()
{
	local -A idle
	local files open=0

	# The usual holder: it has its events mapped, and sleeps in poll().
	perf record -a -e intel_pt// -o /dev/null >/dev/null 2>&1 &
	holder=$!
	disown
	until perf who | grep -q 'intel_pt.*active'; do :; done

	printf '\n%-7s %9s %8s %8s %8s %8s %8s %8s\n' Command 'Files' 'Stock' 'Listing' faster 'vs idle' 'Walk' faster
	printf '%-7s %9s %8s %8s %8s %8s %8s\n' '' open ms ms '' '' ms
	for files in 0 2000 200000 1000000; do
		runs=$((files > 2000 ? 3 : 31))
		# In processes of uneven size, the largest with half of the new files.
		while ((open < files)); do
			count=$((files - open > 500 ? (files - open) / 2 : files - open))
			hold files software $count 0 0 >/dev/null
			open=$((open + count))
		done
		compare_naming $files stat -e intel_pt// true
		compare_naming $files record -e intel_pt// -o /dev/null true
	done
	kill_leftovers
}

# With --icount, a microsecond is a thousand instructions.
millions() { awk -v us="$1" 'BEGIN { printf "%.2f", us / 1000 }'; }

# row TITLE ARGUMENT...: our perf and, unless the builtin is ours alone, stock perf.
row()
{
	local title=$1 stock=0

	shift
	for _ in $(seq 0 "$runs"); do
		[ "$1" = who ] || taskset -c 0 cpu-time perf-stock "$@" >>/tmp/stock.times
		taskset -c 0 cpu-time perf "$@" >>/tmp/ours.times
	done
	ours=$(median ours)
	if [ "$1" = who ]; then
		printf '%-58s %9s %9s\n' "$title" - "$(millions "$ours")"
	else
		stock=$(median stock)
		printf '%-58s %9s %9s %8s\n' "$title" "$(millions "$stock")" "$(millions "$ours")" \
			"$(awk -v a="$ours" -v b="$stock" 'BEGIN { printf "%.3fx", a / b }')"
	fi
}

# --quiet turns the watching off. Stock perf shows what else it saves.
watching()
{
	local title=$1 program quiet times=()

	shift
	for program in perf-stock perf; do
		for quiet in '' --quiet; do
			for _ in $(seq 0 "$runs"); do
				taskset -c 0 cpu-time $program "$1" $quiet "${@:2}" >>/tmp/watching.times
			done
			times+=("$(median watching)")
		done
	done
	printf '%-58s %9s %9s %+7.2f%%\n' "$title: watching" "$(millions "${times[0]}")" \
		"$(millions $((times[2] - times[3] - times[0] + times[1])))" \
		"$(ratio $((100 * (times[2] - times[3] - times[0] + times[1]))) "${times[0]}")"
}

repeat() { yes "$2" | head -n "$1" | paste -sd,; }

record=(record -B -N --no-bpf-event --synth=no -o /dev/null)

healthy_runs()
{
	row 'Healthy stat' stat -e cycles true
	row 'Healthy stat, 0.1 s' stat -e cycles sleep 0.1
	row 'Healthy stat, 10 s' stat -e cycles sleep 10
	row 'Healthy stat, default events' stat sleep 1
	row 'Healthy record' "${record[@]}" -e cycles true
	for n in 300 3000; do
		task=$(hold threads software $n 0 -1)
		row "Healthy stat -p, $n idle threads" stat -p "$task" sleep 2
		row "Healthy record -p, $n idle threads" "${record[@]}" -e cycles -p "$task" sleep 2
		kill_leftovers
	done
	for n in 100 1000; do
		seq $n | sed 's,^,/sys/fs/cgroup/idle,' | xargs mkdir -p
		row "Healthy stat --for-each-cgroup, $n idle" stat -a -e cycles,instructions \
			--for-each-cgroup 'idle.*' true
	done
}

watched_runs()
{
	local runs=9

	watching 'Healthy stat' stat -e cycles true
	watching 'Healthy stat, 10 s' stat -e cycles sleep 10
	watching 'Default events, which take turns' stat sleep 1
	watching 'Healthy record, 10 s' "${record[@]}" -e cycles sleep 10
	runs=1
	task=$(hold threads software 3000 0 -1)
	watching 'Healthy stat -p, 3000 threads' stat -p "$task" sleep 2
	watching 'Healthy record -p, 3000 threads' "${record[@]}" -e cycles -p "$task" sleep 2
	kill_leftovers
}

# Each question, with CPU 0's counters, breakpoint slots and PT taken.
questions()
{
	row "$1: busy PMU" stat -e intel_pt// true
	row "$1: ten breakpoints" stat -C 0 -e "$(repeat 10 mem:0x2000:w)" true
	row "$1: invalid event" stat -e mem:0x2000:r true
	row "$1: never ran, -r 10" stat -r 10 -e branches true
	row "$1: multiplexed" stat -C 1 -e branches sleep 0.05
	row "$1: who -p" who -p "$holder"
	row "$1: who -e" who -e branches -C 0
}

take_pmus()
{
	hold fd intel_pt 1 -1 0 >/dev/null
	hold fd breakpoint 4 -1 0 >/dev/null
	hold fd flexible 8 -1 1 >/dev/null
	holder=$(hold fd pinned 4 -1 0)
}

other_events()
{
	local open=0

	take_pmus
	for n in 0 10000 100000; do
		for ((; open < n; open += 1000)); do hold fd software 1000 0 -1 >/dev/null; done
		questions "$n other events"
		row "$n other events: who" who
	done
	kill_leftovers
}

other_things()
{
	take_pmus
	for n in 100 1000; do
		for _ in $(seq $((n > 100 ? n - 100 : n))); do sleep 3000 & disown; done
		row "$n processes: never ran" stat -e branches true
		row "$n processes: who --why" who --why
	done
	killall sleep
	for n in 100 1000; do
		row "$n of our own events starved" stat -e "$(repeat $n branches)" true
		row "$n of our own events multiplexed" stat -C 1 -e "$(repeat $n branches)" sleep 0.05
	done
	kill_leftovers
}

# A profiler that has an event for each thread, on the PMU in question.
events_of_the_pmu()
{
	local open=0

	take_pmus
	for n in 10000 100000; do
		for ((; open < n; open += 1000)); do hold fd disabled 1000 0 -1 >/dev/null; done
		row "$n events of that PMU: never ran" stat -e branches true
		row "$n events of that PMU: multiplexed" stat -C 1 -e branches sleep 0.05
	done
	kill_leftovers
}

many_cpus()
{
	row "$(nproc) CPUs: healthy stat -a" stat -a -e cycles true
	for ((cpu = 0; cpu < $(nproc); cpu++)); do hold fd pinned 4 -1 $cpu >/dev/null; done
	row "$(nproc) CPUs: stat -a, never ran" stat -a -e branches true
	row "$(nproc) CPUs: who" who
	kill_leftovers
}

# The module cannot be unloaded, so this comes last.
other_pmus()
{
	take_pmus
	insmod /modules/many_pmus.ko
	questions '300 PMUs'
}

instructions()
{
	runs=1
	ulimit -n 100000
	shorten_kallsyms env
	printf '\n%-58s %9s %9s\n' 'Millions of guest instructions' Stock Ours
	for part; do "$part"; done
}

# With random addresses, page faults vary, and QEMU translates the code anew for each run.
echo 0 >/proc/sys/kernel/randomize_va_space

if [ $# = 0 ]; then
	naming_a_holder
else
	instructions "$@"
fi
