"""Hosts that name the same Kubernetes node. Each would be changed while the other is drained."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from ...module_utils._errors import AscendError
from .._fleet.variables import Variables
from .._kubernetes.clusters import Clusters
from .setup import Setup


class Inventory(NamedTuple):
    """What is known of the fleet's hosts outside the run, which --limit or a saved plan has left out."""

    hosts: Iterable[str]
    hostvars: Mapping[str, Any]

    def node_of(self, host: str) -> tuple[str, str] | None:
        """The command that reaches its cluster, and its name there."""
        try:
            get = Variables(self.hostvars[host]).get
            return str(get("rollout_kubectl")), str(get("rollout_node_name") or host).strip()
        except AscendError:
            return None  # as with a name from facts that were not gathered


def sharing_a_node(setups: Mapping[str, Setup], clusters: Clusters, inventory: Inventory) -> dict[str, list[str]]:
    """Each host whose name in Kubernetes others have too, with all of them."""
    nodes: dict[Hashable, list[str]] = defaultdict(list)
    identities: dict[tuple[str, str] | None, Hashable] = {}
    outside = [host for host in inventory.hosts if host not in setups]
    for host, setup in setups.items():
        try:
            cluster = setup.cluster
            if cluster:
                nodes[clusters.identity(cluster)].append(host)
                named = inventory.node_of(host) if outside else None
                if named and named[1] == cluster.name:  # else the play names it, and inventory says nothing
                    identities[named] = clusters.identity(cluster)
        except AscendError:
            continue  # the host's own row will say so
    for host in outside if identities else ():
        identity = identities.get(inventory.node_of(host))
        if identity:
            nodes[identity].append(host)
    return {host: hosts for hosts in nodes.values() if len(hosts) > 1 for host in hosts}
