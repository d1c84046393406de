---
- name: Plan the host
  npufleet.ascend.host_step:
    step: plan
  check_mode: true
  register: __plan_record
  ignore_errors: true
  ignore_unreachable: true
