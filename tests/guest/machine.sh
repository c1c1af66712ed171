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
seccomp()
{
	run without-perf-events perf-stock stat -e task-clock true
	has 'No permission'
	run without-perf-events grep Seccomp: /proc/self/status
	has '2$'
}

check_each "$@"
