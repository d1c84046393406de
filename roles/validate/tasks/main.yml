---
- name: Check the layouts  # noqa: run-once[task]
  npufleet.ascend.fleet_validate:
    facts: "{{ validate_facts }}"
  register: __validate_summary
  run_once: true

- name: Show the fleet  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __validate_summary.table }}"
  run_once: true

- name: Fail unless the inventory is valid  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __validate_summary.error }}"
  when: __validate_summary.error is not none
  run_once: true
