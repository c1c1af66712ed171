#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Holders of Intel PT or CoreSight that perf's own tests cannot set up.
# shellcheck source=lib.sh
. /tests/lib.sh

user_blocks_root()
{
	start_task "${as_user[@]}"
	holder=$("${as_user[@]}" hold fd "$tracer" 1 "$task" -1)
	run perf stat -a -e "$tracer//" true
	names "$holder"

	# It blocks even once its task is gone.
	kill -9 "$task"
	wait "$task" || true
	run perf stat -a -e "$tracer//" true
	has "^  PID $holder .*  a task that has exited\$"
}

long_list()
{
	for _ in $(seq 13); do
		start_task
		hold fd "$tracer" 1 "$task" -1
	done
	run perf stat -a -e "$tracer//" true
	[ "$(grep -c '^  PID ' <<<"$out")" = 10 ] || fail "not ten holders"
	has '^  and 3 more'
}

# The holder closes between the refusal and the search. The refusal is injected.
holder_has_gone()
{
	run strace -o /dev/null -e inject=perf_event_open:error=EBUSY:when=1 \
		perf stat -a -e "$tracer//" true
	has '^The holder has gone; try again\.$'
	names

	run strace -o /dev/null -e inject=perf_event_open:error=EBUSY perf stat -a -e "$tracer//" true
	lacks 'try again'
}

terms_of_config1()
{
	[ -e "$pmus/cpu/format/frontend" ] || skip
	perf stat -C 0 -o /dev/null -e cpu/event=0xc6,umask=1,frontend=0x11/ \
		-e cpu/event=0xb7,umask=1,offcore_rsp=0x10001/ sleep 300 &
	until pidof sleep; do kill -0 $!; done
	run perf who -p $!
	has 'event=0xc6.*frontend=0x11'
	has 'event=0xb7.*offcore_rsp=0x10001'
}

check_each user_blocks_root long_list holder_has_gone terms_of_config1
