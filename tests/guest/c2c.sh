#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# c2c.sh SOURCE:STATE:KIND...: record loads from each IBS data source, and check
# that KIND, of "peer", "hitm", "both" and "neither", is what they count as.
# shellcheck source=lib.sh
. /tests/lib.sh

latency=321

figure() { sed -n "s/^  $1  *: *\\([0-9]*\\)\$/\\1/p" <<<"$out"; }

# data_source SOURCE STATE KIND
data_source()
{
	local loads peers=0 hitms=0 view

	ibs-load "$1" "$2" $latency
	perf c2c record -u -o /tmp/c2c.data -- -q -B -N -c 500000 ibs-load work
	ibs-load

	run perf c2c report -i /tmp/c2c.data -d peer --stdio
	loads=$(figure 'Load Operations')
	[ "$loads" -gt 0 ] || fail "no loads"
	[[ $3 != peer && $3 != both ]] || peers=$loads
	[[ $3 != hitm && $3 != both ]] || hitms=$loads

	[ "$(figure 'Load HIT Remote Peer') $(figure 'Load HIT Local Peer')" = "$peers 0" ] ||
		fail "expected $peers remote peers"
	[ $(($(figure 'Load Local HITM') + $(figure 'Load Remote HITM'))) = "$hitms" ] ||
		fail "expected $hitms HITMs"

	if [ "$peers" != 0 ]; then
		[ "$(figure 'Load LLC Misses') $(figure 'Load LLC hit')" = "$loads 0" ] ||
			fail "a load is counted twice"
		has '^ +0 +0x10000040 .* ([0-9]+) +0 +\1 +\1 +\1 '
		has "^ +[0-9.]+% +0\\.00% .* 0x[0-9a-f]+ +$latency +0 +0 "
		return
	fi

	for view in peer tot; do
		diff <(perf c2c report -i /tmp/c2c.data -d $view --stdio 2>&1) \
		     <(perf-stock c2c report -i /tmp/c2c.data -d $view --stdio 2>&1)
	done
}

for case; do
	IFS=: read -r source state kind <<<"$case"
	check "c2c: source $source, $state, is $kind" data_source "$source" "$state" "$kind"
done
