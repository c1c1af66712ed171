#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bench.sh [successful_runs]: the guest's part of `make bench`.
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

# Stock perf explains nothing here, so this is the price of the explanation.
compare_starved()
{
	local stock ours

	for _ in $(seq 0 "$runs"); do
		timed stock taskset -c "$2" perf-stock stat -e "$3" true
		timed ours taskset -c "$2" perf stat -e "$3" true
	done
	stock=$(median stock) ours=$(median ours)
	printf '%-44s %8d %8d %7sx\n' "$1" $((stock / 1000)) $((ours / 1000)) "$(ratio "$ours" "$stock")"
}

explaining_starvation()
{
	runs=15
	hold fd pinned 4 -1 0 >/dev/null
	printf '\n%-44s %8s %8s %8s\n' 'perf stat of an event that never runs' 'Stock ms' 'Ours ms' slower
	compare_starved 'Starved' 0 branches
	hold files software 200000 0 0 >/dev/null
	compare_starved 'Starved, 200,000 files' 0 branches
	for _ in $(seq 10); do hold fd software 1000 0 -1 >/dev/null; done
	compare_starved 'Starved, and 10,000 other events' 0 branches
	compare_starved 'Bound to another CPU, and 10,000 other events' 1 branches/cpu=0/
	kill_leftovers
}

listing_events()
{
	local events open=0 time kib

	runs=1
	printf '\n%-16s %9s %8s %12s %8s\n' Command Events ms 'us an event' 'RSS MiB'
	for events in 1000 10000 100000; do
		while ((open < events)); do
			hold fd software 1000 0 -1 >/dev/null
			open=$((open + 1000))
		done
		for options in '' '--per-fd --json'; do
			# shellcheck disable=SC2086 # a list of words
			read -r time kib < <(/usr/bin/time -f '%e %M' perf who $options 2>&1 >/dev/null)
			awk -v options="$options" -v events=$events -v time="$time" -v kib="$kib" 'BEGIN {
				printf "%-16s %9d %8d %12.0f %8.1f\n", options ? "who -f --json" : "who",
				       events, time * 1e3, time * 1e6 / events, kib / 1024 }'
		done
	done
}

# With --icount, a microsecond is a thousand instructions.
successful_runs()
{
	local command stock ours

	runs=5
	for command in stat 'record -B -N --no-bpf-event'; do
		# shellcheck disable=SC2086 # a list of words
		set -- $command -e cycles -o /dev/null true
		for _ in $(seq 0 $runs); do
			timed stock taskset -c 0 perf-stock "$@"
			timed ours taskset -c 0 perf "$@"
		done
		stock=$(median stock) ours=$(median ours)
		awk -v name="perf $1 that succeeds" -v a="$stock" -v b="$ours" 'BEGIN {
			printf "%-28s %12d %12d %+7.2f%%\n", name, a * 1000, b * 1000, 100 * (b - a) / a }'
	done
}

if [ $# = 0 ]; then
	naming_a_holder
	explaining_starvation
	listing_events
else
	"$1"
fi
