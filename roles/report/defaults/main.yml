---
report_root: "{{ ascend_root | default('/') }}"
report_timeout: "{{ ascend_timeout | default(180) }}"
report_dir: report
report_prune: false
