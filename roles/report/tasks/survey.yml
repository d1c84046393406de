---
- name: Read the node
  npufleet.ascend.fleet_survey:
    root: "{{ report_root }}"
    timeout: "{{ report_timeout }}"
    gather_subset: "{{ ['min', 'cann'] if __report_dest else ['min'] }}"
  register: __report_facts
  ignore_errors: true
  ignore_unreachable: true

- name: Sum the fleet up  # noqa: run-once[task]
  npufleet.ascend.fleet_report:
    results: __report_facts
    dest: "{{ __report_dest }}"
  register: __report_summary
  run_once: true

- name: Show the fleet  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: "{{ __report_summary.table }}"
  run_once: true

- name: Fail the hosts that have a problem
  ansible.builtin.fail:
    msg: "{{ __report_summary.problems[inventory_hostname] }}"
  when: inventory_hostname in __report_summary.problems
