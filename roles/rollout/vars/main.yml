---
__rollout_work: "{{ __rollout_schedule.hosts[inventory_hostname].work }}"
# A change to the boot file alone is nothing to Kubernetes.
__rollout_in_cluster: "{{ rollout_drain == 'kubernetes' and __rollout_work != 'none' }}"
