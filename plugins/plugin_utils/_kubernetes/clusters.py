"""What Kubernetes knows of a rollout's hosts. Each question goes to a cluster once, however many hosts it has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from ...module_utils._errors import AscendError
from .kubectl import Kubectl, KubernetesError
from .objects import ClusterNode, Pod
from .pods import drainable_pods, list_pods
from .selection import Selection
from .settings import ClusterSettings, Evict

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import LayoutResult

_Answer = TypeVar("_Answer")


def _nodes(kubectl: Kubectl) -> dict[str, ClusterNode]:
    return {item["metadata"]["name"]: ClusterNode.from_json(item) for item in kubectl.items("/api/v1/nodes")}


def _by_node(pods: Iterable[Pod]) -> dict[str | None, list[Pod]]:
    found = defaultdict(list)
    for pod in pods:
        found[pod.node].append(pod)
    return found


class Clusters:
    """Each method raises KubernetesError if the host's cluster does not answer."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Any] = {}

    def _once(self, settings: ClusterSettings, question: Hashable, ask: Callable[[Kubectl], _Answer]) -> _Answer:
        """A failure is kept too, or a cluster that is down would cost a time-out for each host."""
        key = settings.kubectl, question
        if key not in self._answers:
            try:
                self._answers[key] = ask(Kubectl(settings.kubectl))
            except KubernetesError as error:
                self._answers[key] = error
        answer: _Answer = self._answers[key]
        if isinstance(answer, KubernetesError):
            raise answer.with_traceback(None)
        return answer

    def _node(self, settings: ClusterSettings) -> ClusterNode | None:
        return self._once(settings, "nodes", _nodes).get(settings.name)

    def selection(self, settings: ClusterSettings, planned: LayoutResult) -> Selection:
        selector = settings.drain.pod_selector
        pods = self._once(settings, ("pods", selector), lambda kubectl: _by_node(drainable_pods(kubectl, selector)))
        return Selection(settings, pods[settings.name], planned)

    def is_unfinished(self, settings: ClusterSettings) -> bool:
        node = self._node(settings)
        return bool(node and node.mark)

    def is_cordoned(self, settings: ClusterSettings) -> bool:
        node = self._node(settings)
        return bool(node and node.cordoned)

    def identity(self, settings: ClusterSettings) -> Hashable:
        """Equal for hosts that name the same node, even if they reach its cluster by different commands."""
        node = self._node(settings)
        return node.uid if node else (settings.kubectl, settings.name)

    def obstacle(self, settings: ClusterSettings, boot_id: str | None = None) -> str | None:
        """Why the host could not be taken through Kubernetes, whatever its plan."""
        node = self._node(settings)
        if not node:
            return f"the cluster has no node {settings.name}; set rollout_node_name"
        if boot_id and node.boot_id and boot_id != node.boot_id:
            problem = f"the node {settings.name} has another boot id than this host, so it is another machine"
            return f"{problem}, or its kubelet has not started since a reboot; check rollout_node_name"
        plugin = "", settings.plugin_selector, settings.plugin_namespace
        pods = self._once(settings, plugin, lambda kubectl: _by_node(list_pods(kubectl, *plugin)))[settings.name]
        for pod in pods:
            if pod.static or not pod.controller:
                return f"deleting the pod {pod} would not restart it; run the device plugin as a DaemonSet"
        # An interrupted run may have deleted the pod a moment ago.
        if pods or self.is_unfinished(settings):
            return None
        labels = f"no pod in {settings.plugin_namespace} has the labels {settings.plugin_selector}"
        return f"no device plugin: {labels}; set rollout_plugin_selector"

    def pods_in_the_way(self, settings: ClusterSettings, planned: LayoutResult) -> list[str]:
        return [] if settings.evict is Evict.NONE else list(map(str, self.selection(settings, planned).pods()))

    def refusal(
        self, settings: ClusterSettings, planned: LayoutResult, containers: Collection[str]
    ) -> AscendError | None:
        """What KubernetesNode.evict would raise before it evicts anyone."""
        node = self._node(settings)
        if not node or settings.evict is Evict.NONE:
            return None
        return self.selection(settings, planned).refusal(node, containers)
