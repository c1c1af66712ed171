#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# demo.sh PART: what `make demo` shows.
# shellcheck source=lib.sh
. /tests/lib.sh

heading() { printf '\n=== %s\n' "$*"; }

# Run a command, and leave out what has nothing to do with the point.
show()
{
	local prefix=() prompt='#'

	if [ "$1" = --user ]; then
		prefix=("${as_user[@]}" sh -c 'cd && exec "$@"' -)
		prompt='$'
		shift
	fi
	printf '\n%s %s\n' "$prompt" "$*"
	"${prefix[@]}" "$@" >/tmp/shown 2>&1
	sed -E 's/ +$//; /^$|schedstat|Woken up|seconds (time|user|sys)|^Error:$/d' /tmp/shown
}

# compare [--user] ARGUMENT...
compare()
{
	local user=()

	[ "$1" != --user ] || { user=(--user); shift; }
	show "${user[@]}" perf-stock "$@"
	show "${user[@]}" perf "$@"
}

# Start a command in the background, and wait until it has enabled an event of PMU $1.
start()
{
	local pmu=$1

	shift
	"$@" >/dev/null 2>&1 &
	disown
	until grep -sA6 "^pmu_name:.$pmu" /proc/$!/fdinfo/* | grep -q 'active$'; do
		kill -0 $! || exit
		sleep 0.05
	done
}

intel()
{
	heading "Intel PT is busy, and another perf is only a bystander"
	start cpu perf stat -a -e cycles
	start intel_pt perf record -a -e intel_pt//
	compare record -e intel_pt// true

	heading "A busy event among good ones"
	compare stat -e task-clock,intel_pt// true

	heading "What the kernel says about the holder"
	show cat "$(grep -l intel_pt /proc/$!/fdinfo/* | head -n1)"
}

amd()
{
	heading "An agent has pinned every counter of CPU 0"
	hold fd pinned 6 -1 0 >/dev/null
	compare stat -C 0 -e cycles true

	heading "A collector has more events on CPU 1 than there are counters"
	hold fd flexible 12 -1 1 >/dev/null
	compare stat -C 1 -e cycles sleep 0.2

	heading "Who is using which PMU"
	start ibs_fetch perf record -a -e ibs_fetch//
	show perf who

	heading "Would an event run now, and if not, why?"
	show perf who -e cycles -C 0
	kill_leftovers

	heading "IBS for an ordinary user"
	compare --user mem record -B -N find /usr -name none

	heading "A request that IBS cannot meet"
	compare record -e cycles:pppH true
}

ibs_on_one_task()
{
	local kernel=Patched

	[ -e /sys/kernel/debug/perf_events ] || kernel=Stock
	heading "$kernel Linux 6.1: a precise event on one task, with Debian 12's perf and with ours"
	mkdir /tmp/empty
	show /share/perf-6.1 record -e cycles:pp ls empty
	show perf record -e cycles:pp ls empty
}

"$1"
