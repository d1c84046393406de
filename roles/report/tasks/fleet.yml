---
- name: Read the node
  npufleet.ascend.fleet_survey:
    root: "{{ report_root }}"
    timeout: "{{ report_timeout }}"
    gather_subset: "{{ ['min', 'cann'] if __report_dest else ['min'] }}"
  register: __report_record
  ignore_errors: true
  ignore_unreachable: true

- name: Sum the fleet up  # noqa: run-once[task] var-naming[no-role-prefix]
  npufleet.ascend.fleet_report:
    results: __report_record
    dest: "{{ __report_dest }}"
    prune: "{{ report_prune }}"
  register: __closing_summary
  run_once: true

- name: Close the run
  ansible.builtin.import_role:
    name: npufleet.ascend.closing
