#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# clients.sh CASE...: Debian's own users of perf events work here, and perf sees them.
# shellcheck source=lib.sh disable=SC2119
. /tests/lib.sh

# start PATTERN COMMAND...: in the background as $client, until it prints PATTERN.
start()
{
	"${@:2}" >/tmp/client.log 2>&1 &
	client=$!
	trap 'kill -9 $client 2>/dev/null || true' EXIT
	until grep -qs "$1" /tmp/client.log; do
		out=$(cat /tmp/client.log)
		kill -0 $client || fail "$2 has ended"
		sleep 0.2
	done
}

gdb_watchpoint()
{
	start_task
	# Its watchpoints are in place only while the task runs.
	start 'watchpoint 1' gdb -nx -q -batch -p "$task" -ex 'watch *(char *)&environ' -ex continue
	until run perf who --pmu breakpoint && grep -qE "^  $client +gdb" <<<"$out"; do
		kill -0 $client
	done
	has " $task "
}

gdb_btrace()
{
	start_task
	start '^ready' gdb -nx -q -batch -p "$task" -ex 'record btrace pt' -ex 'shell echo ready; sleep 300'
	run perf stat -a -e intel_pt// true
	names $client
}

# gdb's "record btrace" tries PT and then BTS, and says only that both failed.
gdb_btrace_refused()
{
	holder=$(hold fd intel_pt 1 -1 0)
	run perf who -e intel_bts//
	has '^No: it would not open'
	has 'BTS conflicts with PT'
	names "$holder"
	run perf who --pmu intel_bts
	has '^  Blocked by an event of intel_pt'
}

gdb_bts()
{
	start_task
	start '^ready' gdb -nx -q -batch -p "$task" -ex 'record btrace bts' -ex 'shell echo ready; sleep 300'
	run perf who --json --target "$task"
	jq -e ".events[] | select(.pid == $client) | .flags | index(\"bts\") and (index(\"lbr\") | not)" <<<"$out"
	run perf who -e intel_pt//
	has 'PT conflicts with BTS'
	names $client
}

bpftrace_probes()
{
	start '^ready' bpftrace -e 'kprobe:vfs_mkdir { printf("mkdir by %s\n", comm); }
		hardware:cpu-cycles:100000000 { @samples = count(); } interval:ms:200 { printf("ready\n"); }'
	mkdir /tmp/probed
	run perf who -p $client
	has "^  $client +bpftrace +kprobe:vfs_mkdir +any +all "
	has "^  $client +bpftrace +(cpu-)?cycles "
	run perf who --json -C 1 --pmu kprobe
	jq -e '.events[0] | .bpf_prog_id > 0 and .uid == 0' <<<"$out"
	timeout 20 sh -c 'until grep -q "^mkdir by mkdir" /tmp/client.log; do sleep 0.2; done'
}

papi()
{
	run papi_command_line perf::INSTRUCTIONS perf::BRANCHES
	has 'perf::INSTRUCTIONS :[[:space:]]+[1-9][0-9]{3}'
	has 'perf::BRANCHES :[[:space:]]+[1-9][0-9]{3}'
}

# start_papi EVENT...: on CPU 0, as $papi. gdb keeps it in a loop while it has its events.
start_papi()
{
	# shellcheck disable=SC2016 # for gdb
	start '^ready' taskset -c 0 gdb -nx -q -batch -ex 'set breakpoint pending on' \
		-ex 'break PAPI_stop' -ex run -ex delete -ex 'set *(short *)$pc = 0xfeeb' \
		-ex 'shell echo ready' -ex continue --args papi_command_line "$@"
	papi=$(perf who --json | jq '[.events[] | select(.comm // "" | test("papi")).pid][0]')
	trap 'kill -9 $papi $client' EXIT
}

papi_reads_zero()
{
	start_papi perf::BRANCHES
	holder=$(hold fd pinned 8 -1 0)
	until perf who -p "$papi" | grep -q ' error '; do :; done
	run perf who --why -p "$papi"
	has '^Not counted: '
	has '^cpu had no free counter while the task ran\.$'
	names "$holder"
}

beside_papi()
{
	local counters fit events=(perf::BRANCHES perf::BRANCH-MISSES)

	# Debian 12's PAPI does not know Alder Lake, which has these events of Skylake.
	if [ "$core_pmu" = cpu_core ]; then
		export LIBPFM_FORCE_PMU=skl
		events=(BRANCH_INSTRUCTIONS_RETIRED MISPREDICTED_BRANCH_RETIRED)
	fi
	counters=$(cat "$pmus/$core_pmu/caps/num_counters")
	start_papi "${events[@]}"
	run perf stat -e "$(yes "$core_pmu/branches/" | head -n "$counters" | paste -sd,)" \
		-p "$papi" sleep 0.3
	has 'ran for [0-9-]+% of the time'
	has "^  PID $papi .* 2 pinned counters\$"
	fit=$(sed -n 's/^With only the first \([0-9]*\) .*/\1/p' <<<"$out")
	run perf stat -e "$(yes "$core_pmu/branches/" | head -n "$fit" | paste -sd,)" -p "$papi" sleep 0.1
	lacks '\([0-9.]+%\)|of the time'
}

node_exporter()
{
	start 'Listening on' prometheus-node-exporter --web.listen-address=127.0.0.1:9100 \
		--collector.disable-defaults --collector.perf
	run wget -qO- http://127.0.0.1:9100/metrics
	has '^node_perf_instructions_total\{cpu="1"\} [1-9]'
	run perf who -p $client
	has "^  $client +prometheus-node +instructions"

	for events in -ebranches -d; do
		run perf stat -a "$events" sleep 0.3
		has 'ran for [0-9-]+% of the time'
		has "^  PID $client .* events, taking turns\$"
		names $client
	done
	run perf who
	has '^  CPUs? [0-9-]+: 1 pinned, [0-9]+ events taking turns, 0 '
	run perf stat -a -e branches sleep 0.5
	run_suggested env
	lacks '\([0-9.]+%\)|of the time'
}

check_each "$@"
