// SPDX-License-Identifier: GPL-2.0-only
/* cpu-time COMMAND...: print the microseconds of CPU time that it uses, and none of its output. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rusage usage;
	pid_t child;

	if (argc < 2)
		errx(1, "usage: cpu-time COMMAND...");
	child = fork();
	if (!child) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (wait4(child, NULL, 0, &usage) < 0)
		err(1, "%s", argv[1]);
	printf("%ld\n", (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
	       usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
	return 0;
}
