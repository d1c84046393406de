---
- name: Mark the node as unfinished
  npufleet.ascend.host_step:
    step: begin
  register: __rollout_begun

- name: Change the host
  block:
    - name: Run the before-tasks
      ansible.builtin.import_tasks: hook.yml
      vars:
        __rollout_hook: before

    - name: Cordon the Kubernetes node
      npufleet.ascend.host_step:
        step: cordon
      when: rollout_drain == 'kubernetes'

    - name: See who holds what now
      npufleet.ascend.host_step:
        step: reread
      check_mode: true
      register: __rollout_reread
      when: rollout_drain == 'kubernetes'

    - name: Bring the node to its layout  # noqa: var-naming[no-role-prefix]
      npufleet.ascend.host_step:
        step: evict_and_change
      register: vnpu_result

    - name: Run the verify-tasks
      ansible.builtin.import_tasks: hook.yml
      vars:
        __rollout_hook: verify
  rescue:
    - name: Note the failure
      ansible.builtin.import_tasks: note_failure.yml

- name: Run the after-tasks
  ansible.builtin.import_tasks: hook.yml
  vars:
    __rollout_hook: after

- name: Give the node back, unless a step has failed
  npufleet.ascend.host_step:
    step: finish
  register: __rollout_end
