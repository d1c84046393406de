---
- name: Give each node its cffi
  ansible.builtin.import_playbook: npufleet.ascend.prepare

- name: Bring every node to its layout
  ansible.builtin.import_playbook: npufleet.ascend.apply
