#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# healthy.sh [root|user]...: where nothing is in the way, our perf prints no line
# that stock perf does not. Numbers, and the order of lines, do not count.
# shellcheck source=lib.sh
. /tests/lib.sh

# IDLE stands for a task that sleeps.
commands=(
	'stat true'
	'stat -d true'
	'stat -r 2 -e cycles true'
	'stat -x, true'
	'stat -j -e cycles,instructions true'
	'stat -e cycles,instructions,branches,branch-misses true'
	"stat -e {cycles,$general} true"
	"stat -e {cycles,$general}:D true"
	'stat -e {task-clock,cycles} true'
	'stat -ddd sleep 0.3'
	'stat -dd -a -I 100 sleep 0.3'
	'stat -e cycles/cpu=0/,cycles/cpu=1/ true'
	'stat -e cycles/cpu=0/D true'
	'stat -e cycles:e true'
	'stat -e mem:0x1000:w,faults true'
	'stat -e duration_time,user_time true'
	'stat -e cycles -D 5000 true'
	'stat -e cycles -I 10 sleep 0.03'
	'stat -e cycles -i sh -c true;true'
	'stat -e cycles,instructions -p IDLE true'
	'stat -e cycles:D -p IDLE true'
	'stat -e cycles --per-thread -p IDLE true'
	'stat -a true'
	'stat -a -A -e cycles true'
	'stat -C 0 -e cycles:D,instructions true'
	'stat -a -e cycles -G idle true'
	'stat -a -e cycles:D --for-each-cgroup idle,/ true'
	'record true'
	'record -a -e cycles,instructions true'
	'record -e cycles:D -p IDLE true'
	"record -e {cycles,$general}:S --per-thread true"
	'record -a -e cycles -G idle true'
)
# QEMU's arm64 lacks these events, and perf rightly says so.
if [[ $core_pmu == armv8* ]]; then
	for event in instructions branches branch-misses; do
		commands=("${commands[@]//$event/$general}")
	done
fi

# note_lines PERF COMMAND: what it prints, with each number as N. Whether a short
# run gets to an event is chance, and so are the metrics that depend on it.
note_lines()
{
	local perf=$1 words

	read -ra words <<<"${2//IDLE/$task}"
	[ "${words[0]}" = stat ] || words=(record -B -N -o /dev/null --synth=no "${words[@]:1}")
	run "${prefix[@]}" taskset -c 1 "$perf" "${words[@]}"
	[ "$status" = 0 ] || fail "$perf $2 failed"
	sed -E 's/<not counted>|-?nan|[0-9][0-9.]*/N/g; s/\( *(\+-)? *N%? *\)//g; s/ +/ /g
		s/ # .*//; s/ $//; s/,N?,[^,]*$//' <<<"$out" >"/tmp/$perf.lines"
}

nothing_new()
{
	local command paranoid

	start_task "${prefix[@]}"
	trap 'echo 2 >/proc/sys/kernel/perf_event_paranoid' EXIT
	for command in "${commands[@]}"; do
		[[ $command =~ \ -[aC]\  ]] && paranoid=0 || paranoid=2
		echo $paranoid >/proc/sys/kernel/perf_event_paranoid
		note_lines perf-stock "$command"
		note_lines perf "$command"
		# Stock perf gives its hint whenever an event has no count, also by chance.
		out=$(grep -vxFf /tmp/perf-stock.lines /tmp/perf.lines |
		      grep -vE "^(Some events weren't counted|	(echo N|perf stat \.))|^\$" || true)
		[ -z "$out" ] || fail "perf $command"
	done
}

mkdir -p /sys/fs/cgroup/idle
shorten_kallsyms env
for who; do
	prefix=()
	[ "$who" = root ] || prefix=("${as_user[@]}")
	check "healthy: ${#commands[@]} commands as $who" nothing_new
done
umount /proc/kallsyms
