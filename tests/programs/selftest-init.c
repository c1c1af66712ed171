// SPDX-License-Identifier: GPL-2.0-only
/* The first process of a guest that has no shell: run each argument, then stop. */
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void mount_at(const char *type, const char *dir, const char *options)
{
	mkdir(dir, 0755);
	if (mount(type, dir, type, 0, options))
		perror(dir);
}

int main(int argc, char **argv)
{
	mkdir("/tmp", 0755);
	mount_at("proc", "/proc", NULL);
	mount_at("sysfs", "/sys", NULL);
	mount_at("debugfs", "/sys/kernel/debug", NULL);
	mount_at("cgroup", "/sys/fs/cgroup", "perf_event");

	for (int i = 1; i < argc; i++) {
		const pid_t pid = fork();

		if (!pid)
			_exit(execl(argv[i], argv[i], NULL));
		waitpid(pid, NULL, 0);
	}
	return reboot(RB_AUTOBOOT);
}
