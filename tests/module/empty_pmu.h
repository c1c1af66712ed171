/* SPDX-License-Identifier: GPL-2.0-only */
/* The callbacks of a PMU that accepts every event and counts nothing. */
#ifndef EMPTY_PMU_H
#define EMPTY_PMU_H

#include <linux/module.h>
#include <linux/perf_event.h>

static inline int empty_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static inline int empty_add(struct perf_event *event, int flags)
{
	return 0;
}

static inline void empty_nop(struct perf_event *event, int flags)
{
}

static inline void empty_read(struct perf_event *event)
{
}

#define EMPTY_PMU(context, init) {			\
	.module		= THIS_MODULE,			\
	.task_ctx_nr	= (context),			\
	.capabilities	= PERF_PMU_CAP_NO_INTERRUPT,	\
	.event_init	= (init),			\
	.add		= empty_add,			\
	.del		= empty_nop,			\
	.start		= empty_nop,			\
	.stop		= empty_nop,			\
	.read		= empty_read,			\
}

#endif
