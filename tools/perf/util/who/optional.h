/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_OPTIONAL_H
#define __PERF_WHO_OPTIONAL_H

#include <stdbool.h>
#include <linux/types.h>

struct perf_event_attr;

/**
 * struct who_feature - something that a request can do without
 * @title: what to call it
 * @sample_type: its sample fields, if it has any
 * @clear: takes the rest of it out of an attr, and returns whether it was there; or NULL
 * @option: the long option that asks for it, or NULL
 * @opposite: the long option that turns it off, or NULL
 * @modifiers: those that ask for it, or NULL
 * @term: the term that asks for it, or NULL
 */
struct who_feature {
	const char *title;
	u64 sample_type;
	bool (*clear)(struct perf_event_attr *attr);
	const char *option;
	const char *opposite;
	const char *modifiers;
	const char *term;
};

extern const struct who_feature who_features[];

#endif /* __PERF_WHO_OPTIONAL_H */
