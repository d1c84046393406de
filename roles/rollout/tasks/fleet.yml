---
- name: Make the schedule  # noqa: run-once[task]
  npufleet.ascend.fleet_step:
    step: schedule
    results: vnpu_result
  register: __rollout_schedule
  ignore_errors: false
  run_once: true

- name: Have Ansible load your task files, and run none of their tasks  # noqa: run-once[task]
  ansible.builtin.include_tasks:
    file: "{{ __rollout_file }}"
    apply:
      when: false
      tags: [never]
  loop: "{{ __rollout_schedule.hook_files }}"
  loop_control:
    loop_var: __rollout_file
  run_once: true

- name: Show the schedule  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __rollout_schedule.table }}"
  run_once: true

# The next task costs time for every host, and our own playbook has a later play that closes the rollout.
- name: End here if no batch will start
  ansible.builtin.meta: end_play
  when: __ascend_playbook is defined and not __rollout_schedule.batches

# plugins/plugin_utils/_rollout/batches.py says how these loops bring each host to its batch.
- name: Queue the hosts that differ
  ansible.builtin.include_tasks: wave.yml
  loop: "{{ __rollout_place.waves if inventory_hostname in __rollout_schedule.hosts else [] }}"
  loop_control:
    loop_var: __rollout_wave

- name: Close the rollout
  ansible.builtin.import_tasks: close.yml
