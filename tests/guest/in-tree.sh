#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# in-tree.sh [user:]NAME...: perf's own tests. NAME.sh[:CASE]... is a shell test; any
# other NAME picks a suite of `perf test`. "user:" runs it without privilege.
# shellcheck source=lib.sh
. /tests/lib.sh

# Stand in for sudo, which the guest lacks, so that every suggestion is run.
install_sudo()
{
	cp /usr/bin/setpriv /tmp/become
	chmod u+s /tmp/become
	# shellcheck disable=SC2016 # for the script
	printf '%s\n' '#!/bin/sh' '[ "$1" != -n ] || shift' \
		'exec /tmp/become --reuid 0 --regid 0 --clear-groups "$@"' >/usr/local/bin/sudo
	chmod 755 /usr/local/bin/sudo
}

for name; do
	prefix=()
	if [[ $name == user:* ]]; then
		name=${name#user:}
		prefix=("${as_user[@]}")
		install_sudo
	fi
	if [[ $name == *.sh* ]]; then
		IFS=: read -ra words <<<"$name"
		shorten_kallsyms "${prefix[@]}"
		check "perf test: $name${prefix:+ as user}" "${prefix[@]}" \
			"$perf_tests/${words[0]}" "${words[@]:1}"
		umount /proc/kallsyms
	else
		perf_test "$name" "${prefix[@]}"
	fi
done
