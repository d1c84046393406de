---
- name: Change the host
  block:
    - name: Run the before-tasks
      ansible.builtin.include_tasks: "{{ rollout_before_tasks | expanduser | realpath }}"
      when: rollout_before_tasks is truthy

    - name: Mark the Kubernetes node, and drain it if the plan is disruptive
      npufleet.ascend.kubernetes_node:
        name: "{{ rollout_node_name }}"
        kubectl: "{{ rollout_kubectl }}"
        step: "{{ 'drain' if __rollout_work == 'disruptive' else 'claim' }}"
        drain_args: "{{ rollout_drain_args }}"
        timeout: "{{ rollout_wait_seconds }}"
      when: __rollout_in_cluster | bool

    - name: Bring the node to its layout
      npufleet.ascend.vnpu_layout:
        layout: "{{ vnpu_layout }}"
        layouts: "{{ vnpu_layouts | default({}) }}"
        persist: "{{ vnpu_persist | default(true) }}"
        override: "{{ vnpu_override | default([]) }}"
        root: "{{ rollout_root }}"
        timeout: "{{ rollout_timeout }}"
        max_impact: "{{ __rollout_plan.impact }}"  # no more than was planned, and drained for
      register: __rollout_applied
      ignore_unreachable: true

    - name: Give up on a host that has become unreachable
      ansible.builtin.fail:
        msg: "unreachable: {{ __rollout_applied.msg }}"
      when: __rollout_applied is unreachable

    - name: Restart the device plugin, and wait for the new resources
      npufleet.ascend.kubernetes_node:
        name: "{{ rollout_node_name }}"
        kubectl: "{{ rollout_kubectl }}"
        step: refresh
        applied: "{{ __rollout_applied }}"
        plugin_namespace: "{{ rollout_plugin_namespace }}"
        plugin_selector: "{{ rollout_plugin_selector }}"
        timeout: "{{ rollout_wait_seconds }}"
      when: __rollout_in_cluster | bool

    - name: Run the verify-tasks
      ansible.builtin.include_tasks: "{{ rollout_verify_tasks | expanduser | realpath }}"
      when: rollout_verify_tasks is truthy

    - name: Note the success
      ansible.builtin.set_fact:
        __rollout_error: {}
  rescue:
    - name: Note the failure
      ansible.builtin.import_tasks: note_failure.yml

- name: Finish the host
  block:
    - name: Run the after-tasks
      ansible.builtin.include_tasks: "{{ rollout_after_tasks | expanduser | realpath }}"
      when: rollout_after_tasks is truthy

    - name: Give the Kubernetes node back
      npufleet.ascend.kubernetes_node:
        name: "{{ rollout_node_name }}"
        kubectl: "{{ rollout_kubectl }}"
        step: release
      when: __rollout_in_cluster | bool and __rollout_error is falsy
  rescue:
    - name: Note the failure, unless there was an earlier one
      ansible.builtin.import_tasks: note_failure.yml
      when: __rollout_error is falsy

- name: Note the outcome
  ansible.builtin.set_fact:
    __rollout_outcome:
      run: "{{ __rollout_schedule.run }}"
      error: "{{ __rollout_error }}"
