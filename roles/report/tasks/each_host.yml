---
- name: Read the node
  npufleet.ascend.host_step:
    step: report
  register: __report_record
  ignore_errors: true
  ignore_unreachable: true
