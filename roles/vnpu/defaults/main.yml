---
# The other variables have their defaults in the module vnpu_layout, so that every role agrees with it.
vnpu_root: "{{ ascend_root | default('/') }}"
vnpu_timeout: "{{ ascend_timeout | default(180) }}"
