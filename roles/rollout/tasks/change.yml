---
# Nothing is disturbed before the module has planned again by itself, and it leaves no host half done.
- name: Bring the node to its layout  # noqa: var-naming[no-role-prefix]
  npufleet.ascend.host_step:
    step: change
  register: vnpu_result
  ignore_errors: true
