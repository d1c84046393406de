"""What Kubernetes knows of a rollout's hosts. Each question goes to a cluster once, however many hosts it has."""

from __future__ import annotations

from typing import Any

from ...module_utils._errors import AscendError
from ...module_utils._planning.values import invalid, shown
from .._fleet.actions import Host
from .node import Kubectl, checked_name, mark, plugin_pods, words


def in_cluster(host: Host) -> bool:
    drain = host.get("rollout_drain")
    if drain not in ("none", "kubernetes"):
        raise invalid(f"rollout_drain must be none or kubernetes, not {shown(drain)}")
    return bool(drain == "kubernetes")


class Clusters:
    def __init__(self) -> None:
        self._answers: dict[tuple[str, ...], dict[str, Any]] = {}

    def _find(self, host: Host, *what: str) -> dict[str, Any] | None:
        """The host's node, or a pod on it."""
        command = words(host.get("rollout_kubectl"))
        key = (*command, *what)
        if key not in self._answers:
            self._answers[key] = {
                item["metadata"]["name"] if item["kind"] == "Node" else item["spec"].get("nodeName"): item
                for item in Kubectl(command).get(*what)["items"]
            }
        return self._answers[key].get(str(host.get("rollout_node_name")))

    def _node(self, host: Host) -> dict[str, Any] | None:
        return self._find(host, "nodes") if in_cluster(host) else None

    def is_unfinished(self, host: Host) -> bool:
        node = self._node(host)
        return bool(node and mark(node))

    def is_cordoned(self, host: Host) -> bool:
        return bool((self._node(host) or {}).get("spec", {}).get("unschedulable"))

    def obstacle(self, host: Host) -> str | None:
        """Why the host could not be taken through Kubernetes, found before it is drained or changed."""
        if not in_cluster(host) or self.is_unfinished(host):
            return None
        try:
            name = checked_name(str(host.get("rollout_node_name")))
        except AscendError as error:
            return str(error)
        if not self._node(host):
            return f"the cluster has no node {name}; set rollout_node_name"
        namespace, selector = str(host.get("rollout_plugin_namespace")), str(host.get("rollout_plugin_selector", ""))
        if not self._find(host, *plugin_pods(namespace, selector)):
            return f"no device plugin: no pod in {namespace} has the labels {selector}; set rollout_plugin_selector"
        return None
