# SPDX-License-Identifier: GPL-2.0-only
# Programs for the guest. SELFTESTS is the series' perf_events directory, for
# its helpers; HEADERS is the kernel's exported headers; O is where to build.
CFLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	  -Wno-sign-compare -Werror -D_GNU_SOURCE -isystem $(HEADERS) -I$(SELFTESTS) -pthread

x86_only := $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),,ibs-%)

all: $(patsubst %.c,$(O)/%,$(filter-out $(x86_only),$(wildcard *.c)))

$(O)/%: %.c $(wildcard *.h)
	$(CC) $(CFLAGS) -o $@ $<
