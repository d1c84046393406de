---
galaxy_info:
  author: npufleet.ascend contributors
  description: Bring each node to the layout of vNPUs that inventory declares
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
