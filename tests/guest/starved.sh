#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# starved.sh CASE...: events that never ran, where perf's own tests cannot go.
# shellcheck source=lib.sh
. /tests/lib.sh

six='{branches,branches,branches,branches,branches,branches}'

group_against_watchdog()
{
	run perf stat -e "$six" true
	has 'sysctl kernel.nmi_watchdog=0'
	lacks 'try again|PID'

	run "${as_user[@]}" perf stat -e "$six" true
	has '^Not counted: branches:u$'
	has '^The NMI watchdog is on, and normally holds a counter\.$'
	has '^To stop the watchdog: sysctl kernel.nmi_watchdog=0$'
	lacks 'try again|PID'

	sysctl kernel.nmi_watchdog=0
	trap 'sysctl kernel.nmi_watchdog=1' EXIT
	run "${as_user[@]}" perf stat -e "$six" true
	lacks 'not counted|watchdog'
}

user_against_root()
{
	hold fd pinned 8 -1 0
	run "${as_user[@]}" taskset -c 0 perf stat -e "$core_pmu/branches/u" true
	has "^$core_pmu had no free counter while the task ran\\.\$"
	has 'could not be inspected for lack of privilege'
	lacks 'try again'
	# Intel's watchdog has a fixed counter, which branches cannot use.
	[ -e $pmus/ibs_op ] || lacks watchdog
	names
}

hybrid()
{
	atom=$(hold fd pinned:cpu_atom 8 -1 1)
	run taskset -c 0 perf stat true
	lacks 'Not counted|PID|watchdog'

	hold fd pinned 8 -1 0
	run taskset -c 1 perf stat -e branches true
	has '^Not counted: cpu_atom/branches/$'
	has '^cpu_atom had no free counter while the task ran\.$'
	names "$atom"
}

precise()
{
	bystander=$(hold fd pinned 1 -1 0)
	holder=$(hold fd pinned:precise:raw:0x2cd 1 -1 0)
	run perf record -C 0 -B -N -o /dev/null -e cpu/event=0xcd,umask=2/pp true
	has '^This precise event can use only counter 0\.$'
	names "$holder"
	lacks "$bystander|watchdog"
}

cgroups()
{
	local pinned

	mkdir -p /sys/fs/cgroup/{busy/inner,idle}
	pinned=$(printf 'branches:D,%.0s' $(seq 8))branches:D
	perf stat -a -e "$pinned" -G idle -o /dev/null sleep 300 &
	perf stat -a -e "$pinned" -G busy -o /dev/null sleep 300 &
	holder=$!
	until [ "$(pidof sleep | wc -w)" = 2 ]; do sleep 0.02; done

	run perf stat -a -e branches -G idle true
	has '<not counted>'
	lacks 'Not counted|PID|watchdog'

	echo $BASHPID >/sys/fs/cgroup/busy/inner/cgroup.procs
	run perf stat -e branches true
	has "^  PID $holder .*, cgroup /busy "
	names "$holder"
	run perf stat -a -e branches -G busy/inner true
	names "$holder"
}

# The original trades places with the copy of a child, and exits with that child.
counting_after_a_swap()
{
	local ready=/tmp/swapped.$BASHPID

	# shellcheck disable=SC2016 # for the inner shell
	taskset -c 0 perf stat -e branches -o /dev/null -- sh -c \
		'sh -c "for i in 1 2 3; do /bin/true; done; : >$0; exec sleep 300" & wait' "$ready" &
	holder=$!
	until [ -e "$ready" ]; do :; done
	run perf who -p "$holder"
	has "^  $holder +perf +branches .* (inactive|active) "
	run unmounted /sys/kernel/debug perf who -p "$holder"
	has "^  $holder +perf +branches .* (inactive|active|inherited) "
}

nothing_turned_away_nothing_searched()
{
	hold fd pinned 8 -1 0
	run taskset -c 1 strace -f -e trace=%file perf stat -e cycles/cpu=0/,cycles/cpu=1/ true
	has '<not counted>'
	lacks 'debug/perf_events|"[0-9]+/(fd|task)'
}

check_each "$@"
