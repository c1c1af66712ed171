#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# losing.sh CASE...: events that missed a part of their time, where perf's own tests cannot go.
# shellcheck source=lib.sh
. /tests/lib.sh

cpu1=/sys/devices/system/cpu/cpu1/online
many=$(printf 'branches,%.0s' $(seq 11))branches
# shellcheck disable=SC2016 # for the inner shell
count='i=0; while [ $i -lt 8000 ]; do i=$((i + 1)); done'

cpu_offline()
{
	trap 'echo 1 >$cpu1' EXIT
	run perf stat -a -e cycles,faults -- sh -c "echo 0 >$cpu1; echo 1 >$cpu1; sleep 0.5"
	has '^Cut short on CPU 1: cycles, faults$'
	has 'offline'
	lacks 'PID|of the time|watchdog'

	run perf record -B -N --synth=no -o /dev/null -a -- sh -c "echo 0 >$cpu1; sleep 0.3"
	has '^Cut short on CPU 1: '
	has '^The CPU went offline\.'
	lacks 'PID|of the time'
}

setuid_exec()
{
	cp /bin/bash /tmp/privileged
	chmod u+s /tmp/privileged
	run "${as_user[@]}" perf stat -e cycles,task-clock /tmp/privileged -p -c "$count"
	has '^Cut short: cycles:u, task-clock:u$'
	has 'set-user-ID'
	run "${as_user[@]}" perf record -B -N --synth=no -o /dev/null /tmp/privileged -p -c "$count"
	has 'set-user-ID'
	run "${as_user[@]}" perf stat -e cycles,task-clock /bin/bash -c "$count"
	lacks 'Cut short'
}

setuid_child()
{
	cp /bin/bash /tmp/privileged
	chmod u+s /tmp/privileged
	run "${as_user[@]}" perf stat -j -e cycles sh -c "/tmp/privileged -p -c '$count'; true"
	has '"cause" : "exec"'
}

removed_cgroup()
{
	mkdir -p /sys/fs/cgroup/{brief,lasting}
	run perf stat -a -e cycles --for-each-cgroup brief,lasting rmdir /sys/fs/cgroup/brief
	has '^The cgroup /?brief was removed during the run\.$'
	lacks 'cgroup /?lasting|PID'
}

removed_pmu()
{
	insmod /modules/removable_pmu.ko revocable=1
	run perf stat -e removable/config=0/,faults rmmod removable_pmu
	has '^Cut short: removable/config=0/$'
	has '^The removable PMU was removed during the run'
}

# The watchdog has one of AMD's six counters.
watchdog_only()
{
	run perf stat -C 0 -e branches,branches,branches,branches,branches,branches sleep 0.2
	has '^branches ran for [0-9-]+% of the time'
	has '^With only the first 5 of these 6 events, all would fit\.$'
	has 'kernel.nmi_watchdog=0'
	names
}

user_beside_root()
{
	perf stat -a -e "$many" -o /dev/null sleep 300 &
	until pidof sleep; do kill -0 $!; done
	run "${as_user[@]}" perf stat -e branches sh -c "$count"
	has 'lack of privilege'
	has '^If the other events are not pinned'
	names
	run_suggested "${as_user[@]}"
	lacks '\([0-9.]+%\)|not counted'
}

# On arm64, CPUs watch each other, and kernel.nmi_watchdog is 1 all the same.
watchdog_without_counter()
{
	[ "$(cat /proc/sys/kernel/nmi_watchdog)" = 1 ] || fail "the watchdog is off"
	perf stat -a -e "$(printf 'cycles,%.0s' $(seq 13))cycles" -o /dev/null sleep 300 &
	until pidof sleep; do kill -0 $!; done
	run "${as_user[@]}" sh -c "perf stat -e cycles sh -c '$count'; perf stat -j -e cycles true
				   perf who"
	has 'lack of privilege'
	lacks watchdog
}

# perf is held up between two events, as a busy host may do to its guest. Nobody else is there.
held_up()
{
	local call

	echo 0 >/proc/sys/kernel/perf_event_paranoid
	trap 'echo 2 >/proc/sys/kernel/perf_event_paranoid' EXIT
	for call in read ioctl; do
		run "${as_user[@]}" strace -o /dev/null -P 'anon_inode:[perf_event]' \
			-e inject=$call:delay_exit=40000 perf stat -dd -C 0 -I 100 sleep 0.15
		has '\([0-9.]+%\)'
		lacks 'of the time|shared|privilege'
	done
}

# perf's own lists for a cgroup and for those within it take turns. Nobody else is there.
nested_cgroups()
{
	local stat=(perf stat -d -C 0 --for-each-cgroup '/,outer,outer/inner' sleep 0.4)

	echo 0 >/proc/sys/kernel/perf_event_paranoid
	mkdir -p /sys/fs/cgroup/outer/inner
	taskset -c 0 perf test -w noploop 60 &
	echo $! >/sys/fs/cgroup/outer/inner/cgroup.procs
	trap 'echo 2 >/proc/sys/kernel/perf_event_paranoid' EXIT
	run "${as_user[@]}" "${stat[@]}"
	has '\([0-9.]+%\)'
	lacks 'of the time|shared|privilege'

	holder=$(hold fd pinned 4 -1 0)
	run "${stat[@]}"
	names "$holder"
}

# A read() of a running event interrupts its CPU.
no_interrupts()
{
	local events

	for events in -ecycles -dd; do
		run strace -y -e trace=read,wait4 perf stat -a -o /dev/null "$events" sleep 1.5
		has '^read.*perf_event]'
		out=$(sed '/^wait4/q' <<<"$out")
		lacks 'perf_event]'
	done
	run strace -e trace=%file perf stat -a -e cycles sleep 1.2
	lacks 'debug/perf_events|fdinfo|"[0-9]+/(fd|task)'
}

top_and_trace()
{
	perf stat -a -e "$many" -o /dev/null sleep 300 &
	holder=$!
	until pidof sleep; do kill -0 $!; done
	run perf trace --no-syscalls -a -e branches/period=100000000/ sleep 0.3
	has 'ran for [0-9]+% of the time'
	names $holder

	sleep 300 | perf top --stdio -d 1 -e branches >/tmp/top.log 2>&1 &
	timeout 60 sh -c "until grep -q 'PID $holder ' /tmp/top.log; do sleep 0.2; done"
}

switch_output()
{
	(sleep 1.5; exec perf stat -C 0 -e "$many" -o /dev/null sleep 300) &
	holder=$!
	run perf record -B -N --synth=no -o /tmp/switched --switch-output=1s -C 0 -e branches sleep 4
	[ "$(grep -c "PID $holder " <<<"$out")" = 1 ] || fail "not named once"
	out=$(sed -n "/PID $holder /,\$p" <<<"$out")
	has 'dump data'
}

unpatched_own_list()
{
	run perf stat -e "$many" sh -c "$count"
	has '^cpu: 12 events shared [0-9] counters and ran [0-9-]+% of the time; only [0-9] fit\.$'
	lacks PID
	run perf stat -dd sh -c "$count"
	lacks 'of the time'
}

unpatched_collector()
{
	perf stat -a -e "$many" -o /dev/null sleep 300 &
	holder=$!
	until pidof sleep; do kill -0 $!; done
	run perf stat -a -e branches -- sh -c 'sleep 2.5; echo ending >&2'
	has "^  possible: PID $holder "
	out=$(sed '/^ending/q' <<<"$out")
	has '^branches ran for [0-9]+% of the time'
	run perf record -B -N --synth=no -o /dev/null -a -e branches sleep 0.2
	has "^  possible: PID $holder "
	run_suggested env
	lacks 'of the time'
}

shorten_kallsyms env
check_each "$@"
umount /proc/kallsyms
