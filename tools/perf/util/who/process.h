/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_PROCESS_H
#define __PERF_WHO_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/**
 * struct who_process - what /proc says about a holder. Start with zeroes.
 * @pid: the process
 * @comm: its name, or NULL if it has gone
 * @detailed: the rest has been looked up
 * @command: its command line, or NULL
 * @cgroup: the path of its cgroup, or NULL
 * @uid: its effective user, or -1
 *
 * The strings are printable.
 */
struct who_process {
	pid_t pid;
	char *comm;
	bool detailed;
	char *command;
	char *cgroup;
	uid_t uid;
};

void who_process__look_up(struct who_process *process, int proc_fd, pid_t pid, bool detailed);
void who_process__exit(struct who_process *process);

bool who_cgroup__contains(const char *outer, const char *inner);
char *who_cgroup__shorten(const char *path, size_t max_len);

#endif /* __PERF_WHO_PROCESS_H */
