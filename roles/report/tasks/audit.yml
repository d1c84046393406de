---
- name: Survey the fleet and judge it
  ansible.builtin.import_tasks: survey.yml
  vars:
    __report_dest: ""
