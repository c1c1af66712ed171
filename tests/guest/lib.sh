# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Helpers for the suites that run in the guest.
# shellcheck source=../lib.sh
. /tests/common.sh

perf_tests=/usr/libexec/perf-core/tests/shell
pmus=/sys/bus/event_source/devices
core_pmu=$(cd $pmus && compgen -G 'cpu' || compgen -G cpu_core || compgen -G 'armv8*' || true)
tracer=$(cd $pmus && compgen -G intel_pt || compgen -G cs_etm || true)
# An event that has no fixed counter.
general=branches
[[ $core_pmu != armv8* ]] || general=stall_frontend
as_user=(/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups env HOME=/tmp/user)
mkdir -p /tmp/user
chown 1000 /tmp/user

# As on the host, but with each holder on one line.
run()
{
	status=0
	out=$("$@" 2>&1) || status=$?
	out=$(sed -E ':a; $!N; s/^((# )?  [^ ].*,)\n(# )? {6}([^ ])/\1 \4/
		      s/^((# )?  [^ ].*)\n(# )? {6}([^ ])/\1  \4/; ta; P; D' <<<"$out")
}

# names PID...: exactly these processes are named, in any order.
names()
{
	local named

	named=$(sed -n 's/^  \(possible: \|opened by \)*PID \([0-9]*\) .*/\2/p' <<<"$out" | sort -u)
	[ "$named" = "$(printf '%s\n' "$@" | sort -u)" ] || fail "expected just: $*"
}

# run_suggested PREFIX...: run the last command to try.
run_suggested()
{
	has '^Try: '
	run "$@" sh -c "$(sed -n 's/^Try: //p' <<<"$out" | tail -n1)"
}

# Leave the PID of a task to aim events at in $task.
start_task()
{
	"$@" sleep 300 >/dev/null 2>&1 &
	task=$!
	until grep -qx sleep "/proc/$task/comm"; do sleep 0.01; done
}

# Reading kallsyms is most of each perf record, and these tests need no symbol.
shorten_kallsyms()
{
	"$@" grep -E ' _(text|stext|etext|edata)$' /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
}

# unmounted DIR COMMAND...
unmounted()
{
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -c 'umount -l "$0"; exec "$@"' "$@"
}

kill_leftovers()
{
	for _ in $(seq 200); do
		killall -q -9 hold sleep perf || break
		busybox usleep 20000
	done
	rm -f /sys/fs/bpf/held
}

after_each_check() { kill_leftovers; }

# harness PROGRAM [ARGUMENT]...: report the tests of a kselftest_harness.h program.
harness()
{
	local name=$1

	PATH=/kselftest/perf_events:$PATH "$@" 2>&1 | tee /tmp/harness.log | awk -v name="$name" '
		/^# +RUN / { test = $3; diagnostics = ""; next }
		/^ok .*# SKIP/ { print "skip " name ": " test; next }
		/^ok / { print "ok " name ": " test; next }
		/^not ok / { print "not ok " name ": " test diagnostics; next }
		{ diagnostics = diagnostics "\n# " $0 }'
	grep -q '^# Totals' /tmp/harness.log || echo "not ok $name: ran to its end"
}

# perf_test NAME [PREFIX-COMMAND]...: report the cases of one suite of `perf test`.
perf_test()
{
	local suite=$1 who=${2:+ as user}

	shift
	"$@" perf test -F -v "$suite" >/tmp/perf-test.log 2>&1
	sed -nE 's/^ *[0-9]+(\.[0-9]+)?: (.*[^ ]) +: (Ok|Skip|FAILED!).*/\3 \2/p' /tmp/perf-test.log |
		awk -v who="$who" '{
			result = $1 == "Ok" ? "ok" : $1 == "Skip" ? "skip" : "not ok"
			sub(/^[^ ]* /, "")
			print result " perf test: " $0 who
		} END { if (!NR) print "not ok perf test: no suite matches" }'
	sed -n 's/.*refusals explained.*/# &/p' /tmp/perf-test.log
	! grep -q 'FAILED!' /tmp/perf-test.log || tail -n 40 /tmp/perf-test.log | sed 's/^/# /'
}
