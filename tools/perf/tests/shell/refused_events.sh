#!/bin/bash
# perf says why the kernel refuses an event, and mends the command (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

data=$workdir/perf.data
paranoid=$(cat /proc/sys/kernel/perf_event_paranoid)

# The output comes last, so that it shows in the suggestion.
record() { run perf record -B -N --synth=no "$@" -o "$data" true; }
stat() { run perf stat "$@" -o "$data" true; }

no_stock_advice() { lacks 'dmesg|enable system wide|Consider adjusting'; }

# mended 'ARGUMENTS': that is the command to try, and it works.
mended()
{
	no_stock_advice
	[ "$(suggested)" = "$1 -o $data true" ] || fail "expected: $1"
	once '^Try: '
	suggestion_works
}

watchpoints()
{
	stat -e faults,mem:0x1000:r
	has '^This CPU cannot watch for that kind of access alone\. Use :rw\.$'
	mended 'perf stat -e faults,mem:0x1000/4:rw'

	stat -e mem:0x1002/8:r --event=mem:0x2001/4:w:u
	says 'cannot watch 8 bytes at an address that is not aligned'
	mended 'perf stat -e mem:0x1002/2:rw --event=mem:0x2001/1:w:u'
}

branches_of_a_clock()
{
	record -gb -e cpu-clock
	has 'It cannot have a branch stack'
	mended 'perf record -B -N --synth=no -g -e cpu-clock'
	record --branch-f any,u -ecpu-clock -F 99
	mended 'perf record -B -N --synth=no -ecpu-clock -F 99'
}

quoting()
{
	run perf stat -o "$data" -e mem:0x1000:r -- sh -c "echo \"it's\" \$0 >$workdir/said" '*'
	run_suggested .
	grep -q "^it's " "$workdir/said" || fail "the workload did not run"

	run perf stat -e mem:0x1000:r -- true $'\e[2J'
	has 'Use :rw'
	lacks $'Try|\e'
}

group_too_large()
{
	local twelve

	twelve=$(yes branches | head -n 12 | paste -sd,)
	stat -e "{$twelve}:u,faults"
	has '^It is supported, but does not fit into its group\.'
	mended "perf stat -e ${twelve//branches/branches:u},faults"
}

no_such_event()
{
	stat -e faults,software/config=999/
	has '^The software PMU works, but has no such event\.$'
	lacks Try

	run perf stat -ddd true
	lacks 'Not counted|no such event'
}

target_has_gone()
{
	true &
	wait $!
	run perf stat -e faults -t $! true
	has "^The task $! does not exist"
}

only_counts()
{
	record -e msr/tsc/
	says 'It counts, but cannot sample\. Use perf stat'
	no_stock_advice
}

only_whole_cpus()
{
	local event=amd_l3/event=4/

	stat -e "$event,faults"
	says 'amd_l3 cannot follow a task.* with -a'
	stat -a -e "${event}u"
	says 'cannot leave out user or kernel time'
	mended "perf stat -a -e $event"
}

same_target_same_file()
{
	start_task
	run perf record -B -N -e cpu-clock -j any -p "$task" -o "$data" -F 99 sleep 0.01
	[ "$(suggested)" = "perf record -B -N -e cpu-clock -p $task -o $data -F 99 sleep 0.01" ] ||
		fail "another command"
	suggestion_works

	run perf top --stdio -e cpu-clock -b
	has '^Try: (sudo )?perf top --stdio -e cpu-clock$'
}

trials_are_few()
{
	run perf stat -v -e "$(yes mem:0x1000:r | head -n 20 | paste -sd,)" true
	[ "$(grep -c '^who: trial 1,' <<<"$out")" = 1 ] || fail "not once for all"
	run perf stat -v -e faults true
	lacks '^who:'
}

whole_cpus_as_user()
{
	record -a -e cpu-clock
	says 'Measuring whole CPUs needs CAP_PERFMON, or kernel.perf_event_paranoid at 0 or'
	says "at 0 or below; it is $paranoid\\."
	once 'Failure to open event'
	[ "$(wc -l <<<"$out")" -le 8 ] || fail "too many lines"
	mended 'sudo perf record -B -N --synth=no -a -e cpu-clock'

	stat -a
	once 'whole CPUs'
}

kernel_as_user()
{
	stat -e faults:k
	says 'Measuring the kernel needs .* at 1 or below'
	mended 'sudo perf stat -e faults:k'
	record -a -b -e cpu-clock
	says 'cannot have a branch stack.*whole CPUs'
	mended 'sudo perf record -B -N --synth=no -a -e cpu-clock'
}

msr_as_user()
{
	stat -e msr/tsc/
	says 'leaves out the kernel\. Measuring the kernel needs'
	mended 'sudo perf stat -e msr/tsc/'
}

other_users_process()
{
	stat -e faults -p 1
	says 'The task 1 belongs to another user \(UID 0\)\. Measuring it needs CAP_PERFMON\.'
	lacks paranoid
	mended 'sudo perf stat -e faults -p 1'
}

user_namespace()
{
	unshare -Ur true 2>/dev/null || return 0
	run unshare -Ur perf stat -a -e faults true
	says 'belong to a user namespace'
	lacks Try
}

locked_memory()
{
	ulimit -Sl 0
	hold record -B -N -e cpu-clock
	record -e cpu-clock
	has "^  PID $holder  perf record .* [0-9]+ KiB\$"
	lacks 'Try|Consider increasing'
	stop_holders

	hold record -B -N -e cpu-clock -m 64
	record -e cpu-clock
	mended 'perf record -m 32 -B -N --synth=no -e cpu-clock'
	ulimit -Sl "$(ulimit -Hl)"
}

[ "$(id -u)" = 0 ] || [ "$paranoid" = 2 ] || exit 2

run_cases branches_of_a_clock no_such_event target_has_gone same_target_same_file
[ "$(uname -m)" != x86_64 ] || run_cases watchpoints quoting trials_are_few
! has_pmu cpu || run_cases group_too_large
if [ "$(id -u)" = 0 ]; then
	! has_pmu msr || run_cases only_counts
	! has_pmu amd_l3 || run_cases only_whole_cpus
else
	run_cases whole_cpus_as_user kernel_as_user other_users_process user_namespace
	[ "$(cat /proc/sys/kernel/perf_event_mlock_kb)" != 516 ] || run_cases locked_memory
	! has_pmu msr || run_cases msr_as_user
fi
finish
