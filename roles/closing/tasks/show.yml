---
- name: Show the fleet  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __closing_summary.table }}"
  run_once: true

# The tasks that follow cost time for every host, and our own playbooks have nothing after them.
- name: End here if all went well
  ansible.builtin.meta: end_play
  when: __ascend_playbook is defined and not __closing_summary.problems and __closing_summary.error == none
