---
galaxy_info:
  author: npufleet.ascend contributors
  description: Turn demand for vNPUs and whole chips into layouts
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
