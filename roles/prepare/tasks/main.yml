---
- name: Provide cffi
  npufleet.ascend.cffi_backend:
    wheel_dir: "{{ prepare_wheel_dir }}"
    state: "{{ prepare_state }}"
    root: "{{ prepare_root }}"
