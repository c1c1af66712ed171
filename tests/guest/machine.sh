#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# machine.sh CASE...: what the options of scripts/vm do to the guest.
# shellcheck source=lib.sh
. /tests/lib.sh

virtual() { grep -qw hypervisor /proc/cpuinfo; }
bare_metal() { ! virtual; }

# With --smp 10. Each L3 cache has eight cores, and counters of its own.
two_l3_caches()
{
	[ "$(nproc) $(cat $pmus/amd_l3/cpumask) $(cat $pmus/amd_df/cpumask)" = '10 0,8 0' ]
	hold fd pinned:amd_l3 6 -1 9
	run perf-stock stat -x, -A -a -e amd_l3/event=0x4/ sleep 0.1
	has '^CPU0,[1-9]'
	has '^CPU8,<not counted>'
}

# With --cgroup2. Only what runs in a container counts for it.
containers()
{
	local docker pod

	docker=$(cd /sys/fs/cgroup && echo system.slice/docker-*.scope)
	pod=$(cd /sys/fs/cgroup && echo kubepods.slice/*/*/cri-containerd-*.scope)
	[ -d "/sys/fs/cgroup/$pod" ]
	# shellcheck disable=SC2016 # for the inner shell
	run perf-stock stat -x, -a -e cycles,cycles -G "$docker,$pod" -- \
		sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs"; exec true' "$docker"
	has "^[1-9][0-9]*,,cycles,$docker,"
	has "^<not counted>,,cycles,$pod,"
}

# As Docker's default profile refuses the system call.
container_audit()
{
	local id group

	id=$(printf '0123456789abcdef%.0s' 1 2 3 4)
	group=kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1.slice/cri-containerd-$id.scope
	mkdir -p "/sys/fs/cgroup/$group"
	holder=$(echo $BASHPID >"/sys/fs/cgroup/$group/cgroup.procs"; hold fd software 1 0 -1)
	bystander=$(hold fd software 1 0 -1)
	run perf who --json -G kubepods.slice
	jq -e "[.events[] | .pid, .holder_cgroup] == [$holder, \"/$group\"]" <<<"$out"

	perf stat -a -e faults -G "$group" -o /dev/null sleep 300 &
	until pidof sleep; do kill -0 $!; done
	run perf who --target "$holder"
	has 'cri-containerd-0123456789ab\.scope'
	lacks "^  $bystander |.{81}"
}

seccomp()
{
	run without-perf-events perf-stock stat -e task-clock true
	has 'No permission'
	run without-perf-events grep Seccomp: /proc/self/status
	has '2$'

	run without-perf-events perf stat true
	has '^A seccomp filter refuses perf_event_open\(\)'
	lacks 'Try|Consider adjusting'
	run "${as_user[@]}" without-perf-events perf record -o /dev/null true
	has '^A seccomp filter refuses'
	lacks 'Try|CAP_PERFMON'
}

no_pmu()
{
	run perf stat -e cycles,instructions,faults true
	has '^Not counted: cycles, instructions$'
	has '^This machine has no CPU PMU .* It is a virtual$'
	run perf stat true
	lacks 'Not counted'

	run perf record -e cycles:pp -B -N -o /tmp/clock.data true
	has 'Sampling with a clock instead'
	run perf evlist -i /tmp/clock.data
	has '^task-clock'
}

no_fetch_sampling()
{
	run perf record -e ibs_fetch// -o /dev/null true
	has '^This CPU has no IBS fetch sampling'
	perf record -e ibs_op// -B -N -o /dev/null true
}

check_each "$@"
