---
- name: Read the host's variables
  npufleet.ascend.host_step:
    step: capacity
  register: __capacity_record

# An include, so that the tasks which run once do so on a host that the role's `when` has not skipped.
- name: Plan the fleet's capacity
  ansible.builtin.include_tasks: fleet.yml
  vars:
    __capacity_results: __capacity_record
