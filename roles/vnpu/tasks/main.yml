---
- name: Bring the node to its layout
  npufleet.ascend.vnpu_layout:
    layout: "{{ vnpu_layout }}"
    layouts: "{{ vnpu_layouts }}"
    persist: "{{ vnpu_persist }}"
    max_impact: "{{ vnpu_max_impact }}"
    override: "{{ vnpu_override }}"
    root: "{{ vnpu_root }}"
    timeout: "{{ vnpu_timeout }}"
  register: vnpu_result
  when: vnpu_layout != none  # a Jinja test would make each host's worker load all test plugins
