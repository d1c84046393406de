---
prepare_root: "{{ ascend_root | default('/') }}"
prepare_wheel_dir: ""
prepare_state: present
prepare_restore_at_boot: true
