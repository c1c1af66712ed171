# SPDX-License-Identifier: GPL-2.0-only
i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'amd-core.c',
  'amd-ibs.c',
  'counter.c',
  'device.c',
  'intel.c',
))
