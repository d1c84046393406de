---
- name: Plan the host
  npufleet.ascend.host_step:
    step: "{{ 'saved_plan' if plan_facts else 'plan' }}"
  check_mode: true
  register: __plan_record
  ignore_errors: true
  ignore_unreachable: true

- name: Plan the fleet
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __plan_results: __plan_record
