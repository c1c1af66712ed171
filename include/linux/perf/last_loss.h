/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_LAST_LOSS_H
#define _LINUX_PERF_LAST_LOSS_H

void perf_announce_loss(void);

#endif /* _LINUX_PERF_LAST_LOSS_H */
