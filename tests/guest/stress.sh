#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# stress.sh SECONDS: race the readers against everything that changes an event.
# scripts/vm fails the guest if KASAN or lockdep reports anything.
# shellcheck source=lib.sh
. /tests/lib.sh

seconds=$1
pmu_modules=$(printf '%s\n' /modules/* | sed -nE 's,.*/((sample|removable)_pmu|.*_caps)\.ko$,\1,p')
# A base that has test_perf_caps revokes the events of a PMU that is unloaded.
revokes=
[ ! -e /modules/test_perf_caps.ko ] || revokes=1
# More gets done, and what RCU frees too early is freed sooner.
echo 1 >/sys/kernel/rcu_expedited

repeat()
{
	while [ $SECONDS -lt "$seconds" ]; do "$@"; done
}

cycle_cpu()
{
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	echo >>/tmp/replugged
	sleep 10
}

cycle_cgroup()
{
	mkdir /sys/fs/cgroup/stress
	sh -c 'echo $$ >/sys/fs/cgroup/stress/cgroup.procs; sleep 5'
	rmdir /sys/fs/cgroup/stress
}

# The stress forks all the while, with events of these PMUs to inherit.
cycle_pmus()
{
	local name options

	for name in $pmu_modules; do
		options=()
		[ "$name" != removable_pmu ] || options=(${revokes:+revocable=1 software=$((RANDOM % 2))})
		[ -d "/sys/module/$name" ] || insmod "/modules/$name.ko" "${options[@]}"
	done
	sleep 3
	for name in $pmu_modules; do
		if rmmod "$name" 2>/dev/null; then
			echo "$name" >>/tmp/unloaded
		elif [ "$revokes" ] && [ "$name" != sample_pmu ]; then
			fail "$name could not be unloaded"
		fi
	done
}

who_is_valid()
{
	perf who --json | jq -e .events >/dev/null
	sleep 15
}

races()
{
	local workers=() worker

	set -o pipefail
	SECONDS=0
	stress "$seconds" >/tmp/stress.log &
	workers+=($!)
	for worker in who_is_valid cycle_cpu cycle_cgroup cycle_pmus; do
		repeat $worker &
		workers+=($!)
	done
	for worker in "${workers[@]}"; do
		wait "$worker"
	done
	echo "$(wc -l </tmp/unloaded) PMU modules unloaded" >>/tmp/stress.log
	echo "$(wc -l </tmp/replugged) CPUs taken offline" >>/tmp/stress.log
	[ -s /tmp/unloaded ]
}

nothing_leaked()
{
	echo 0 >/proc/sys/kernel/nmi_watchdog
	run cat /sys/kernel/debug/perf_events
	lacks .
	cut -d' ' -f1 /proc/modules | xargs -r rmmod
	# An object is reported once it is five seconds old and unchanged between two scans.
	for _ in 1 2; do
		sleep 6
		echo scan >/sys/kernel/debug/kmemleak
	done
	run cat /sys/kernel/debug/kmemleak
	lacks .
	run grep debug_locks: /proc/lockdep_stats
	has ' 1$'
}

check_each races nothing_leaked
sed 's/^/# /' /tmp/stress.log
