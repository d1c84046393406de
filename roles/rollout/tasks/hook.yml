---
- name: Run your tasks
  ansible.builtin.include_tasks:
    file: "{{ __rollout_file }}"
    apply:
      vars:
        rollout_host_plan: "{{ __rollout_begun.plan }}"
      # A play ends with its last host. If that one is lost, these make it fail instead, so that the table is shown.
      ignore_unreachable: "{{ __rollout_schedule.catch_loss }}"
      any_errors_fatal: "{{ __rollout_schedule.catch_loss }}"
  loop: "{{ [__rollout_begun.hooks[__rollout_hook]] if __rollout_hook in __rollout_begun.hooks else [] }}"
  loop_control:
    loop_var: __rollout_file
