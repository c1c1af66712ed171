#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# drivers.sh CASE...: drivers that come and go, and the PMU model itself.
# shellcheck source=lib.sh
. /tests/lib.sh

sample_driver()
{
	insmod /modules/sample_pmu.ko
	# Long enough for the 32-bit counter of nanoseconds to wrap.
	perf stat -x, -o /tmp/counts -a -e '{sample_pmu/microseconds/,sample_pmu/nanoseconds/}' sleep 5 &
	until run perf who --pmu sample_pmu && grep -q nanoseconds <<<"$out"; do kill -0 $!; done
	has "^  $! +perf +sample_pmu/microseconds/"
	! rmmod sample_pmu || fail "unloaded while in use"

	run strace -e trace=perf_event_open perf record -a -e sample_pmu/microseconds/ -o /dev/null true
	has 'sample_freq=4000.* = -1 EOPNOTSUPP'
	run perf stat -a -e sample_pmu/event=2/ true
	has 'The sample_pmu PMU works, but has no such event'

	wait $!
	out=$(cat /tmp/counts)
	awk -F, '/micro/ { us = $1 } /nano/ { ns = $1; running = $4 }
		 END { exit !(ns > 2^32 && (ns / running - 1)^2 < 1e-4 && (us * 1000 / ns - 1)^2 < 1e-4) }' \
		/tmp/counts || fail "wrong counts"
	rmmod sample_pmu
	[ ! -e /sys/bus/event_source/devices/sample_pmu ]
}

# As the guide says, only the events of the CPU in cpumask move.
sample_driver_hotplug()
{
	insmod /modules/sample_pmu.ko
	[ "$(cat /sys/bus/event_source/devices/sample_pmu/cpumask)" = 0 ]
	holder=$(hold fd sample_pmu 1 -1 1)
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	run cat "/proc/$holder"/fdinfo/*
	has $'^cpu:\t1$'
	has $'^state:\texit$'
	kill_leftovers
	rmmod sample_pmu
}

kunit_caps()
{
	echo 1 >/sys/kernel/debug/kunit/perf_caps/run
	run cat /sys/kernel/debug/kunit/perf_caps/results
	has '^# perf_caps: pass:5 fail:0 skip:0'
}

kvm()
{
	insmod /modules/irqbypass.ko 2>/dev/null || true
	insmod /modules/kvm.ko
	insmod /modules/kvm-amd.ko
	holder=$(hold kvm software 1 0 -1)
	run perf who
	has "^  $holder +hold \\[KVM\\] +instructions +any +$holder "

	# It opens only tracepoints, which nothing can keep busy, so the refusal is injected.
	run timeout 120 strace -o /dev/null -e inject=perf_event_open:error=EBUSY \
		perf kvm stat live -p "$holder"
	has 'is busy'
	lacks PID
}

counters_overflow()
{
	perf record -q -e cycles:u -c 1000000 -o /tmp/cycles.data perf test -w noploop 0.5
	run perf report -i /tmp/cycles.data --stdio --sort symbol
	has '^ +([5-9][0-9]|100)\.[0-9]+% .* noploop'
}

cpu_hotplug()
{
	perf record -q -a -e ibs_op//,ibs_fetch//,cycles -o /dev/null sleep 300 &
	until perf who | grep -q ibs_fetch; do kill -0 $!; done
	echo 0 >/sys/devices/system/cpu/cpu1/online
	perf who
	echo 1 >/sys/devices/system/cpu/cpu1/online
	taskset -c 1 perf record -e cycles:pp -o /tmp/ibs.data perf test -w noploop 0.2
	run perf script -i /tmp/ibs.data -F ip
	has '[0-9a-f]{6}'
}

# With no CPU PMU, IBS stays what it was: for whole CPUs.
ibs_alone()
{
	[ ! -e /sys/bus/event_source/devices/cpu ] || fail "there is a CPU PMU"
	perf record -a -e ibs_op// -o /tmp/ibs.data perf test -w noploop 0.2
	run perf script -i /tmp/ibs.data -F ip
	has '[0-9a-f]{6}'
	run perf record -e ibs_op// -o /dev/null true
	has 'cannot use IBS on one task'
}

# Debian 12's own perf, which scripts/vm finds in /share.
debian_perf()
{
	/share/perf-6.1 record -e cycles:pp -o /tmp/ibs.data ls -R /sys/devices >/dev/null
	run /share/perf-6.1 script -i /tmp/ibs.data -F comm
	has '^ *ls *$'
}

check_each "$@"
