---
- name: Read the node
  npufleet.ascend.host_step:
    step: report
  register: __report_record
  ignore_errors: true
  ignore_unreachable: true

- name: Write the report
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __report_dest: "{{ report_dir }}"
