---
- name: Plan on every host  # noqa: var-naming[no-role-prefix]
  npufleet.ascend.host_step:
    step: rollout_plan
  check_mode: true
  register: vnpu_result
  ignore_unreachable: true
