/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_PROC_TEXT_H
#define __PERF_WHO_PROC_TEXT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

char *printable_text(const char *bytes, size_t len, size_t max_len);

char *proc__comm(int proc_fd, pid_t pid);
char *proc__command(int proc_fd, pid_t pid, size_t max_len);
ssize_t proc__perf_mapping_size(int proc_fd, pid_t pid);

#endif /* __PERF_WHO_PROC_TEXT_H */
