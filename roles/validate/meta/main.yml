---
galaxy_info:
  author: npufleet.ascend contributors
  description: Check the layouts in inventory without contacting a node
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
