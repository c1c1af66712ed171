/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_TEXT_H
#define __PERF_WHO_TEXT_H

#include "report.h"

struct strbuf;

char *who_case__describe(const struct who_case *item, const struct who_view *view, size_t max_len);
void who_finding__describe(const struct who_finding *finding, const char *heading,
			   struct strbuf *sb);
const char *who_blind_spot__text(enum who_blind_spot spot);

/* In facts.c */
void who_case__debug(const struct who_case *item, const struct who_snapshot *snapshot);
void who_info__debug(const char *prefix, const struct who_info *info);

#endif /* __PERF_WHO_TEXT_H */
