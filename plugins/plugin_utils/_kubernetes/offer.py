"""Whether a node offers Kubernetes what vnpu_layout has left on it.

The plugin lists a sick chip's devices in the node's capacity, but not as allocatable. A resource that it has dropped
stays in the capacity for minutes. So only the chips that changed must be allocatable, and only what is allocatable can
be too much.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .objects import ClusterNode
from .resources import VNPU_RESOURCES, is_split_anew, resources

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, LayoutResult

_RENAMED = "If the device plugin has another name for them, set rollout_whole_resource"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or "no vNPU"


def _changed(chip: ChipResult) -> bool:
    return bool(chip["created"] or chip["destroyed"])


class Offer:
    def __init__(self, applied: LayoutResult, whole_resource: Sequence[str]) -> None:
        self._chips, self._vnpus = applied["chips"], applied["vnpus"] or []
        self._whole = [chip for chip in self._chips if not chip["kept"] and not chip["created"]]
        self._whole_names = sorted({name for chip in self._chips for name in resources(chip, (), whole_resource)})

    def problem(self, node: ClusterNode, before: ClusterNode) -> str | None:
        """`before` is the node as it was before its plugin restarted."""
        return self._vnpu_problem(node) or self._whole_problem(node, before) or self._nothing_offered(node)

    def _vnpus_on(self, chips: Sequence[ChipResult]) -> Counter[str]:
        ids = {chip["phy_id"] for chip in chips}
        return Counter(filter(None, (vnpu["kubernetes_resource"] for vnpu in self._vnpus if vnpu["phy_id"] in ids)))

    def _vnpu_problem(self, node: ClusterNode) -> str | None:
        offered = Counter({name: count for name, count in node.allocatable.items() if name in VNPU_RESOURCES})
        wanted = self._vnpus_on(self._chips)
        unlisted = self._vnpus_on([chip for chip in self._chips if chip["managed"]]) - Counter(node.capacity)
        withheld = self._vnpus_on(list(filter(_changed, self._chips))) - offered
        if offered - wanted or unlisted or withheld:
            return f"it offers {_listed(offered)}, but has {_listed(wanted)}"
        return None

    def _whole_count(self, devices: Mapping[str, int]) -> int:
        return sum(devices.get(name, 0) for name in self._whole_names)

    def _whole_problem(self, node: ClusterNode, before: ClusterNode) -> str | None:
        listed, offered = self._whole_count(node.capacity), self._whole_count(node.allocatable)
        freed, managed = sum(map(_changed, self._whole)), sum(chip["managed"] for chip in self._whole)
        # A plugin that shares chips lists each as the same number of devices. An old count is no sign of that.
        old = any(map(is_split_anew, self._chips)) and self._vnpu_problem(before)
        shares = [listed // chips for chips in range(managed or 1, len(self._whole) + 1) if listed % chips == 0]
        if old and listed == self._whole_count(before.capacity):
            shares = []
        if any(freed * share <= offered <= len(self._whole) * share for share in (1, *filter(None, shares))):
            return None
        problem = f"it offers {offered} {' or '.join(self._whole_names)}, but has {len(self._whole)} whole chips"
        return f"{problem}. {_RENAMED}" if offered < freed else problem

    def _nothing_offered(self, node: ClusterNode) -> str | None:
        """As while the plugin starts. A rerun that changed no chip has no other sign of that."""
        names = {*self._whole_names, *VNPU_RESOURCES}
        expected = any(chip["managed"] and resources(chip, chip["kept"] + chip["created"]) for chip in self._chips)
        if not expected or names & node.allocatable.keys():
            return None
        return f"it offers no vNPU and no whole chips. {_RENAMED}" if self._whole else "it offers no vNPU"
