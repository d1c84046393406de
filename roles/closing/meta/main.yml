---
galaxy_info:
  author: npufleet.ascend contributors
  description: Show the table that ends another role's run
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
