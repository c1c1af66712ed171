#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Helpers for tests that start holders, run perf beside them and read its output.

err=0
ran=0
out=
started=()
workdir=$(mktemp -d /tmp/__perf_test.holder.XXXXXX)

stop_holders()
{
	[ ${#started[@]} -gt 0 ] || return 0
	kill -9 "${started[@]}" 2>/dev/null
	wait "${started[@]}" 2>/dev/null
	started=()
}

trap 'stop_holders; rm -rf "$workdir"' EXIT
trap 'exit 1' TERM INT

# Start a task to aim events at, and leave its PID in $task.
start_task()
{
	sleep 300 &
	task=$!
	started+=("$task")
}

# hold SUBCOMMAND OPTION...: run perf until stop_holders. Its PID is left in $holder.
hold()
{
	rm -f "$workdir/ready"
	# shellcheck disable=SC2016 # for the inner shell
	perf "$@" -o "$workdir/held.${#started[@]}" -- \
		sh -c 'echo $$ >"$0"; exec sleep 300' "$workdir/ready" >/dev/null 2>&1 &
	holder=$!
	started+=("$holder")
	until [ -s "$workdir/ready" ]; do
		kill -0 "$holder" 2>/dev/null || { fail "perf $* did not start"; return; }
		sleep 0.05
	done
	started+=("$(cat "$workdir/ready")")
}

# run COMMAND...: leave all its output in $out, and its exit status in $status.
run()
{
	out=$("$@" 2>&1)
	# shellcheck disable=SC2034 # for the caller
	status=$?
	# Put each holder on one line.
	out=$(sed -E ':a; $!N; s/^((# )?  [^ ].*,)\n(# )? {6}([^ ])/\1 \4/
		      s/^((# )?  [^ ].*)\n(# )? {6}([^ ])/\1  \4/; ta; P; D' <<<"$out")
}

record() { run perf record -o "$workdir/perf.data" "$@"; }

fail()
{
	printf '%s [Failed: %s]\n%s\n' "$current" "$1" "$out"
	err=1
}

has() { grep -qE -e "$1" <<<"$out" || fail "no match for: $1"; }
lacks() { ! grep -qE -e "$1" <<<"$out" || fail "unexpected match for: $1"; }

# With the lines of its sentences joined.
says() { tr '\n' ' ' <<<"$out" | grep -qE -e "$1" || fail "no match for: $1"; }

once() { [ "$(grep -cE -e "$1" <<<"$out")" = 1 ] || fail "not exactly once: $1"; }

# suggested [PATTERN]: the first command to try, or the first that matches.
suggested() { sed -n 's/^Try: //p' <<<"$out" | grep -m1 -E -e "${1:-.}"; }

# run_suggested PATTERN [PREFIX]...
run_suggested()
{
	local command

	command=$(suggested "$1") || { fail "no suggestion with: $1"; return 1; }
	run "${@:2}" sh -c "$command"
}

# The suggestion is the same command but for its edit, and perf has nothing more to refuse.
suggestion_works()
{
	if [[ $(suggested) == sudo\ * ]] && ! sudo -n true 2>/dev/null; then
		echo "Not run, for want of sudo: $(suggested)"
		return
	fi
	rm -f "$workdir/perf.data"
	run_suggested . || return
	[ "$status" = 0 ] && [ -s "$workdir/perf.data" ] || fail "the suggestion wrote no file"
	lacks 'Failure|Not counted|not supported'
	rm -f "$workdir/perf.data"
}

has_pmu() { [ -e "/sys/bus/event_source/devices/$1" ]; }

# Whether fdinfo says enough to name holders exactly.
kernel_describes_events()
{
	# shellcheck disable=SC2016 # for the inner shell
	perf stat -e faults -o /dev/null -- sh -c 'grep -qs ^pmu_name: /proc/$PPID/fdinfo/*'
}

# Run each of the given functions, with no holders left from the one before.
run_cases()
{
	for current; do
		echo "$current"
		ran=1
		"$current"
		stop_holders
	done
}

finish()
{
	[ "$ran" = 1 ] || exit 2
	exit "$err"
}
