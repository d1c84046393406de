---
bugfixes:
  - export - a card that has left the bus is still reported by ``audit`` and ``report``, through the new variable
    ``ascend_report_missing`` in the written file.
  - export - later steps of the same playbook refuse a host whose new file Ansible has not read, instead of using the old layout.
breaking_changes:
  - export - chips that the host's layout ignores stay ignored, and a host with invalid ``vnpu_`` variables fails. To take
    back a chip that an export of 0.1.0 ignored, delete that host's file and export again.
