#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# sanitized.sh SUITE [ARGUMENT]...: run SUITE with /share/perf, which has ASan and
# UBSan. Upstream's code has findings of its own, so only those that pass through
# the files in /share/ours count.
# shellcheck source=lib.sh
. /tests/lib.sh

cp /share/perf /usr/local/bin/perf
mkdir -m 1777 /tmp/reports
export ASAN_OPTIONS=log_path=/tmp/reports/asan:exitcode=0
# perf record never frees its evsels once one has failed to open.
echo leak:parse_events >/tmp/known-leaks
export LSAN_OPTIONS=suppressions=/tmp/known-leaks
export UBSAN_OPTIONS=log_path=/tmp/reports/ubsan

no_findings()
{
	run grep -rh -B8 -F -f /share/ours /tmp/reports
	lacks .
}

"/tests/$1" "${@:2}"
check "$1: no findings" no_findings
