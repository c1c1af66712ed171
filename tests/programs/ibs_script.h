/* SPDX-License-Identifier: GPL-2.0-only */
/* Tell the PMU model what IBS op samples hold; see qemu/pmu-model/amd-ibs.c. */
#ifndef IBS_SCRIPT_H
#define IBS_SCRIPT_H

#include <linux/const.h>

#include "event_helpers.h"

#define MSR_IBS_SCRIPT_FIRST	0x4000f030

enum ibs_register {
	OP_CTL = 3,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	OP_LINEAR,
	OP_PHYSICAL,
	BRANCH_TARGET = 11,
	OP_DATA4 = 13,
	IBS_REGISTERS,
};

#define DATA_BRANCH_RETIRED	_BITULL(37)
#define DATA_RIP_INVALID	_BITULL(38)
#define DATA2_NOT_MODIFIED	_BITULL(5)
#define DATA3_LOAD		_BITULL(0)
#define DATA3_L1_MISS		_BITULL(7)
#define DATA3_LINEAR_VALID	_BITULL(17)
#define DATA3_L2_MISS		_BITULL(20)
#define DATA3_LATENCY(cycles)	((uint64_t)(cycles) << 32)
#define DATA3_MISSED_LOAD	(DATA3_LOAD | DATA3_L1_MISS | DATA3_L2_MISS | DATA3_LINEAR_VALID)

/* On every CPU. A script whose OP_CTL is 0 gives the samples back to the model. */
static inline bool ibs_script(const uint64_t script[IBS_REGISTERS])
{
	bool ok = true;

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		char path[32];
		int fd;

		snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
		fd = open(path, O_WRONLY);
		for (int reg = IBS_REGISTERS - 1; reg >= OP_CTL; reg--)
			ok &= pwrite(fd, &script[reg], sizeof(*script),
				     MSR_IBS_SCRIPT_FIRST + reg) > 0;
		close(fd);
	}
	return ok;
}

#endif
