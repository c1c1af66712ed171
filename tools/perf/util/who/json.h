/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_JSON_H
#define __PERF_WHO_JSON_H

#include "report.h"

/* perf stat has a space before each colon, and perf who has not. */
#define WHO_JSON_STAT_COLON	" : "
#define WHO_JSON_COLON		": "

void who_json__print_string(FILE *out, const char *key, const char *value);
const char *who_cause__name(enum who_cause cause);
void who_named__print_json(const struct who_named *named, const char *colon, FILE *out);
void who_finding__print_json(const struct who_finding *finding, FILE *out);

#endif /* __PERF_WHO_JSON_H */
