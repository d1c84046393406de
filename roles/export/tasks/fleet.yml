---
- name: Write the host variables  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_export:
    results: __export_record
    dest: "{{ export_dir }}"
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
