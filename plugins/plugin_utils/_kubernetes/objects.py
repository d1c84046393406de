"""Nodes and pods, cut down to what a rollout asks of them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

from ...module_utils._errors import Word

ANNOTATION = "npufleet.ascend/rollout"
_SUFFIXES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}


class Mark(Word):
    """The annotation's values. It lets a rerun finish an interrupted node, and uncordon only what we cordoned."""

    STARTED = "started"
    CORDONED = "cordoned"


def quantity(text: str) -> int:
    """A count as Kubernetes writes it, such as 8, 1k, 1Ki or 1e3."""
    suffix = re.split(r"[0-9.]", text)[-1]
    return int(Fraction(text.removesuffix(suffix)) * _SUFFIXES[suffix])


def _devices(resources: Mapping[str, str]) -> dict[str, int]:
    """Only a resource with a domain can be a device. A kubelet keeps the names of those that are gone, at 0."""
    return {name: quantity(count) for name, count in resources.items() if "/" in name and quantity(count)}


class ClusterNode(NamedTuple):
    uid: str
    mark: str | None
    cordoned: bool
    capacity: dict[str, int]  # the devices that the plugin lists
    allocatable: dict[str, int]  # those of them that are healthy
    boot_id: str | None = None  # its kernel's

    @classmethod
    def from_json(cls, node: Mapping[str, Any]) -> ClusterNode:
        status = node.get("status", {})
        return cls(
            node["metadata"]["uid"],
            node["metadata"].get("annotations", {}).get(ANNOTATION),
            bool(node.get("spec", {}).get("unschedulable")),
            _devices(status.get("capacity", {})),
            _devices(status.get("allocatable", {})),
            status.get("nodeInfo", {}).get("bootID"),
        )


class Container(NamedTuple):
    ids: frozenset[str]  # of its present run and the one before, as short as a holder's
    requests: frozenset[str]

    @classmethod
    def from_json(cls, spec: Mapping[str, Any], status: Mapping[str, Any]) -> Container:
        runs = [status, *(status.get(state, {}).get("terminated", {}) for state in ("state", "lastState"))]
        ids = (run["containerID"].rpartition("/")[2][:12] for run in runs if run.get("containerID"))
        asked = (_devices(spec.get("resources", {}).get(kind, {})) for kind in ("requests", "limits"))
        return cls(frozenset(ids), frozenset(name for each in asked for name in each))


class Pod(NamedTuple):
    namespace: str
    name: str
    uid: str
    node: str | None
    containers: tuple[Container, ...]
    controller: str | None  # its kind
    static: bool = False  # the kubelet runs it from a file, and the API has only its mirror
    local_data: bool = False
    finished: bool = False
    ready: bool = False
    deleted_at: float | None = None
    selected: bool = True  # by the drain's --pod-selector

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @classmethod
    def from_json(cls, pod: Mapping[str, Any]) -> Pod:
        metadata, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
        containers = []
        for kind in ("container", "initContainer", "ephemeralContainer"):
            statuses = {each["name"]: each for each in status.get(f"{kind}Statuses", ())}
            containers += [
                Container.from_json(each, statuses.get(each["name"], {})) for each in spec.get(f"{kind}s", ())
            ]
        deleted = metadata.get("deletionTimestamp")
        return cls(
            metadata["namespace"],
            metadata["name"],
            metadata["uid"],
            spec.get("nodeName"),
            tuple(containers),
            next((each["kind"] for each in metadata.get("ownerReferences", ()) if each.get("controller")), None),
            static="kubernetes.io/config.mirror" in metadata.get("annotations", {}),
            local_data=any("emptyDir" in volume for volume in spec.get("volumes", ())),
            finished=status.get("phase") in ("Succeeded", "Failed"),
            ready=any((each["type"], each["status"]) == ("Ready", "True") for each in status.get("conditions", ())),
            deleted_at=datetime.strptime(deleted, "%Y-%m-%dT%H:%M:%S%z").timestamp() if deleted else None,
        )
