---
- name: Read the node
  npufleet.ascend.host_step:
    step: audit
  register: __report_record
  ignore_errors: true
  ignore_unreachable: true

- name: Judge the fleet
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __report_dest: ""
