"""Which pods of a node must go for a plan, and why none may. Pure, so that a check run and a real one agree."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.busy import blocking, describe_holders
from .drain_options import DrainOptions
from .kubectl import KubernetesError
from .objects import ClusterNode, Container, Pod
from .resources import VNPU_RESOURCES, is_split_anew, loses_devices, resources
from .settings import ClusterSettings, Evict

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Holder, LayoutResult

_NAMED_AT_MOST = 8


def named(pods: Sequence[object]) -> str:
    more = len(pods) - _NAMED_AT_MOST
    return ", ".join(map(str, pods[:_NAMED_AT_MOST])) + (f" and {more} more" if more > 0 else "")


class Selection:
    """`pods` are all of one node. `planned` is a check run of vnpu_layout there, which may have failed as `in_use`."""

    def __init__(self, settings: ClusterSettings, pods: Sequence[Pod], planned: LayoutResult) -> None:
        self._settings, self._pods, self._planned = settings, sorted(pods, key=str), planned
        workloads = planned.get("workloads", [])
        self._seen = {holder["container"] for holder in workloads}
        self._losing: set[str | None] = set()  # containers that hold a device which goes
        self._removed: dict[int, set[str]] = {}  # for each chip, the resources of which it loses a device
        for chip in filter(loses_devices, planned["chips"]):
            holders = [holder for holder in workloads if holder["phy_id"] == chip["phy_id"]]
            blockers = blocking(holders, [vnpu["id"] for vnpu in chip["destroyed"]], ())
            self._losing.update(holder["container"] for holder in blockers)
            self._removed[chip["phy_id"]] = resources(chip, chip["destroyed"], settings.whole_resource)

    def pods(self) -> list[Pod]:
        if self._settings.evict is Evict.NODE:
            return [pod for pod in self._pods if not _why_it_stays(pod)]
        removed = set().union(*self._removed.values())
        return [pod for pod in self._pods if self._holds(pod, self._losing) or self._may_own(pod, removed)]

    def chips_in_doubt(self) -> set[int]:
        """Those that lose a device which a pod may own unseen."""
        removed = self._removed.items()
        return {phy_id for phy_id, names in removed if any(self._may_own(pod, names) for pod in self._pods)}

    def refusal(self, node: ClusterNode, of_pods: Collection[str] = ()) -> AscendError | None:
        """Why nobody is to be evicted: some pod may not be, or the change would be refused all the same.

        `of_pods` are containers that are known to have been a pod's, even if it has gone since the node was read.
        """
        return next(self._refusals(node, of_pods), None)

    def _refusals(self, node: ClusterNode, of_pods: Collection[str]) -> Iterator[AscendError]:
        blockers = self._planned.get("holders", [])
        strays = [each for each in blockers if each["container"] not in of_pods and not self._may_be_a_pod(each)]
        if strays:
            yield AscendError(
                Reason.IN_USE,
                f"{describe_holders(strays)}. That is no pod of the node {self._settings.name}, so nothing was "
                "evicted. Stop the workload, unless it has just ended, and run again",
                holders=strays,
            )
        going, containers = self.pods(), {holder["container"] for holder in blockers}
        for pod in self._pods:
            if _why_it_stays(pod) and not pod.deleted_at and (pod in going or self._holds(pod, containers)):
                message = f"The pod {pod} is in the way, but {_why_it_stays(pod)}, so nothing was evicted"
                yield AscendError(Reason.IN_USE, f"{message}. Take it off the node, then run again")
        needs = _options_needed([pod for pod in going if not pod.finished and not pod.deleted_at], self._settings.drain)
        if needs:
            yield KubernetesError(f"Nothing was evicted. {'. '.join(needs)}")
        if self._settings.evict is not Evict.NODE:
            yield from self._unknown_whole_resource(node)

    def _unknown_whole_resource(self, node: ClusterNode) -> Iterator[AscendError]:
        """Under a name that we do not know, a pod could own a chip that is to be split, and show no sign of it."""
        for chip in filter(is_split_anew, self._planned["chips"]):
            names, others = self._removed[chip["phy_id"]], node.capacity.keys() - VNPU_RESOURCES
            doubtful = [pod for pod in self._pods if self._may_own(pod, others)]
            if doubtful and not names & others:
                yield KubernetesError(
                    f"Nothing was evicted. The node offers {named(sorted(others))} but no {named(sorted(names))}, so "
                    f"{named(doubtful)} may own chip {chip['phy_id']}. Set rollout_whole_resource to the name under "
                    "which the device plugin offers whole chips"
                )

    @staticmethod
    def _holds(pod: Pod, containers: Collection[str | None]) -> bool:
        return not pod.finished and any(not each.ids.isdisjoint(containers) for each in pod.containers)

    def _may_own(self, pod: Pod, names: Collection[str]) -> bool:
        """A container that is starting or crashing owns a device that nothing shows."""

        def unseen(container: Container) -> bool:
            return container.ids.isdisjoint(self._seen) and not container.requests.isdisjoint(names)

        return not pod.finished and any(map(unseen, pod.containers))

    def _may_be_a_pod(self, holder: Holder) -> bool:
        if holder["command"] and not holder["container"]:
            return False  # a live process of the host
        if any(holder["container"] in each.ids for pod in self._pods for each in pod.containers):
            return True
        # The API learns of a container a moment after it has started.
        return any(self._may_own(pod, self._removed.get(holder["phy_id"], ())) for pod in self._pods)


def _why_it_stays(pod: Pod) -> str | None:
    """Why a drain would leave the pod on its node."""
    if pod.static:
        return "it is a static pod"
    if pod.controller == "DaemonSet" and not pod.finished:
        return "its DaemonSet would start it again at once"
    return None if pod.selected else "--pod-selector in rollout_drain_args leaves it out"


def _options_needed(pods: Sequence[Pod], options: DrainOptions) -> list[str]:
    unmanaged = [pod for pod in pods if not pod.controller and not options.force]
    with_data = [pod for pod in pods if pod.local_data and not options.delete_emptydir_data]
    losses = (
        (unmanaged, "No controller would replace", "--force"),
        (with_data, "An eviction would delete the emptyDir data of", "--delete-emptydir-data"),
    )
    return [
        f"{loss} {named(found)}; to accept that, add {option} to rollout_drain_args"
        for found, loss, option in losses
        if found
    ]
