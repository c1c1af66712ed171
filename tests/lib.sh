# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# How a test is run and reported, on the host and in the guest. Each prints one
# line: "ok NAME", "not ok NAME" or "skip NAME". Other lines start with "#".

any_failed=0

# run COMMAND...: leave all its output in $out, and its exit status in $status.
run()
{
	status=0
	out=$("$@" 2>&1) || status=$?
}

fail()
{
	printf '%s\n%s\n' "$1" "${out:-}"
	exit 1
}

skip() { echo skipped; exit 4; }

has() { grep -qE -e "$1" <<<"$out" || fail "no match for: $1"; }
lacks() { ! grep -qE -e "$1" <<<"$out" || fail "unexpected match for: $1"; }

after_each_check() { :; }

# check NAME COMMAND...: one test, which passes if COMMAND does.
check()
{
	local name=$1 result=0 log

	shift
	log=$(mktemp)
	# In the background, since bash ignores -e in a command whose status is tested.
	(set -e; "$@") >"$log" 2>&1 &
	wait $! || result=$?
	if [ $result = 0 ]; then
		echo "ok $name"
	elif [ $result = 4 ] && [ "$(tail -n1 "$log")" = skipped ]; then
		echo "skip $name"
	else
		echo "not ok $name"
		head -n 60 "$log" | sed 's/^/# /'
		any_failed=1
	fi
	rm "$log"
	after_each_check
}

# One test for each of the given functions.
check_each()
{
	local name

	for name; do
		check "$(basename "$0" .sh): $name" "$name"
	done
}
