/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_PROBES_H
#define __PERF_WHO_PROBES_H

struct who_info;

const char *who_info__probe_kind(const struct who_info *info);
char *who_info__probe_file(const struct who_info *info);

#endif /* __PERF_WHO_PROBES_H */
