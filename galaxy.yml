---
namespace: npufleet
name: ascend
version: 0.2.0
readme: README.md
authors:
  - The npufleet.ascend contributors
description: Facts and declarative vNPU partitioning for fleets of Huawei Ascend nodes
license:
  - GPL-3.0-or-later
tags: [ascend, npu, vnpu, huawei, infrastructure, linux]
dependencies: {}
# Galaxy requires this key. The address is a placeholder until the collection is published.
repository: https://github.com/npufleet/ascend
build_ignore:
  - "*.tar.gz"
  - "*__pycache__"
  - .ansible
  - .ansible-lint
  - .cache
  - .ci
  - .gitignore
  - .hypothesis
  - .mypy_cache
  - .pytest_cache
  - .python-version
  - .ruff_cache
  - .venv
  - capacity
  - changelogs/.plugin-cache.yaml
  - demo
  - export
  - extensions
  - native/simulator/build
  - plan
  - report
  - tests/[!c]*  # all but config.yml, which ansible-test reads
  - tests/ca*
  - tests/con[!f]*
  - tests/conftest.py
  - wheels
