---
galaxy_info:
  author: npufleet.ascend contributors
  description: Change a fleet in batches, draining nodes under Kubernetes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
