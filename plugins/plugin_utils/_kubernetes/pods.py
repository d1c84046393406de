"""Listing pods, and evicting some of them as `kubectl drain` evicts all."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from .kubectl import Kubectl, KubernetesError
from .objects import Pod
from .selection import named
from .settings import ClusterSettings

_RETRY_SECONDS = 5  # as kubectl drain
_GONE = ("NotFound", "Conflict")  # a conflict means that a namesake has taken its place
_NOT_YET = "TooManyRequests"  # a disruption budget has no room


def list_pods(kubectl: Kubectl, node: str = "", labels: str = "", namespace: str = "") -> list[Pod]:
    """What is left empty does not narrow the list."""
    path = f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods"
    items = kubectl.items(path, fieldSelector=node and f"spec.nodeName={node}", labelSelector=labels)
    return list(map(Pod.from_json, items))


def drainable_pods(kubectl: Kubectl, pod_selector: str, node: str = "") -> list[Pod]:
    """The server says which of them the selector takes."""
    pods = list_pods(kubectl, node)
    if not pod_selector:
        return pods
    taken = {pod.uid for pod in list_pods(kubectl, node, pod_selector)}
    return [pod._replace(selected=pod.uid in taken) for pod in pods]


class Eviction:
    def __init__(self, kubectl: Kubectl, settings: ClusterSettings) -> None:
        self._kubectl, self._settings, self._options = kubectl, settings, settings.drain
        self.evicted: list[Pod] = []

    def run(self, pods: Sequence[Pod]) -> None:
        """Returns once the pods are gone. A pod is its uid, since a StatefulSet gives the next one the same name."""
        seconds = self._settings.eviction_seconds
        deadline, next_try = time.monotonic() + seconds, 0.0
        held_back: dict[str, KubernetesError | None] = {}
        while pods:
            if time.monotonic() >= min(next_try, deadline):
                asked = {pod.uid for pod in self.evicted}
                held_back = {pod.uid: self._ask(pod) for pod in pods if not pod.deleted_at and pod.uid not in asked}
                next_try = time.monotonic() + _RETRY_SECONDS
            pods = self._still_there(pods)
            if pods and time.monotonic() > deadline:
                cause = next(filter(None, (held_back.get(pod.uid) for pod in pods)), "They have not stopped")
                raise KubernetesError(f"After {seconds:g} s, these pods are still on the node: {named(pods)}. {cause}")
            time.sleep(1 if pods else 0)

    def _still_there(self, pods: Sequence[Pod]) -> list[Pod]:
        uids, patience = {pod.uid for pod in pods}, self._options.skip_wait_for_delete_timeout
        return [
            pod
            for pod in list_pods(self._kubectl, self._settings.name)
            if pod.uid in uids and not (patience > 0 and pod.deleted_at and time.time() - pod.deleted_at > patience)
        ]

    def _ask(self, pod: Pod) -> KubernetesError | None:
        """Gives the server's answer if the pod has to stay for now."""
        path = f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}"
        how: dict[str, Any] = {"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": pod.uid}}
        if self._options.grace_period >= 0:
            how["gracePeriodSeconds"] = self._options.grace_period
        metadata = {"namespace": pod.namespace, "name": pod.name}
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": how}
        try:
            if self._options.disable_eviction:
                self._kubectl.send("delete", path, how)
            else:
                self._kubectl.send("create", f"{path}/eviction", eviction)
        except KubernetesError as error:
            if error.status != _NOT_YET and error.status not in _GONE:
                raise KubernetesError(f"The pod {pod} cannot be evicted: {error}") from None
            return error
        self.evicted.append(pod)
        return None
