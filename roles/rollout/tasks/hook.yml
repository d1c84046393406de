---
- name: Give your tasks the host's plan
  vars:
    rollout_host_plan: "{{ __rollout_begun.whole_plan }}"
    rollout_root: "{{ __rollout_begun.root }}"
    __rollout_files: "{{ [__rollout_begun.hooks[__rollout_hook]] if __rollout_hook in __rollout_begun.hooks else [] }}"
  block:
    - name: Run your tasks
      ansible.builtin.include_tasks: "{{ __rollout_file }}"
      loop: "{{ [] if __rollout_schedule.catch_loss else __rollout_files }}"
      loop_control:
        loop_var: __rollout_file

    # A play ends with its last host. If that one is lost, these keywords make it fail instead, so the table is shown.
    - name: Run your tasks on the play's only host
      ansible.builtin.include_tasks:
        file: "{{ __rollout_file }}"
        apply:
          ignore_unreachable: true
          any_errors_fatal: true  # never a template, which older versions of ansible-core take for true
      loop: "{{ __rollout_files if __rollout_schedule.catch_loss else [] }}"
      loop_control:
        loop_var: __rollout_file
