#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# upstream.sh stock|patched [SCRIPT]...: upstream's selftests, the tests that are
# compiled into that perf, and the given shell tests.
# shellcheck source=lib.sh
. /tests/lib.sh

[ "$1" = patched ] || cp /usr/local/bin/perf-stock /usr/local/bin/perf

for name in sigtrap_threads remove_on_exec watermark_signal mmap; do
	[ ! -e /kselftest/perf_events/$name ] || harness $name
done

for script in "${@:2}"; do
	check "perf test: $script" timeout 120 "$perf_tests/$script"
done

rm -r "${perf_tests:?}"/*
perf-stock test list 2>&1 | sed -nE 's/^ *[0-9]+: //p' | grep -v 'IBS sample period' |
	while read -r suite; do
		perf_test "$suite" timeout 30 </dev/null | sed 's/ as user$//'
	done
