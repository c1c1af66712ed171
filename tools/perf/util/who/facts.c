// SPDX-License-Identifier: GPL-2.0
/* For -v: show the facts behind a diagnosis, as the kernel gave them. */
#include <inttypes.h>
#include <linux/kernel.h>

#include "debug.h"
#include "names.h"
#include "strbuf.h"
#include "text.h"

static void add_needs(struct strbuf *sb, const struct who_info *info)
{
	if (info->counters_usable) {
		strbuf_addf(sb, ", may use %scounters %#" PRIx64,
			    info->counter_pair ? "a pair of " : "", info->counters_usable);
	}
	if (info->counters_held)
		strbuf_addf(sb, ", holds %#" PRIx64, info->counters_held);
	for (int i = 0; i < WHO_INFO_REGS && info->shared_regs[i].name; i++) {
		strbuf_addf(sb, ", needs %s=%#" PRIx64, info->shared_regs[i].name,
			    info->shared_regs[i].value);
	}
}

static void add_record(struct strbuf *sb, const struct who_info *info)
{
	if (info->turned_away == WHO_INFO_NO_RECORD)
		return;
	strbuf_addf(sb, ", turned away %" PRIu64 " times", info->turned_away);
	if (info->turned_away_cpus)
		strbuf_addf(sb, " on CPUs %s", info->turned_away_cpus);
	for (enum who_away reason = WHO_AWAY__DRIVER; reason <= WHO_AWAY__OTHER; reason <<= 1) {
		if (info->turned_away_by & reason)
			strbuf_addf(sb, " [%s]", who_away__name(reason));
	}
}

void who_info__debug(const char *prefix, const struct who_info *info)
{
	struct strbuf sb = STRBUF_INIT;
	char name[64];

	if (verbose <= 0)
		return;
	who_info__print_name(info, name, sizeof(name));
	strbuf_addf(&sb, "%s id %" PRIu64 " %s, %s", prefix, info->id, name,
		    who_state__name(info->state));
	if (info->cpu >= 0)
		strbuf_addf(&sb, ", CPU %d", info->cpu);
	if (who_info__has_target(info))
		strbuf_addf(&sb, ", task %d", info->target);
	if (info->cgroup_id)
		strbuf_addf(&sb, ", cgroup %" PRIu64, info->cgroup_id);
	if (info->group_leader)
		strbuf_addf(&sb, ", led by %" PRIu64, info->group_leader);
	strbuf_addf(&sb, "%s%s", info->pinned ? ", pinned" : "",
		    info->exclusive ? ", exclusive" : "");
	add_needs(&sb, info);
	add_record(&sb, info);
	if (sb.len)
		pr_debug("%s\n", sb.buf);
	strbuf_release(&sb);
}

/* Every event of the PMU, with its verdict. The culprits are in the snapshot's order. */
void who_case__debug(const struct who_case *item, const struct who_snapshot *snapshot)
{
	const struct who_selection *culprits = &item->diagnosis.culprits;
	const struct who_event *event;
	size_t next = 0;

	if (verbose <= 0)
		return;
	pr_debug("who: %s, in %s of %zu events\n", item->pmu.name,
		 snapshot->listed ? "the kernel's listing" : "a partial view", snapshot->nr_events);
	if (item->diagnosis.shortage.counters)
		pr_debug("who: lacks counters %#" PRIx64 "\n", item->diagnosis.shortage.counters);

	who_snapshot__for_each(snapshot, event) {
		if (next < culprits->nr && culprits->picks[next].event == event) {
			who_info__debug(culprits->picks[next++].possible ? "who: possible" :
									   "who: culprit ",
					&event->info);
		} else if (event->info.pmu_type == item->pmu.type) {
			who_info__debug("who: cleared ", &event->info);
		}
	}
}
