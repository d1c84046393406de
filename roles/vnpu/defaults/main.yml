---
vnpu_root: "{{ ascend_root | default('/') }}"
vnpu_timeout: "{{ ascend_timeout | default(180) }}"
vnpu_layout: null
vnpu_layouts: {}
vnpu_persist: true
vnpu_max_impact: disruptive
vnpu_override: []
