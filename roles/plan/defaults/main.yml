---
plan_root: "{{ ascend_root | default('/') }}"
plan_timeout: "{{ ascend_timeout | default(180) }}"
plan_dir: plan
plan_facts: ""
