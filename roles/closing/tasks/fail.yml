---
- name: Fail the hosts that have a problem
  ansible.builtin.fail:
    msg: "{{ __closing_summary.problems[inventory_hostname] }}"
  when: inventory_hostname in __closing_summary.problems

- name: Fail the run  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __closing_summary.error }}"
  when: __closing_summary.error != none
  run_once: true
