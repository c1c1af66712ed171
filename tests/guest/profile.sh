#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# profile.sh PROFILE: what the drivers detect on the model is what they detect on
# the real part, and they schedule events as they would there.
# shellcheck source=lib.sh
. /tests/lib.sh

# pmus_are NAME...: beside those that every machine has.
pmus_are()
{
	run ls -I breakpoint -I '?probe' -I msr -I software -I tracepoint "$pmus"
	[ "$out" = "$(printf '%s\n' "$@" | sort)" ] || fail "expected just: $*"
}

# file_is PATH TEXT: below the directory of the PMUs.
file_is()
{
	run cat "$pmus/$1"
	[ "$out" = "$2" ] || fail "$1 is not $2"
}

booted_with()
{
	local pattern

	run dmesg
	for pattern; do has "$pattern"; done
}

# counters_are 'VERSION GENERAL FIXED'...: for each kind of core, as the driver logs them.
counters_are()
{
	out=$(dmesg | awk '/^\.\.\. (version|generic (counters|registers)):/ { printf "%s ", $NF }
			   /^\.\.\. fixed-purpose (counters|events):/ { print $NF }')
	[ "$out" = "$(printf '%s\n' "$@")" ] || fail "expected counters: $*"
}

# fit COUNT CPU EVENT: just so many of EVENT count at once, pinned on that CPU.
fit()
{
	local events

	printf -v events "$3D,%.0s" $(seq 0 "$1")
	run perf-stock stat -x, -C "$2" -e "${events%,}" true
	[ "$(grep -c '^[1-9][0-9]*,' <<<"$out")" = "$1" ] || fail "expected $1 of $3 to count"
}

# fit_precise COUNT CONFIG: likewise on CPU 0. Precise events sample, which perf stat cannot.
fit_precise()
{
	holder=$(hold fd "pinned:precise:raw:$2" $(($1 + 1)) -1 0)
	run grep -h ^state: "/proc/$holder"/fdinfo/*
	[ "$(grep -c $'\tactive' <<<"$out")" = "$1" ] || fail "expected $1 of $2 to run"
	kill_leftovers
}

# samples OPTION...: perf record finds the workload.
samples()
{
	perf record -q -N -o /tmp/profile.data "$@" perf test -w noploop 0.2
	run perf script -i /tmp/profile.data -G -F ip,dso
	has '/perf\)$'
}

watchdog_is_on()
{
	run perf who --json
	jq -e "[.events[] | select(.kernel_user == \"watchdog\" and .state == \"active\") | .cpus[]] |
	       sort == [range($(nproc))]" <<<"$out"
}

# amd_core VERSION BRANCHES
amd_core()
{
	counters_are "$1 6 0"
	[ "$2" = 0 ] || file_is cpu/caps/branches "$2"
	[ "$2" != 0 ] || [ ! -e $pmus/cpu/caps/branches ] || fail "there is a branch stack"
	file_is cpu/caps/max_precise 0
	# The watchdog has one counter. An event that needs a pair can have the other two.
	fit 5 0 branches:
	fit 2 0 cpu/event=0x03,umask=0xff/
	samples -e cycles
}

# amd_uncore FABRIC-COUNTERS: an event on CPU 1 takes a counter from CPU 0.
amd_uncore()
{
	file_is amd_l3/cpumask 0
	file_is amd_df/cpumask 0
	fit "$1" 0 amd_df/event=0x1f/
	fit 6 0 amd_l3/event=0x4/
	hold fd pinned:amd_l3 2 -1 1
	fit 4 0 amd_l3/event=0x4/
}

zen3()
{
	pmus_are cpu ibs_fetch ibs_op amd_df amd_l3
	booted_with 'IBS detected \(0x000003ff\)'
	amd_core 0 0
	amd_uncore 4
}

# zen4_or_later IBS-CAPS
zen4_or_later()
{
	local memory=(amd_umc_0 amd_umc_1)

	[[ $(uname -r) != 6.1.* ]] || memory=()
	pmus_are cpu ibs_fetch ibs_op amd_df amd_l3 "${memory[@]}"
	booted_with "IBS detected \\($1\\)"
	file_is ibs_op/caps/zen4_ibs_extensions 1
	amd_core 2 16
	amd_uncore 16
	[ ${#memory[@]} = 0 ] || fit 4 0 amd_umc_1/event=0xa/
	samples -b -e cycles
}

zen4() { zen4_or_later 0x00000bff; }

zen5()
{
	zen4_or_later 0x00081bff
	file_is ibs_op/caps/ldlat 1
}

amd-noibs()
{
	pmus_are cpu
	amd_core 0 0
}

# intel_core PMU NAME CPU GENERAL-COUNTERS
intel_core()
{
	file_is "$1/caps/pmu_name" "$2"
	file_is "$1/caps/branches" 32
	file_is "$1/caps/max_precise" 3
	fit "$4" "$3" "$1/branches/"
	fit $(($4 + 1)) "$3" "$1/instructions/"
	# The watchdog has the fixed counter for cycles.
	fit "$4" "$3" "$1/cpu-cycles/"
}

# lbr_beside_pt yes|no
lbr_beside_pt()
{
	hold fd intel_pt 1 -1 0
	run perf-stock record -b -e cycles -N -B -o /dev/null true
	if [ "$1" = yes ]; then lacks busy; else has busy; fi
	kill_leftovers
}

# topdown PMU: on CPU 0, the four shares add up to the slots.
topdown()
{
	run perf-stock stat -x, -C 0 -e "{$1/slots/$(printf ",$1/topdown-%s/" \
		retiring bad-spec fe-bound be-bound)}" sleep 0.1
	awk -F, 'NR == 1 { slots = $1 } NR > 1 && $3 { sum += $1 }
		 END { exit !(slots > 1e6 && (sum / slots - 1)^2 < 1e-3) }' <<<"$out" ||
		fail "the shares do not add up"
}

skylake()
{
	pmus_are cpu intel_bts intel_pt
	booted_with 'PEBS fmt3\+, Skylake events, 32-deep LBR, full-width counters'
	counters_are '4 4 3'
	intel_core cpu skylake 0 4
	# The precise distribution of instructions has counter 1 only.
	fit_precise 1 0x1c0
	lbr_beside_pt no
	samples
}

sapphirerapids()
{
	pmus_are cpu intel_bts intel_pt
	booted_with 'PEBS fmt4\+-baseline' 'Sapphire Rapids events' 'Architectural LBR'
	counters_are '5 8 4'
	intel_core cpu sapphire_rapids 0 8
	# Loads have the first four counters, and precise stores the first alone.
	fit_precise 4 0x81d0
	fit_precise 1 0x2cd
	topdown cpu
	lbr_beside_pt yes
	samples
	samples -b -g
}

alderlake()
{
	pmus_are cpu_atom cpu_core intel_bts intel_pt
	booted_with 'PEBS fmt4\+-baseline' 'Alderlake Hybrid events' 'Architectural LBR'
	counters_are '5 8 4' '5 6 3'
	file_is cpu_core/cpus 0
	file_is cpu_atom/cpus 1
	intel_core cpu_core alderlake_hybrid 0 8
	intel_core cpu_atom alderlake_hybrid 1 6
	fit_precise 4 0x81d0
	topdown cpu_core
	[ ! -e $pmus/cpu_atom/events/slots ] || fail "the E-core has topdown slots"
	lbr_beside_pt yes
	samples -- taskset -c 0
	samples -- taskset -c 1
}

arm64()
{
	pmus_are "$core_pmu" cs_etm
	booted_with 'PMU driver, 7 .*counters available' 'found 6 breakpoint and 4 watchpoint registers'
	# Six general counters, and one for cycles.
	fit 7 0 cycles:
	samples
}

check_each "$1"
[ "$1" = arm64 ] || check_each watchdog_is_on
