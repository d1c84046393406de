---
- name: Survey the fleet and write the report
  ansible.builtin.import_tasks: survey.yml
  vars:
    __report_dest: "{{ report_dir }}"
