// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where any x86 CPU has registers for performance monitoring. TCG reads an MSR
 * that it does not know as 0, which would hide a gap in the model.
 */
#include "qemu/osdep.h"
#include "model.h"

enum msr_vendor pmu_msr_vendor(uint32_t msr)
{
	switch (msr) {
	case 0x0c1 ... 0x0ca:		/* counters */
	case 0x186 ... 0x18f:		/* event selects */
	case 0x1a6 ... 0x1a7:		/* off-core response */
	case 0x1c8 ... 0x1c9:		/* LBR control */
	case 0x309 ... 0x329:		/* fixed counters and metrics */
	case 0x345:			/* capabilities */
	case 0x38d ... 0x396:		/* global control */
	case 0x3e0 ... 0x3f7:		/* off-module response and PEBS */
	case 0x4c1 ... 0x4ca:		/* full-width counters */
	case 0x560 ... 0x58f:		/* PT */
	case 0x600:			/* DS area */
	case 0x680 ... 0x6df:		/* LBR */
	case 0xdc0 ... 0xddf:		/* LBR info */
	case 0x1200 ... 0x161f:		/* architectural LBR, and PEBS through PT */
	case 0x1900 ... 0x19ff:		/* counters of version 6 */
		return MSR_VENDOR_INTEL;
	case 0xc000010e ... 0xc000010f:	/* LBR control */
	case 0xc0000300 ... 0xc0000303:	/* global control */
	case 0xc0010000 ... 0xc0010007:	/* legacy counters */
	case 0xc0010200 ... 0xc001027f:	/* core, L3 and data fabric counters */
	case 0xc0010300 ... 0xc00103ff:	/* LBR */
	case 0xc0010800 ... 0xc00109ff:	/* memory controllers */
	case 0xc0011030 ... 0xc001103f:	/* IBS */
		return MSR_VENDOR_AMD;
	default:
		return MSR_VENDOR_NONE;
	}
}
