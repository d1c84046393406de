---
- name: See which hosts can still be reached  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __rollout_roll_call:
      run: "{{ __rollout_schedule.run }}"
  run_once: true

- name: Sum the fleet up  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_step:
    step: close
    results: vnpu_result
  register: __closing_summary
  run_once: true

- name: Show the table
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
    tasks_from: show

- name: Leave the failure in the host's result  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    vnpu_result: "{{ vnpu_result | combine(__closing_summary.failures[inventory_hostname]) }}"
  when: inventory_hostname in __closing_summary.problems

- name: Fail unless all went well
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
    tasks_from: fail
