/* SPDX-License-Identifier: GPL-2.0-only */
/* Changing the guest under a test: its CPUs, modules and settings. */
#ifndef RIG_HELPERS_H
#define RIG_HELPERS_H

#include "event_helpers.h"

static inline bool write_text(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY);
	const bool written = write(fd, text, strlen(text)) > 0;

	return !close(fd) && written;
}

static inline bool set_cpu1(const char *online)
{
	return write_text("/sys/devices/system/cpu/cpu1/online", online);
}

static inline bool set_watchdog(const char *on)
{
	return write_text("/proc/sys/kernel/nmi_watchdog", on);
}

static inline bool load_module(const char *name, const char *parameters)
{
	char path[64];
	bool loaded;
	int fd;

	snprintf(path, sizeof(path), "/modules/%s.ko", name);
	fd = open(path, O_RDONLY);
	loaded = !syscall(SYS_finit_module, fd, parameters, 0);
	return !close(fd) && loaded;
}

static inline bool unload_module(const char *name)
{
	return !syscall(SYS_delete_module, name, O_NONBLOCK);
}

static inline bool kernel_revokes_events(void)
{
	return strverscmp(read_text("/proc/sys/kernel/osrelease"), "6.16") >= 0;
}

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
