---
- name: Read the node
  npufleet.ascend.host_step:
    step: export
  register: __export_record
  ignore_errors: true
  ignore_unreachable: true
