---
- name: Sum the fleet up  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_report:
    results: __report_record
    dest: "{{ omit if __report_audit is defined else report_dir | default('', true) }}"
    prune: "{{ report_prune }}"
  register: __closing_summary
  run_once: true

- name: Close the run
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
