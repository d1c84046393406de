---
- name: Note the host's first failure
  ansible.builtin.set_fact:
    __rollout_end:
      run: "{{ __rollout_schedule.run }}"
      lost: "{{ ansible_failed_result.lost | default(ansible_failed_result is undefined) }}"
      reason: "{{ ansible_failed_result.reason | default('task') }}"
      msg: >-
        {{ ansible_failed_task.name | default(ansible_failed_task.action | default(''), true) }}:
        {{ ansible_failed_result.msg | default('failed') }}
  when: __rollout_end.run | default('') != __rollout_schedule.run
