---
# With plan_facts the playbook starts here: its play has no variables of its own, so no host needs a step.
- name: Write the plan  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_step:
    step: plan
    results: "{{ __plan_results | default(omit) }}"
  register: __closing_summary
  run_once: true

- name: Close the run
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
