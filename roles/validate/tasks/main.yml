---
- name: Read the host's variables
  npufleet.ascend.host_step:
    step: validate
  register: __validate_record

# An include, so that the tasks which run once do so on a host that the role's `when` has not skipped.
- name: Check the fleet
  ansible.builtin.include_tasks: fleet.yml
  vars:
    __validate_results: __validate_record
