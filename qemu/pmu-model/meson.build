# SPDX-License-Identifier: GPL-2.0-only
i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'amd-core.c',
  'amd-ibs.c',
  'amd-uncore.c',
  'counter.c',
  'device.c',
  'intel.c',
  'intel-pebs.c',
  'msr-ranges.c',
))
