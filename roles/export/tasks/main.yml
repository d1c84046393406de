---
- name: Read the node
  npufleet.ascend.fleet_survey:
    root: "{{ export_root }}"
    timeout: "{{ export_timeout }}"
    gather_subset: [min]
  register: __export_facts
  ignore_errors: true
  ignore_unreachable: true

- name: Write the host variables  # noqa: run-once[task]
  npufleet.ascend.fleet_export:
    results: __export_facts
    dest: "{{ export_dir }}"
  register: __export_summary
  run_once: true

- name: Show the fleet  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __export_summary.table }}"
  run_once: true

- name: Fail the hosts that have a problem
  ansible.builtin.fail:
    msg: "{{ __export_summary.problems[inventory_hostname] }}"
  when: inventory_hostname in __export_summary.problems
