#!/bin/bash
# AMD IBS requests work, or say why not and what to type (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

pmus=/sys/bus/event_source/devices
data=$workdir/perf.data
# It runs in both user and kernel mode.
# shellcheck disable=SC2016 # for the inner shell
workload=(sh -c 'i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); : </dev/null; done')

has_term() { [ -e "$pmus/ibs_op/format/$1" ]; }
is_root() { [ "$(id -u)" = 0 ]; }

# Whether the kernel is off limits to us.
is_restricted() { ! is_root && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ]; }

# samples LEVELS COMMAND...: it records samples at just those levels, of K and U.
samples()
{
	local levels=$1

	shift
	run "$@" -o "$data" -B -N -- "${workload[@]}"
	[ "$status" = 0 ] || { fail "$*"; return; }
	lacks 'swfilt'
	out=$(perf script -i "$data" -G -F ip | awk '{ print length($1) == 16 ? "K" : "U" }' |
	      sort -u | tr -d '\n')
	[ "$out" = "$levels" ] || fail "$*: expected samples in $levels"
}

# explained 'PERF-ARGUMENTS' PATTERN...: each cause is named.
explained()
{
	local words pattern

	read -ra words <<<"$1"
	shift
	[ "${words[0]}" = stat ] || words+=(-B -N)
	run perf "${words[@]}" -o "$data" true
	for pattern; do
		says "$pattern"
	done
	lacks "dmesg|enable system wide|\(null\)"
}

# refused 'PERF-ARGUMENTS' PATTERN...: and the command that perf suggests works.
refused()
{
	explained "$@"
	suggestion_works
}

# rejected 'PERF-ARGUMENTS' PATTERN...: and perf cannot mend the command.
rejected()
{
	explained "$@"
	lacks '^Try: '
	[ "$status" != 0 ] || fail "perf $1 succeeded"
}

ordinary_requests()
{
	local levels=KU event

	! is_restricted || levels=U
	for event in ibs_op// ibs_fetch// cycles:pp; do
		samples "$levels" perf record -e "$event"
		samples "$levels" perf record -g -e "$event"
	done
	samples "$levels" perf mem record
}

one_level()
{
	samples U perf record -e ibs_op//u -e ibs_fetch//u
	samples U perf record -g -e cycles:ppu
	samples U perf mem record --all-user
	is_restricted && return
	samples K perf record -e ibs_op//k
	samples K perf record -e cycles:ppk
	samples K perf record --all-kernel -e ibs_fetch//
}

default_event_is_unchanged()
{
	run perf record --all-user -o "$data" true
	run perf evlist -v -i "$data"
	lacks 'config2|swfilt'
}

refusals()
{
	refused 'record -e cycles:ppp' "'cycles:ppp'" 'means IBS' 'levels 1 and 2'
	refused 'record -e instructions:pp' 'Only cycles, r076'
	refused 'record -e ibs_op//G' 'Drop the G, H and I'
	refused 'record -e cycles:ppI' 'Drop the G, H and I'
	refused 'record -e ibs_op/config=0x1000/' 'period is given twice'
	refused 'record -e ibs_fetch/config=0x10000/' 'config has bits'
	refused 'record -e ibs_op/config1=0x100000/' 'would ignore'
	refused 'record -b -e cycles:pp' 'no branch stack'
	refused 'record --call-graph lbr -e ibs_op//' 'no branch stack'
	refused 'record -e cycles:pppH -b' 'levels 1 and 2' 'Drop the G, H' 'no branch stack'
	rejected 'stat -e ibs_op//' 'only samples.* perf record'
	rejected 'kvm --guest record -e ibs_op//' 'host from guest'
	explained 'kvm --guest record -e cycles:pp' 'host from guest'
	refused 'stat -e task-clock,cycles:pp' 'only samples'
	rejected 'mem -t load record' 'loads and stores together'
}

groups()
{
	refused 'record -e {ibs_op//,ibs_op/cnt_ctl=1/}' 'software events only'
	refused 'record -e {cycles:pp,instructions}' 'into its group'
	refused 'record -e {instructions,cycles:pp}' 'software events only'
}

nothing_is_dropped()
{
	run perf record -e ibs_op//H -e ibs_op//G -o "$data" true
	has "Failure to open event 'ibs_op//G'"
	[ "$status" != 0 ] || fail "something was recorded"
}

terms()
{
	if has_term swfilt; then
		refused 'record -c 100 -e ibs_op//' 'at least 144'
		# From Zen 6 on, the hardware filters.
		run perf record -e ibs_op/swfilt=0/u -o "$data" true
		[ "$status" = 0 ] || refused 'record -e ibs_op/swfilt=0/u' 'swfilt=0 turns off'
	else
		refused 'record -e ibs_op//u' 'Linux 6.14'
		rejected 'record -e ibs_op/swfilt=1/' 'Linux 6.14'
	fi

	if has_term ldlat; then
		refused 'record -e ibs_op/ldlat=30/' 'from 128 to 2048'
		rejected 'mem record --ldlat 3000' 'from 128 to 2048'
	else
		rejected 'record -e ibs_op/ldlat=128/' 'needs Zen 5'
		rejected 'mem record --ldlat 128' 'needs Zen 5'
		rejected 'c2c record --ldlat 128' 'needs Zen 5'
	fi

	if ! has_term l3missonly; then
		rejected 'record -e ibs_op/l3missonly=1/' 'needs Zen 4'
		refused 'record -e ibs_op/config=0x10000/' 'needs Zen 4'
	fi
	grep -qs '[1-9]' "$pmus/cpu/caps/branches" || refused 'record -b' 'no branch stack'
}

permissions()
{
	refused 'record -a -e ibs_op//' "'ibs_op//'" 'whole CPUs'
	explained 'record -a -e cycles:pp' "Try: sudo perf record -a -e cycles:pp -B"
	once 'Failure to open event'
	refused 'record -e ibs_op//k' 'CAP_PERFMON'
	run perf c2c record -o "$data" -- -B -N "${workload[@]}"
	says 'without physical addresses'
	has '\([0-9]+ samples\)|wrote'
}

only_whole_cpus()
{
	rejected 'record -e cycles:pp' 'Linux 6.2'
	refused 'record -a -e cycles:pppH -b' 'levels 1 and 2' 'Drop the G, H' 'no branch stack'
	refused 'record -a -e ibs_op//u' 'Linux 6.14'
}

needs_kernel()
{
	explained 'record -e ibs_op//' 'cannot leave out the kernel' 'paranoid at 1' 'Try: sudo'
}

without_ibs()
{
	refused 'record -e cycles:pp' 'means IBS' 'has no IBS'
	refused 'stat -e cycles:pp' 'has no IBS'
	rejected 'record -e ibs_op//' 'has no IBS'
	rejected 'mem record' 'has no IBS'
	rejected 'c2c record' 'has no IBS'
}

grep -qE 'AuthenticAMD|HygonGenuine' /proc/cpuinfo && has_pmu cpu || exit 2
is_root || is_restricted || exit 2

# Cases can be named, to run only those.
[ $# = 0 ] || { run_cases "$@"; finish; }

if ! has_pmu ibs_op; then
	run_cases without_ibs
	finish
fi

# Without swfilt, an ordinary user cannot use IBS at all.
if is_root || has_term swfilt; then
	run perf record -e ibs_op// -o "$data" true
	only_cpus=$(grep 'Linux 6.2' <<<"$out") || run_cases ordinary_requests groups
fi
! has_term swfilt || run_cases one_level default_event_is_unchanged
if ! is_root && ! has_term swfilt; then
	run_cases needs_kernel
elif [ -z "$only_cpus" ]; then
	run_cases refusals nothing_is_dropped terms
	! is_restricted || run_cases permissions
else
	run_cases only_whole_cpus
fi
finish
