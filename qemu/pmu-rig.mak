# SPDX-License-Identifier: GPL-2.0-only
# The devices that scripts/vm uses. Leaving out the rest shortens the build.
CONFIG_I440FX=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_VIRTIO_9P=y
CONFIG_SERIAL_ISA=y
CONFIG_HPET=y
