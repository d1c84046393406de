---
- name: Count the failures so far  # noqa: run-once[task]
  npufleet.ascend.rollout_gate:
    batch: "{{ __rollout_number }}"
  register: __rollout_gate
  run_once: true

- name: Show the progress  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __rollout_gate.progress }}"
  run_once: true

- name: Change the batch
  ansible.builtin.include_tasks: host.yml
  when: __rollout_gate.proceed
