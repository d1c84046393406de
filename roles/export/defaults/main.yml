---
export_root: "{{ ascend_root | default('/') }}"
export_timeout: "{{ ascend_timeout | default(180) }}"
export_dir: export
