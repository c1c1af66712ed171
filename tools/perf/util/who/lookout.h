/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WHO_LOOKOUT_H
#define __PERF_WHO_LOOKOUT_H

#include <stdbool.h>
#include <linux/types.h>

struct evlist;

/**
 * struct who_lookout - the signs of a loss that can be had without interrupting any CPU
 * @fd: of /sys/kernel/perf_event_last_loss, to poll for POLLPRI; or -1
 * @looked: that has been tried
 * @last_loss: its last value, or at first the start of the run
 * @announcements: how often that has changed
 * @examined: how many of those changes our groups have been looked at for
 * @touched: some group of ours has been turned away, and so is worth reading
 */
struct who_lookout {
	int fd;
	bool looked;
	u64 last_loss;
	unsigned int announcements;
	unsigned int examined;
	bool touched;
};

void who_lookout__init(struct who_lookout *lookout);
void who_lookout__exit(struct who_lookout *lookout);
void who_lookout__read(struct who_lookout *lookout);
bool who_lookout__look(struct who_lookout *lookout, struct evlist *evlist);
bool who_lookout__can_see(const struct who_lookout *lookout, struct evlist *evlist);

#endif /* __PERF_WHO_LOOKOUT_H */
