---
- name: Count the failures so far  # noqa: run-once[task]
  npufleet.ascend.fleet_step:
    step: gate
  register: __rollout_gate
  run_once: true

- name: Show the progress  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __rollout_gate.progress }}"
  run_once: true

# A loop of one, since ansible-core 2.16 sees no other variable of a host in the path of an include.
- name: Start the batch
  ansible.builtin.include_tasks: "{{ __rollout_tasks }}"
  loop: ["{{ 'host.yml' if __rollout_place.has_steps else 'change.yml' }}"]
  loop_control:
    loop_var: __rollout_tasks
  when: __rollout_gate.proceed and __rollout_batch == __rollout_place.batch
