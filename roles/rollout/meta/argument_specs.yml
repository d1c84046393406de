---
argument_specs:
  main:
    short_description: Change a fleet in batches
    description:
      - Plans the C(vnpu_*) variables on every host, then changes those that differ, a canary first.
    options:
      rollout_batch:
        description: Hosts in each batch after the canary, or a percentage of the hosts that differ.
        type: raw
        default: 10%
      rollout_max_failures:
        description: Start no further batch once more hosts than this have failed. May be a percentage.
        type: raw
        default: 0
      rollout_before_tasks:
        description: A task file to run on each host before it is drained and changed.
        type: str
        default: ""
      rollout_verify_tasks:
        description: A task file to run after the change. Its failure fails the host.
        type: str
        default: ""
      rollout_after_tasks:
        description: A task file to run last, after a failure too.
        type: str
        default: ""
      rollout_drain:
        description: With V(kubernetes), evict pods before a disruptive change, and restart the device plugin after any.
        type: str
        default: none
        choices: [none, kubernetes]
      rollout_evict:
        description: Evict only the pods that a change puts at risk, or with V(node) all of the node's.
        type: str
        default: affected
        choices: [affected, node]
      rollout_whole_resource:
        description: The Kubernetes resource names of a whole chip, where they are not the vendor's.
        type: raw
        default: []
      rollout_node_name:
        description: The host's name in Kubernetes. Defaults to its name in inventory.
        type: str
      rollout_kubectl:
        description: The kubectl command on the controller, with any options, as a line or a list.
        type: raw
        default: kubectl
      rollout_drain_args:
        description: More options for C(kubectl drain), such as C(--delete-emptydir-data).
        type: raw
        default: []
      rollout_wait_seconds:
        description: The longest wait for a drain, and for the node to offer its new vNPUs.
        type: int
        default: 600
      rollout_plugin_namespace:
        description: The namespace of the device plugin's pods.
        type: str
        default: kube-system
      rollout_plugin_selector:
        description: The labels of the device plugin's pods.
        type: str
        default: name=ascend-device-plugin-ds
      rollout_root:
        description: Where the node's files are found. Defaults to C(ascend_root), else C(/).
        type: str
      rollout_timeout:
        description: Seconds that the driver may stay silent. Defaults to C(ascend_timeout), else 180.
        type: float
