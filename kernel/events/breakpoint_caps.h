/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_BREAKPOINT_CAPS_H
#define _KERNEL_EVENTS_BREAKPOINT_CAPS_H

struct attribute_group;

extern const struct attribute_group *perf_breakpoint_groups[];

#endif /* _KERNEL_EVENTS_BREAKPOINT_CAPS_H */
