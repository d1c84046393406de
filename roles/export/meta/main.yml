---
galaxy_info:
  author: npufleet.ascend contributors
  description: Write each node's live vNPUs as inventory
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
