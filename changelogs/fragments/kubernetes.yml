---
breaking_changes:
  - "rollout - under Kubernetes, only the pods that are in the way of the plan are evicted, and the others keep running.
    To drain the whole node as before, set ``rollout_evict: node``. Do so if your hooks need an empty node."
  - rollout, kubernetes_node - ``rollout_drain_args`` and ``drain_args`` refuse ``--dry-run``, ``--selector`` and options
    that are not those of ``kubectl drain`` itself. Move options such as ``--context`` to ``rollout_kubectl`` or
    ``kubectl``.
minor_changes:
  - rollout - ``--check`` lists the pods that would be evicted.
  - rollout - nobody is evicted from a node if the change would be refused all the same, because a holder is no pod, or
    is a static pod or a DaemonSet's.
  - rollout - ``rollout_whole_resource`` names the resource of a whole chip, where the device plugin has renamed it.
  - kubernetes_node - the step ``cordon``, the options ``planned``, ``evict`` and ``whole_resource``, and the result
    ``evicted`` are new.
bugfixes:
  - rollout - a correct node no longer stays cordoned because a chip that did not change is sick, or because the device
    plugin shares chips. Counts such as ``1k`` are understood.
  - rollout - a device plugin that runs as a static pod or without a controller is refused before the node changes, since
    deleting its pod would not restart it.
  - kubernetes_node - reports ``changed`` only when it changed something, or in check mode would.
