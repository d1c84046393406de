---
- name: Read the host's variables
  npufleet.ascend.host_step:
    step: capacity
  register: __capacity_record

- name: Plan the fleet's capacity
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __capacity_results: __capacity_record
