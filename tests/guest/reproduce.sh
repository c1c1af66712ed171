#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# reproduce.sh PROGRAM TEST...: on a stock kernel, these tests of PROGRAM must fail.
# shellcheck source=lib.sh
. /tests/lib.sh

program=$1
shift
# The others may crash this kernel.
only=()
for name; do only+=(-r "$name" -r "global.$name"); done
results=$(harness "$program" "${only[@]}")
for name; do
	if grep -qE "^not ok $program: (global\\.)?$name\$" <<<"$results"; then
		echo "ok fails unpatched: $program: $name"
	else
		echo "not ok fails unpatched: $program: $name"
	fi
done
