---
- name: Take the host through its steps
  block:
    - name: Plan again  # noqa: var-naming[no-role-prefix]
      npufleet.ascend.host_step:
        step: replan
      check_mode: true
      register: vnpu_result

    - name: Begin the host if it is still due
      ansible.builtin.include_tasks: steps.yml
      when: vnpu_result.begun
  rescue:
    - name: Note the failure
      ansible.builtin.import_tasks: note_failure.yml
