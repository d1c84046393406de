"""`on_busy: defer` under Kubernetes, where a pod that is starting or crashing owns a device that no holder shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...module_utils._planning.families import traits
from ...module_utils._planning.model import Impact
from .resources import is_split_anew, loses_devices
from .selection import Selection, named

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, Deferred
    from .._fleet.results import HostResult


def _switches_a_twin(chip: ChipResult) -> bool:
    """Whether it goes from whole to split or back, which the two chips of a card must do together."""
    ends_whole = bool(chip["destroyed"]) and not chip["kept"] and not chip["created"]
    return traits(chip["family"]).twins and (ends_whole or is_split_anew(chip))


def _left_alone(chip: ChipResult) -> ChipResult:
    kept = sorted(chip["kept"] + chip["destroyed"], key=lambda vnpu: vnpu["id"])
    return {**chip, "managed": False, "kept": kept, "created": [], "destroyed": []}


def defer_for_pods(planned: HostResult, selection: Selection) -> HostResult:
    """A check run's result, without the chips of which a pod may own a device that would go."""
    held = selection.chips_in_doubt()
    if not held:
        return planned
    switching = {chip["phy_id"] for chip in planned["chips"] if _switches_a_twin(chip)}
    held |= switching if held & switching else set()  # a result does not say which chips share a card
    chips = [_left_alone(chip) if chip["phy_id"] in held else chip for chip in planned["chips"]]
    creates = any(chip["created"] for chip in chips)
    impact = Impact.DISRUPTIVE if any(map(loses_devices, chips)) else Impact.ADDITIVE if creates else Impact.NONE
    more: list[Deferred] = [{"phy_id": phy_id, "holders": []} for phy_id in held]
    return {
        **planned,
        "chips": chips,
        "impact": impact.value,
        "deferred": sorted(planned["deferred"] + more, key=lambda each: each["phy_id"]),
        "differs": impact is not Impact.NONE,
        "changed": planned["changed"] and impact is not Impact.NONE,
        "notes": [f"{named(selection.pods())} may own a device that would go"],
    }
