/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_NAMES_H
#define __PERF_WHO_NAMES_H

#include <stddef.h>

struct who_info;

void who_info__print_name(const struct who_info *info, char *buf, size_t size);
const char *who_info__pmu_name(const struct who_info *info);

#endif /* __PERF_WHO_NAMES_H */
