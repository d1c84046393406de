---
__rollout_place: "{{ __rollout_schedule.hosts[inventory_hostname] }}"
