"""The steps that take one Kubernetes node through a change. Its annotation is all the state that they keep."""

from __future__ import annotations

import json
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from .kubectl import Kubectl, KubernetesError
from .objects import ANNOTATION, ClusterNode, Mark, Pod
from .offer import Offer
from .pods import Eviction, drainable_pods, list_pods
from .selection import Selection
from .settings import ClusterSettings, Evict

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import LayoutResult


class KubernetesNode:
    """Each step gives whether it changed something, or in check mode would. So does `changed`, after a failure too."""

    def __init__(self, settings: ClusterSettings, check_mode: bool = False) -> None:
        self._settings, self._check_mode, self._kubectl = settings, check_mode, Kubectl(settings.kubectl)
        self.changed = False

    def _read(self) -> ClusterNode:
        return ClusterNode.from_json(self._kubectl.get("node", self._settings.name))

    def _patch(self, mark: Mark | None, **spec: bool | None) -> bool:
        """The mark and the cordon change in one request, so that no interruption can part them."""
        patch = {"metadata": {"annotations": {ANNOTATION: mark}}, "spec": spec}
        if not self._check_mode:
            self._kubectl.run("patch", "node", self._settings.name, "--type=merge", f"--patch={json.dumps(patch)}")
        self.changed = True
        return True

    def is_unfinished(self) -> bool:
        return bool(self._read().mark)

    def claim(self) -> bool:
        return not self.is_unfinished() and self._patch(Mark.STARTED)

    def cordon(self) -> bool:
        node = self._read()
        if node.cordoned:
            return not node.mark and self._patch(Mark.STARTED)
        return self._patch(Mark.CORDONED, unschedulable=True)

    def containers(self) -> list[str]:
        """Those of the node's pods. Ask just before reading the node, since a pod may be gone by the time of evict."""
        pods = list_pods(self._kubectl, self._settings.name)
        return sorted(each for pod in pods for container in pod.containers for each in container.ids)

    def selection(self, planned: LayoutResult) -> Selection:
        pods = drainable_pods(self._kubectl, self._settings.drain.pod_selector, self._settings.name)
        return Selection(self._settings, pods, planned)

    def evict(self, planned: LayoutResult, containers: Collection[str] = ()) -> list[str]:
        """Gives the pods that it evicted, once they are gone."""
        if self._settings.evict is Evict.NONE:
            return []
        selection = self.selection(planned)
        going, node = selection.pods(), self._read()
        refusal = selection.refusal(node, containers)
        if refusal:
            raise refusal
        if not going:
            return []
        if not (self._check_mode or (node.mark and node.cordoned)):
            raise KubernetesError(
                f"The node {self._settings.name} has been given back since it was read, perhaps by another rollout "
                "that has finished it. Nothing was evicted; run again"
            )
        running = [pod for pod in going if not pod.deleted_at]
        if self._check_mode or self._settings.evict is Evict.NODE:
            self.changed |= bool(running)
            if not self._check_mode:
                self._drain()
            return list(map(str, running))
        eviction = Eviction(self._kubectl, self._settings)
        try:
            eviction.run(going)
        finally:
            self.changed |= bool(eviction.evicted)
        return sorted(map(str, eviction.evicted))

    def _drain(self) -> None:
        seconds = self._settings.eviction_seconds
        options = ["--ignore-daemonsets", *self._settings.drain_args, f"--timeout={seconds:g}s"]
        self._kubectl.run("drain", self._settings.name, *options, seconds=seconds)

    def refresh(self, applied: LayoutResult) -> bool:
        """Restart the device plugin, and wait until the node offers what vnpu_layout has left on it."""
        settings, before, old = self._settings, self._read(), self._plugin_pods()
        if old and not self._check_mode:
            options = f"--namespace={settings.plugin_namespace}", "--wait=false", "--ignore-not-found"
            self._kubectl.run("delete", "pods", *(pod.name for pod in old), *options)
        self.changed |= bool(old)
        offer, deadline = Offer(applied, settings.whole_resource), time.monotonic() + settings.timeout
        while not self._check_mode:
            problem = self._plugin_problem({pod.uid for pod in old}) or offer.problem(self._read(), before)
            if not problem:
                break
            if time.monotonic() > deadline:
                when = f"{settings.timeout} s after the restart of the device plugin on {settings.name}"
                raise KubernetesError(f"{when}, {problem}")
            time.sleep(1)
        return bool(old)

    def _plugin_pods(self) -> list[Pod]:
        settings = self._settings
        return list_pods(self._kubectl, settings.name, settings.plugin_selector, settings.plugin_namespace)

    def _plugin_problem(self, old: set[str]) -> str | None:
        """Until a new pod runs, the node's counts are the old pod's, even where they look right."""
        settings, pods = self._settings, self._plugin_pods()
        if any(pod.uid in old for pod in pods):
            return "its old pod has not stopped"
        if any(pod.ready and not pod.deleted_at for pod in pods):
            return None
        return f"it has no ready pod with the labels {settings.plugin_selector} in {settings.plugin_namespace}"

    def release(self) -> bool:
        """Uncordon only what we cordoned, in this run or an earlier one."""
        mark = self._read().mark
        if mark == Mark.CORDONED:
            return self._patch(None, unschedulable=None)
        return bool(mark) and self._patch(None)
