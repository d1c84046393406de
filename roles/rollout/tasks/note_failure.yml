---
- name: Note the failure
  ansible.builtin.set_fact:
    __rollout_error:
      reason: "{{ ansible_failed_result.reason | default('task') }}"
      unreachable: "{{ ansible_failed_result.msg | default('') | string is match('unreachable: ') }}"
      msg: "{{ ansible_failed_task.name | default('') }}: {{ ansible_failed_result.msg | default('failed') }}"
