---
- name: Bring the node to its layout
  npufleet.ascend.host_step:
    step: apply
  register: vnpu_result
