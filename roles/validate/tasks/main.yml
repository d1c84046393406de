---
- name: Read the host's variables
  npufleet.ascend.host_step:
    step: validate
  register: __validate_record

- name: Check the fleet
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __validate_results: __validate_record
