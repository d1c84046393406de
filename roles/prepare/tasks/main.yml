---
- name: Provide cffi and the restore program
  npufleet.ascend.cffi_backend:
    wheel_dir: "{{ prepare_wheel_dir }}"
    state: "{{ prepare_state }}"
    restore_at_boot: "{{ prepare_restore_at_boot }}"
    root: "{{ prepare_root }}"
