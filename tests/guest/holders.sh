#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every way to hold an event. Breakpoints stand in for any PMU here.
# shellcheck source=lib.sh
. /tests/lib.sh

# Take all four slots of CPU 0, beside a bystander on CPU 1.
take_slots()
{
	hold fd breakpoint 4 -1 1
	holder=$(hold "$1" breakpoint 4 -1 0 "${@:2}")
}

request=(perf stat -C 0 -e mem:0x2000:w true)

# found_both_ways WAY [NOTE]: with the listing, and by walking /proc.
found_both_ways()
{
	take_slots "$1"
	run "${request[@]}"
	names "$holder"
	has "^  PID $holder  hold.*  mem:0x1000:w:u  CPU 0  4 slots${2:+  \\(through $2\\)}\$"
	lacks 'cannot be seen|could not be'

	run perf who -p "$holder"
	has "^  $holder +hold +mem:0x1000:w:u x4 +0 +all"

	run unmounted /sys/kernel/debug "${request[@]}"
	has "PID $holder "
	has 'Events without a descriptor cannot be seen'
	# Without the listing, an event that has no descriptor is not described.
	[ -n "${2:-}" ] || names "$holder"
}

for way in fd moved inherited private-table exited-leader passed; do
	check "holders: $way" found_both_ways $way
done
check 'holders: mapping' found_both_ways mapping 'a mapping'
check 'holders: bpf-map' found_both_ways bpf-map 'a BPF map'
check 'holders: bpf-link' found_both_ways bpf-link 'a BPF link'

shared()
{
	take_slots shared
	opener=$(awk '/^PPid/ { print $2 }' "/proc/$holder/status")
	run "${request[@]}"
	names "$holder" "$opener"
	has '^Stop those processes'
	run perf who -C 0
	has "^  $holder "
	has "^  $opener "
}

passed_mapping()
{
	take_slots passed-mapping
	run "${request[@]}"
	names "$holder"
	has "^  possible: PID $holder .*through a mapping"
}

only_the_opener()
{
	take_slots pinned-map
	run "${request[@]}"
	has "^  opened by PID $holder "
	has '^Only the opener is known'
	lacks '^Stop'
	run perf who --json
	jq -e ".events[] | select(.pid == $holder) | .held_by == \"unknown\"" <<<"$out"
}

in_transit()
{
	take_slots in-transit
	run "${request[@]}"
	has '^  opened by a process that has exited '
	names
}

debugger()
{
	start_task
	other=$task
	hold ptrace breakpoint 4 "$other" -1
	start_task
	holder=$(hold ptrace breakpoint 4 "$task" -1)
	run perf stat -p "$task" -e mem:0x2000:w true
	names "$holder"
	has "task $task  4 slots  \\(through ptrace\\)"
	lacks 'No space left'
}

module()
{
	insmod /modules/data_breakpoint.ko ksym=init_uts_ns
	trap 'rmmod data_breakpoint' EXIT
	holder=$(hold fd breakpoint 3 -1 0)
	run "${request[@]}"
	has '^  the kernel \(sample_hbp_handler \[data_breakpoint\]\) .* 1 slot$'
	names "$holder"
	run perf who
	has '^  - +\[data_breakpoint\]'
}

watchdog()
{
	# Only on AMD does it have a counter that another event could use.
	[ -e $pmus/ibs_op ] || skip
	holder=$(hold fd pinned 8 -1 0)
	run perf stat -C 0 -e "$general" sleep 0.1
	has '^  the kernel \(watchdog\)  (cpu-)?cycles  CPU 0  1 pinned counter$'
	has 'sysctl kernel.nmi_watchdog=0'
	names "$holder"
	run perf who --pmu cpu
	has '^  - +\[watchdog\] +(cpu-)?cycles +0-1 +all'
}

inner_namespace()
{
	unshare -pf --mount-proc sh -c 'hold fd breakpoint 4 -1 0 >/tmp/inner; exec sleep 300' &
	until [ -s /tmp/inner ]; do sleep 0.02; done
	rm /tmp/inner
	run "${request[@]}"
	names "$(pidof hold)"
}

outer_namespace()
{
	take_slots fd
	run unshare -pf --mount-proc "${request[@]}"
	has '^  opened by a process outside this PID namespace '
	names

	run unmounted /sys/kernel/debug unshare -pf --mount-proc "${request[@]}"
	has '^Processes outside this PID namespace cannot be seen'
	names

	# With the outer /proc, the PID is the one that it shows.
	run unshare -pf "${request[@]}"
	names "$holder"
}

inherited_copy()
{
	perf stat -o /dev/null -e mem:0x10:w,mem:0x20:w,mem:0x30:w,mem:0x40:w -- \
		sh -c 'sleep 300 & echo $! >/tmp/child; wait' &
	holder=$!
	until [ -s /tmp/child ]; do sleep 0.02; done
	child=$(cat /tmp/child)
	rm /tmp/child

	run perf stat -p "$child" -e mem:0x2000:w true
	has "^  PID $holder "
	run unmounted /sys/kernel/debug perf stat -p "$child" -e mem:0x2000:w true
	has "^  possible: PID $holder "
}

without_privilege()
{
	start_task "${as_user[@]}"
	holder=$(hold fd breakpoint 3 "$task" -1)
	own=$("${as_user[@]}" hold fd breakpoint 1 "$task" -1)
	run "${as_user[@]}" perf stat -p "$task" -e mem:0x2000:w true
	names "$own"
	has 'could not be inspected for lack of privilege'

	run "${as_user[@]}" perf who
	has "^  $own +hold "
	lacks "^  $holder "
	has '^This view is partial'

	# shellcheck disable=SC2016 # for the inner shell
	run unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc; exec "$@"' - "${as_user[@]}" perf who
	has "^  $own +hold "
	has 'for lack of privilege'
}

without_proc()
{
	take_slots fd
	if [ -n "${ASAN_OPTIONS:-}" ]; then
		# ASan cannot start without /proc, so hide it from perf alone.
		run env PROCFS_PATH="$(mktemp -d)" perf who
	else
		run unmounted /proc perf who
	fi
	has "^  $holder "
	has '/proc is not mounted'
}

few_descriptors()
{
	take_slots fd
	for limit in 4 5 6 7; do
		run bash -c "ulimit -n $limit; exec perf who"
		grep -q "^  $holder " <<<"$out" || has 'too many files are open'
	done
}

# Only a thread can wait for the maps of a process with a timeout.
without_threads()
{
	holder=$("${as_user[@]}" hold mapping breakpoint 1 0 -1)
	run "${as_user[@]}" bash -c 'ulimit -u 1; exec perf who --json'
	jq -e ".partial" <<<"$out"
	# Under strace, a sanitized perf would die in its leak check, before its output is flushed.
	run unmounted /sys/kernel/debug strace -f -o /dev/null -E LSAN_OPTIONS=detect_leaks=0 \
		-e inject=clone,clone3:error=EAGAIN perf who
	has 'reading /proc failed'
}

hostile_command_line()
{
	take_slots fd $'\e[2J\n"\\,\xff$(reboot)' "$(printf '%0100000d' 0)"
	run "${request[@]}"
	has '\\x1b\[2J\\x0a"\\,\\xff\$\(reboot\) 0+\.\.\.  mem:'
	lacks '[^ -~]'

	run perf who --json -p "$holder"
	jq -e '.events[0].command | contains("\\x1b[2J") and length < 4096' <<<"$out"
	run perf stat -j -C 0 -e faults,mem:0x2000:w true
	jq -se 'any(.[]; .reason // "" | contains("\\x1b[2J"))' <<<"$out"
	run perf stat -x, -C 0 -e faults,mem:0x2000:w true
	lacks '"'
}

stuck_or_stopped()
{
	start_task
	holder=$(hold stuck breakpoint 4 "$task" -1)
	run timeout 20 perf stat -p "$task" -e mem:0x2000:w true
	names "$holder"
	kill -STOP "$holder"
	run timeout 20 perf who
	has "^  $holder "
}

probes()
{
	kprobe=$(hold fd kprobe 1 -1 0)
	uprobe=$(hold fd uprobe 1 -1 0)
	run perf who --pmu kprobe,uprobe
	has "^  $kprobe +hold +kprobe:vfs_mkdir "
	has "^  $uprobe +hold +uprobe:jq"
	run perf who --json -p "$uprobe"
	has '"probe": "uprobe", "file": "/usr/bin/jq"'

	echo 'p:made/by_hand vfs_rmdir' >/sys/kernel/tracing/kprobe_events
	perf stat -a -e made:by_hand,sched:sched_process_exec -o /dev/null sleep 300 &
	until pidof sleep; do kill -0 $!; done
	run perf who --pmu kprobe
	has "^  $! +perf +made:by_hand "
	lacks sched_process_exec
}

cgroup()
{
	mkdir -p /sys/fs/cgroup/web
	perf stat -a -e faults -G web -o /dev/null sleep 300 &
	until perf who --json | jq -e '.events[] | .cgroup == "/web" and .cpus == [0, 1]'; do
		kill -0 $!
	done
}

# The kernel's EBUSY is injected: these have no holder that a test could set up.
with_ebusy() { run strace -o /dev/null -e inject=perf_event_open:error=EBUSY "$@"; }

ebusy_without_evidence()
{
	hold fd kprobe 1 -1 0
	with_ebusy perf stat -a -e kprobe/retprobe=0/ true
	has '^No other perf event is known to be the cause'
	names
}

other_commands()
{
	take_slots fd
	run perf record -C 0 -e mem:0x2000:w -o /dev/null true
	names "$holder"
	run timeout 20 perf top --stdio -C 0 -e mem:0x2000:w
	names "$holder"
	run in-terminal "PID $holder " perf top --tui -C 0 -e mem:0x2000:w
	[ "$status" = 0 ] || fail "the TUI did not name the holder"
	run perf trace -C 0 --no-syscalls -e mem:0x2000:w true
	names "$holder"
}

bpf_counters()
{
	run perf-stock stat --bpf-counters -C 0 -e cpu-clock true
	[[ $out != *'Failed to load leader skeleton'* ]] || skip
	take_slots fd
	run perf stat --bpf-counters -C 0 -e mem:0x2000:w true
	names "$holder"
}

starved_in_other_commands()
{
	holder=$(hold fd pinned 8 -1 0)
	run perf trace -C 0 --no-syscalls -e "$general" sleep 0.1
	names "$holder"
	run bash -c "(sleep 3; echo q) | timeout 20 perf top --stdio -d 1 -C 0 -e $general"
	has "PID $holder "
	run in-terminal "PID $holder " perf top --tui -C 0 -e "$general"
	[ "$status" = 0 ] || fail "the TUI did not name the holder"
}

# More events than counters, for too short a time to rotate: nobody else is at fault.
own_multiplexing()
{
	hold fd pinned 1 -1 0
	echo 500 >"$pmus/$core_pmu/perf_event_mux_interval_ms"
	# A timer that is running keeps its interval.
	trap 'echo 4 >"$pmus/$core_pmu/perf_event_mux_interval_ms"; sleep 0.5' EXIT
	run perf stat -C 0 -e "$(printf "$general,%.0s" $(seq 9))$general" true
	has '<not counted>'
	names
}

success_scans_nothing()
{
	hold fd pinned 1 -1 0
	for command in stat 'record -B -N'; do
		# shellcheck disable=SC2086 # a list of words
		run strace -f -e trace=%file perf $command -o /tmp/out -e cycles true
		[ "$status" = 0 ] || fail "perf $command failed"
		# If the exec took most of the CPU time, perf asks whether it ended the event.
		out=$(sed '0,/"\/proc\/self\/fdinfo\//{//d}' <<<"$out")
		lacks 'fdinfo|debug/perf_events'
	done
}

check_each shared passed_mapping only_the_opener in_transit debugger module watchdog \
	inner_namespace outer_namespace inherited_copy without_privilege without_proc \
	few_descriptors without_threads hostile_command_line stuck_or_stopped probes cgroup \
	ebusy_without_evidence other_commands bpf_counters starved_in_other_commands own_multiplexing \
	success_scans_nothing
