/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_NAMES_H
#define __PERF_WHO_NAMES_H

#include <stdbool.h>
#include <stddef.h>

struct who_info;

void who_info__print_name(const struct who_info *info, char *buf, size_t size);
const char *who_info__pmu_name(const struct who_info *info);
const char *who_info__class(const struct who_info *info);
bool who_info__shows_config(const struct who_info *info, int word);
bool who_info__print_counter(const struct who_info *info, char *buf, size_t size);

#endif /* __PERF_WHO_NAMES_H */
