# SPDX-License-Identifier: GPL-2.0-only
# docs/workflow.md says what each target does. The work is in scripts/ and tests/.

export BASE LINUX QEMU_SRC TREE CONFIG PREFIX DESTDIR

.NOTPARALLEL:
.PHONY: help demo test test-full series tree export dist deb deb-perf install bench lint

help:
	@echo 'Targets: demo test test-full lint bench series tree export dist deb deb-perf install'

demo series tree export dist deb deb-perf install lint:
	@scripts/$@

test:
	@tests/run

test-full:
	@tests/run full

bench:
	@tests/bench
