// SPDX-License-Identifier: GPL-2.0-only
/*
 * ibs-load SOURCE STATE LATENCY: make every IBS op sample a load that missed L1
 * and L2 and came from data source SOURCE, in STATE "modified" or "owned".
 * Without arguments, undo that. "ibs-load work" maps the address and spins.
 */
#include "ibs_script.h"

/* tests/guest/c2c.sh looks for this address. */
#define LOAD_ADDRESS	0x10000040

int main(int argc, char **argv)
{
	uint64_t script[IBS_REGISTERS] = {};

	if (argc == 2 && !strcmp(argv[1], "work")) {
		const void *page = mmap((void *)(LOAD_ADDRESS & ~0xfffUL), 0x1000,
					PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

		for (int i = 0; i < 30000000; i++)
			asm volatile("");
		return page == MAP_FAILED;
	}
	if (argc == 4) {
		const int source = atoi(argv[1]);

		script[OP_CTL] = 1;
		script[OP_DATA2] = (source & 7) | (source >> 3) << 6 |
				   (strcmp(argv[2], "modified") ? DATA2_NOT_MODIFIED : 0);
		script[OP_DATA3] = DATA3_MISSED_LOAD | DATA3_LATENCY(atoi(argv[3]));
		script[OP_LINEAR] = LOAD_ADDRESS;
	}
	return !ibs_script(script);
}
