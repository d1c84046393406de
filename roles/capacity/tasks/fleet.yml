---
# The playbook starts here: its play has no variables of its own, so inventory says all, and no host needs a step.
- name: Meet the demand  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_step:
    step: capacity
    results: "{{ __capacity_results | default(omit) }}"
  register: __closing_summary
  run_once: true

- name: Keep later steps of this run from using the old layouts  # noqa: run-once[task] var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    __ascend_rewritten: "{{ __ascend_rewritten | default('') ~ __closing_summary.rewritten }}"
  when: __closing_summary.rewritten | default('') | length > 0
  run_once: true

- name: Close the run
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
