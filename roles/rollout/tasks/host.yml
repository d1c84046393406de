---
- name: Take the host through its steps
  # Whatever the play says, a step that fails stops its own host and no other.
  ignore_errors: false
  any_errors_fatal: false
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
