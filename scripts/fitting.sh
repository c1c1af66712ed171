# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# How the stored patches become those for one kernel tree. Source lib.sh first.

# use_series BASE [TREE]: for the functions below.
use_series()
{
	older_dir=$top/patches/older/$1
	kernel_tree=${2:-}
	mapfile -t patches < <(series_patches "$1")
	mapfile -t added < <(added_files "${patches[@]}")
}

# Copy into directory $1 the files of the tree that the series edits.
copy_edited_files()
{
	mkdir -p "$1"
	comm -23 <(edited_files "${patches[@]}" | sort -u) <(printf '%s\n' "${added[@]}" | sort) |
		rsync --chmod=u+w --ignore-missing-args --files-from=- "$kernel_tree" "$1"
}

# copy_added_files DIR PATCH...: as they are without the edits of those patches.
copy_added_files()
{
	local n patch

	mkdir -p "$1"
	printf '%s\n' "${added[@]}" | rsync --files-from=- "$top" "$1" ||
		die "a file that the series adds does not exist"
	for ((n = $#; n > 1; n--)); do
		patch=${!n}
		! has_diff "$patch" || apply_patch "$1" --reverse "${added[@]/#/--include=}" "$patch" ||
			die "that file has been edited where ${patch#"$top/"} changes it." \
			    "Take the edit back, and make it in the tree of 'make tree'."
	done
}

# Set $older to the file that replaces a part of patch $1 in this tree, if there is one.
find_older()
{
	local file text

	older=$older_dir/${1##*/}
	[ -f "$older" ] && read -r _ file text <"$older" && ! grep -qsF "$text" "$kernel_tree/$file" ||
		older=
}

# fit_patch DIR PATCH: make its edits to upstream's files. Sets $omitted to why, if there
# is nothing to do. Stable releases differ in the lines around a change, so one must do.
fit_patch()
{
	local skipped=("${added[@]}") options

	omitted=
	find_older "$2"
	if [ -n "$older" ] && ! has_diff "$older"; then
		omitted="it is about code that the tree lacks"
		return
	elif [ -n "$older" ]; then
		mapfile -t -O ${#skipped[@]} skipped < <(edited_files "$older")
		apply_patch "$1" -q -C1 "$older" || return
	fi

	options=("${skipped[@]/#/--exclude=}" "$2")
	if ! has_diff "$2" || apply_patch "$1" -q "${options[@]}"; then
		return
	elif [ -z "$older$(added_files "$2")" ] && apply_patch "$1" -q --check --reverse "${options[@]}"; then
		omitted="the tree has it already"
	else
		apply_patch "$1" -q -C1 "${options[@]}" || apply_patch "$1" "${options[@]}"
	fi
}
