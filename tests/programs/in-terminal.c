// SPDX-License-Identifier: GPL-2.0-only
/* in-terminal TEXT COMMAND...: succeed once COMMAND writes TEXT to its terminal. */
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_SEC	20

int main(int argc, char **argv)
{
	const struct winsize size = { .ws_row = 24, .ws_col = 80 };
	static char screen[1 << 20];
	size_t len = 0;
	int terminal;
	ssize_t got;
	pid_t child;

	child = argc > 2 ? forkpty(&terminal, NULL, NULL, &size) : -1;
	if (child < 0)
		return 2;
	if (!child) {
		setenv("TERM", "vt100", 1);
		_exit(execvp(argv[2], &argv[2]));
	}

	alarm(TIMEOUT_SEC);
	while (!memmem(screen, len, argv[1], strlen(argv[1]))) {
		got = read(terminal, screen + len, sizeof(screen) - len);
		if (got <= 0 || write(STDOUT_FILENO, screen + len, got) != got)
			return 1;
		len += got;
	}
	return kill(child, SIGKILL);
}
