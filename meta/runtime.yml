---
requires_ansible: ">=2.16.0"
action_groups:
  all:
    - capability_group
    - fleet_survey
    - npu_facts
    - npu_settings
    - vnpu
    - vnpu_layout
    - vnpu_selftest
