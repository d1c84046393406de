---
galaxy_info:
  author: npufleet.ascend contributors
  description: Give a stock or air-gapped node its cffi, and the program that restores its vNPUs at boot
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
