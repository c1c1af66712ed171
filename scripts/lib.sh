# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Paths and helpers that every script shares.

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
# A calling make's variables and job server are not meant for the builds below.
unset MAKEFLAGS MAKELEVEL MFLAGS

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$top/scripts/bin:$PATH:/usr/sbin:/sbin
cache=$(realpath -m "${PERF_WHO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-who}")
primary=7.3

say() { echo "perf-who: $*" >&2; }
die() { say "$@"; exit 1; }

bases() { basename -a -s .series "$top"/patches/*.series | sort -rV; }

check_base()
{
	[ -f "$top/patches/$1.series" ] ||
		die "no series for base '$1'; there are: $(bases | xargs)"
}

# The base that a kernel tree belongs to, or else the primary one.
base_of_tree()
{
	local version

	version=$(awk '/^(VERSION|PATCHLEVEL) =/ { print $3 }' "$1/Makefile" | paste -sd.)
	if [ -f "$top/patches/$version.series" ]; then echo "$version"; else echo "$primary"; fi
}

# LINUX stands in for one base. Nested scripts inherit which one.
if [ -n "${LINUX:-}" ]; then
	LINUX=${LINUX/#\~/$HOME}
	[ -f "$LINUX/kernel/events/core.c" ] || die "LINUX=$LINUX is not a Linux source tree"
	LINUX=$(realpath "$LINUX")
	LINUX_BASE=${LINUX_BASE:-${BASE:-$(base_of_tree "$LINUX")}}
	export LINUX LINUX_BASE
fi
base=${BASE:-${LINUX_BASE:-$primary}}
check_base "$base"

uses_own_tree() { [ -n "${LINUX:-}" ] && [ "$LINUX_BASE" = "$1" ]; }

# Where the sources and builds of base $1 are kept.
slot() { if uses_own_tree "$1"; then echo "$cache/own-$1"; else echo "$cache/linux-$1"; fi; }
qemu_slot=$cache/qemu${QEMU_SRC:+-own}

digest() { sha256sum | cut -c1-32; }

# A digest of the names, modes and contents of the files that find selects.
digest_files()
{
	{
		find "$@" -type f -printf '%p %m\n' | sort
		find "$@" -type f -print0 | sort -z | xargs -0r cat
	} | digest
}

# Hold the cache until this script ends. Scripts that it calls share the lock.
lock_cache()
{
	[ -z "${PERF_WHO_LOCKED:-}" ] || return 0
	mkdir -p "$cache"
	exec 9>"$cache/lock"
	flock -n 9 || { say "waiting for another build in $cache"; flock 9; }
	export PERF_WHO_LOCKED=1
}

# make_scratch: a directory, in $scratch, that goes away with the script.
make_scratch()
{
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
}

# logged LOG COMMAND...: run quietly, and show the errors if COMMAND fails.
logged()
{
	local log=$1

	shift
	"$@" >"$log" 2>&1 </dev/null && return
	# In a parallel build, the error is rarely the last thing printed.
	grep -m 12 -A 4 -iE '\berror\b:|undefined reference' "$log" >&2 || tail -n 20 "$log" >&2
	die "$1 failed; the whole log is in $log"
}

# The entries of base $1's series, as paths below patches/.
series_entries() { sed "/^#/d; /^$/d" "$top/patches/$1.series"; }

# The patches among those, as paths.
series_patches() { series_entries "$1" | awk -v dir="$top/patches/" '/\.patch$/ { print dir $0 }'; }

# The files that some patches add. This repository has their last versions.
added_files() { sed -sn '/^---$/,/^diff --git/s/^Adds: //p' /dev/null "$@"; }

edited_files() { sed -n 's,^diff --git a/\([^ ]*\) .*,\1,p' /dev/null "$@"; }

has_diff() { grep -q '^diff --git' "$1"; }

# git, without the user's settings, which could change a diff or run a hook.
plain_git()
{
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git "$@"
}

# apply_patch DIR [OPTION]... PATCH, whether or not DIR is inside some git repository.
apply_patch() { GIT_DIR=/dev/null plain_git -C "$1" apply --whitespace=nowarn "${@:2}"; }

# The release of kernel tree $1, such as 7.3.4 or 7.3-rc7.
release_of_tree()
{
	awk '/^(VERSION|PATCHLEVEL|SUBLEVEL|EXTRAVERSION) =/ { part[$1] = $3 }
	     END { print part["VERSION"] "." part["PATCHLEVEL"] \
		   (part["SUBLEVEL"] ? "." part["SUBLEVEL"] : "") part["EXTRAVERSION"] }' "$1/Makefile"
}

as_root()
{
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "run this as root, then try again: $*"
	fi
}

export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$cache CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
export CCACHE_MAXSIZE=8G CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
jobs=-j$(($(nproc) + 1))

# The guest's architecture. What is built for arm64 has $arch_suffix in its name.
set_arch()
{
	export GUEST_ARCH=$1
	case $1 in
	x86_64)	debian_arch=amd64 arch_suffix='' cross='' cross_make=() ;;
	arm64)	debian_arch=arm64 arch_suffix=-arm64 cross=aarch64-linux-gnu-
		cross_make=(ARCH=arm64 "CROSS_COMPILE=$cross") ;;
	*)	die "unknown architecture '$1'; there are: x86_64 arm64" ;;
	esac
}
set_arch "${GUEST_ARCH:-x86_64}"
# Debian's arm64 programs and libraries, for the guest and for linking.
arm64_root=$cache/arm64/root

# From the head of base $1's series: the Debian suites that have its source, with
# the one to build from first, and the version of the package that is tested.
suites_of() { sed -n 's/^# Debian suites: //p' "$top/patches/$1.series"; }
tested_version() { sed -n 's/^# Tested version: //p' "$top/patches/$1.series"; }
tested_release() { tested_version "$1" | sed 's/-.*//; s/~/-/'; }

# Given to make: in .config, they would keep ccache from sharing objects with stock.
own_options=(CONFIG_SAMPLE_PERF_PMU=m CONFIG_TEST_PERF_CAPS=m CONFIG_PERF_CAPS_KUNIT_TEST=y)

# kbuild SOURCE OUTPUT ARGUMENTS...
kbuild()
{
	KBUILD_BUILD_USER=perf-who KBUILD_BUILD_HOST=rig KBUILD_BUILD_TIMESTAMP=@0 \
		make -C "$1" O="$2" "$jobs" CC="kernel-cc ${cross}gcc" HOSTCC="ccache gcc" \
		"${cross_make[@]}" "${@:3}"
}

# make_full_perf SOURCE OUTPUT ARGUMENTS...: without what Debian's perf lacks too.
make_full_perf()
{
	make -C "$1/tools/perf" -f Makefile.perf O="$2" "$jobs" CC="ccache gcc" \
		HOSTCC="ccache gcc" PYTHON=/usr/bin/python3 \
		NO_{LIBLLVM,RUST,JVMTI,LIBPFM4,CAPSTONE,SDT,SHELLCHECK}=1 \
		NO_{PERF_READ_VDSO32,PERF_READ_VDSOX32}=1 "${@:3}"
}

# The same for the guest, whatever libraries this machine has.
make_perf()
{
	make_full_perf "$1" "$2" prefix=/usr \
		NO_{LIBPYTHON,LIBNUMA,BABELTRACE2,LIBDEBUGINFOD,DEMANGLE,LIBZSTD}=1 "${@:3}"
}

# header NAME FILE: one header of a patch or cover letter.
header() { sed -n "1,/^\$/s/^$1: //p" "$2"; }

diffstat() { GIT_DIR=/dev/null plain_git apply --stat --summary; }

# write_mail FILE SUBJECT-PREFIX: one of scripts/expand's files, as git am reads it.
write_mail()
{
	local diff

	diff=$(sed -n '/^diff --git/,$p' "$1")
	cat <<-EOF
		From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001
		From: $(header From "$1")
		Date: $(date -R)
		Subject: $2$(header Subject "$1")
		MIME-Version: 1.0
		Content-Type: text/plain; charset=UTF-8
		Content-Transfer-Encoding: 8bit

	EOF
	sed '1,/^$/d; /^---$/,$d' "$1"
	[ -z "$diff" ] || printf -- '---\n%s\n\n%s\n' "$(diffstat <<<"$diff")" "$diff"
	echo
}

# The git tree of `make tree`. Unlike the rest of the cache, it is never deleted.
tree_dir() { realpath -m "${TREE:-$cache/tree-$(basename "$(slot "$base")")}"; }

# A digest of the series of $base, without the files that it adds.
series_digest()
{
	(cd "$top/patches" && series_entries "$base" | xargs cat "$base.series") | digest
}
