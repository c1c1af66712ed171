#!/bin/bash
# perf names who holds a busy PMU or breakpoint slot (exclusive)
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317 # the cases are called through run_cases

# shellcheck source=lib/holder.sh
. "$(dirname "$0")/lib/holder.sh"

cpu_wide_against_task()
{
	hold stat -a -e cycles
	local bystander=$holder

	hold record -a -e intel_pt//
	record -e intel_pt// true
	has '^intel_pt is busy: CPU-wide and per-task events cannot share it\.$'
	has "^  PID $holder  perf record -a -e intel_pt// .*  intel_pt//  CPUs 0-[0-9]+\$"
	has '^Stop that process, or make both per-task\.$'
	lacks "PID $bystander |possible"

	run perf stat -e intel_pt// true
	has "PID $holder "
	[ "$status" != 0 ] || fail "perf stat succeeded"
}

same_cpu()
{
	hold stat -C 0 -e intel_pt//
	local bystander=$holder

	hold stat -C 1 -e intel_pt//
	run perf stat -C 1 -e intel_pt// true
	has 'only one event on each CPU'
	has "PID $holder .*  CPU 1\$"
	lacks "PID $bystander "
}

# The event opens on CPU 0 first, which must not make perf blame itself.
busy_on_second_cpu()
{
	hold stat -C 1 -e intel_pt//
	run perf stat -a -e intel_pt//,task-clock true
	has "PID $holder "
	lacks 'this command'
}

same_task()
{
	start_task
	hold stat -p "$task" -e intel_pt//
	local bystander=$holder

	start_task
	hold stat -p "$task" -e intel_pt//
	record -p "$task" -e intel_pt// true
	has 'only one event on each task'
	has "PID $holder .*  task $task\$"
	lacks "PID $bystander "

	run perf stat -e intel_pt// true
	lacks 'busy'
}

this_command()
{
	run perf stat -e intel_pt//,intel_pt// true
	has '^  PID [0-9]+  \(this command\)'
	has 'drop one of its events'
	lacks 'Stop th'
}

busy_among_good_events()
{
	hold stat -a -e intel_pt//
	run perf stat -e 'task-clock,{intel_pt//,faults}' true
	has '<not counted> +intel_pt//'
	has '<not counted> +faults'
	has '[0-9] .*task-clock'
	has "PID $holder "

	run perf stat -x, -e task-clock,intel_pt// true
	has '^<not counted>,,intel_pt//,'
	has "^#   PID $holder "
	lacks '^[^#][^,]*$'
	run perf stat -x, --log-fd 2 -e task-clock,intel_pt// true
	lacks '^[^#][^,]*$'
	run perf stat -x, -o /dev/stderr -e task-clock,intel_pt// true
	has "^#   PID $holder "
	lacks '^[^#][^,]*$'

	run perf stat -j -e task-clock,intel_pt// true
	has "\"<not counted>\".*\"reason\" : \"intel_pt is busy.*PID $holder "
	lacks '^[^{]'
}

lbr_against_bts_and_pt()
{
	hold stat -a -e cycles
	local bystander=$holder

	hold record -C 1 -b -e cycles
	run perf stat -C 0 -e intel_bts// true
	has 'intel_bts is busy: BTS conflicts with LBR'
	has "PID $holder .* cycles"
	lacks "PID $bystander "
	stop_holders

	hold stat -e intel_bts//
	record -b -e cycles true
	has 'LBR \(branch stacks\) conflicts with BTS'
	has "PID $holder "
	record -e intel_pt// true
	# Newer CPUs can do both.
	[ "$status" = 0 ] || has 'PT conflicts with BTS'
}

breakpoint_slots()
{
	hold stat -C 1 -e mem:0x1000:w
	local bystander=$holder

	# As many as fit, on any architecture.
	hold stat -C 0 -e "$(printf 'mem:0x%x:w,' $(seq 4096 8 4224))dummy"
	run perf stat -C 0 -e mem:0x2000:w true
	has '^All hardware breakpoint slots are in use\.$'
	has "PID $holder .*  CPU 0  [0-9]+ slots\$"
	lacks "PID $bystander |No space left"
}

# Where instructions have slots of their own, those who use them are bystanders.
separate_slots()
{
	hold stat -C 0 -e mem:0x1000:x
	local bystander=$holder

	hold stat -C 0 -e "$(printf 'mem:0x%x:w,' $(seq 4096 8 4224))dummy"
	run perf stat -C 0 -e mem:0x2000:w true
	has "PID $holder "
	lacks "PID $bystander "
}

opens() { perf stat -e "$1" true 2>&1 | grep -qE "[0-9] +$1"; }

[ "$(id -u)" = 0 ] && [ "$(nproc)" -gt 1 ] && kernel_describes_events || exit 2

! opens mem:0x1000:w || run_cases breakpoint_slots
! has_pmu breakpoint/caps/num_data_slots || run_cases separate_slots
! has_pmu intel_pt || run_cases cpu_wide_against_task same_cpu busy_on_second_cpu same_task \
				this_command busy_among_good_events
! has_pmu intel_bts || run_cases lbr_against_bts_and_pt
finish
