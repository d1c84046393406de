---
- name: Plan on every host
  npufleet.ascend.vnpu_layout:
    layout: "{{ vnpu_layout }}"
    layouts: "{{ vnpu_layouts | default({}) }}"
    persist: "{{ vnpu_persist | default(true) }}"
    override: "{{ vnpu_override | default([]) }}"
    root: "{{ rollout_root }}"
    timeout: "{{ rollout_timeout }}"
    max_impact: "{{ vnpu_max_impact | default('disruptive') }}"
  check_mode: true
  register: __rollout_plan
  when: vnpu_layout | default(none) != none
  failed_when: __rollout_plan is failed and __rollout_plan.reason | default('') != 'in_use'
  ignore_errors: true
  ignore_unreachable: true

- name: Make the schedule  # noqa: run-once[task]
  npufleet.ascend.rollout_schedule:
    batch: "{{ rollout_batch }}"
    max_failures: "{{ rollout_max_failures }}"
  register: __rollout_schedule
  run_once: true

- name: Show the schedule  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __rollout_schedule.table }}"
  run_once: true

- name: Change the hosts that differ
  ansible.builtin.include_tasks: batches.yml
  when: inventory_hostname in __rollout_schedule.hosts

- name: Sum the fleet up  # noqa: run-once[task]
  npufleet.ascend.rollout_summary:
  register: __rollout_summary
  run_once: true

- name: Show the fleet  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __rollout_summary.table }}"
  run_once: true

- name: Fail the hosts that have a problem
  ansible.builtin.fail:
    msg: "{{ __rollout_summary.problems[inventory_hostname] }}"
  when: inventory_hostname in __rollout_summary.problems
