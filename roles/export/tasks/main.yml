---
- name: Read the node
  npufleet.ascend.fleet_survey:
    root: "{{ export_root }}"
    timeout: "{{ export_timeout }}"
    gather_subset: [min]
  register: __export_record
  ignore_errors: true
  ignore_unreachable: true

- name: Write the host variables  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_export:
    results: __export_record
    dest: "{{ export_dir }}"
  register: __closing_summary
  run_once: true

- name: Close the run
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
