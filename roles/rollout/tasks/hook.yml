---
- name: Run your tasks
  ansible.builtin.include_tasks:
    file: "{{ __rollout_begun.hooks[__rollout_hook] }}"
    apply:
      vars:
        rollout_host_plan: "{{ __rollout_begun.plan }}"
      # A play ends with its last host. If that one is lost, these make it fail instead, so that the table is shown.
      ignore_unreachable: "{{ __rollout_schedule.catch_loss }}"
      any_errors_fatal: "{{ __rollout_schedule.catch_loss }}"
  when: __rollout_hook in __rollout_begun.hooks
