/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_TEXT_H
#define __PERF_WHO_TEXT_H

#include <linux/compiler.h>

#include "report.h"

struct strbuf;

/* The dialogs of perf top take four of the 80 columns. */
#define WHO_LINE_WIDTH	76

void who_case__describe(const struct who_case *item, const struct who_view *view, size_t max_len,
			struct who_finding *finding);
const char *who_blind_spot__text(enum who_blind_spot spot);

/* In list.c */
void who_view__print_notes(const struct who_view *view, bool lacks_detail, bool json);

/* In prose.c */
void who_text__add_sentence(struct strbuf *sb, const char *format, ...) __printf(2, 3);
void who_text__add_cpus(struct strbuf *sb, struct perf_cpu_map *cpus);
void who_text__add_share(struct strbuf *sb, const struct who_share *share);
void who_finding__describe(const struct who_finding *finding, const struct who_report *report,
			   struct strbuf *sb);
void who_finding__describe_share(const struct who_finding *finding, const struct who_report *report,
				 struct strbuf *sb);

/* In advice.c */
bool who_remedies__describe(const struct who_case *item, struct strbuf *sb);

/* In facts.c */
void who_case__debug(const struct who_case *item, const struct who_snapshot *snapshot);
void who_info__debug(const char *prefix, const struct who_info *info);

#endif /* __PERF_WHO_TEXT_H */
