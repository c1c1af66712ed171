/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BPF_CALL_H
#define BPF_CALL_H

#include <err.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/bpf.h>

static inline int bpf(enum bpf_cmd command, union bpf_attr args)
{
	const int result = syscall(SYS_bpf, command, &args, sizeof(args));

	if (result < 0)
		err(1, "bpf");
	return result;
}

/* The kernel wants all of the union that a command does not use to be zero. */
#define BPF(command, ...) ({ \
	union bpf_attr args_; \
	\
	memset(&args_, 0, sizeof(args_)); \
	__VA_ARGS__; \
	bpf(command, args_); \
})

#endif
