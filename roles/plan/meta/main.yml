---
galaxy_info:
  author: npufleet.ascend contributors
  description: Write a plan to review, apply and undo
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
