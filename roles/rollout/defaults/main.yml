---
rollout_batch: 10%
rollout_max_failures: 0
rollout_before_tasks: ""
rollout_verify_tasks: ""
rollout_after_tasks: ""
rollout_drain: none
rollout_evict: affected
rollout_node_name: "{{ inventory_hostname }}"
rollout_kubectl: kubectl
rollout_drain_args: []
rollout_wait_seconds: 600
rollout_plugin_namespace: kube-system
rollout_plugin_selector: name=ascend-device-plugin-ds
rollout_whole_resource: []
