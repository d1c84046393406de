"""Who stands in the way of a plan, and the plan without the chips that they hold."""

from __future__ import annotations

from typing import TYPE_CHECKING, Collection, Sequence

from .._errors import AscendError, Reason
from .model import ChipPlan, Plan
from .planner import half_split_cards

if TYPE_CHECKING:
    from .shapes import Deferred, Holder

_SIGNS = {
    "flag": "the driver flags it",
    "claim": "its container has claimed the device",
    "context": "it has a compute context",
    "device_node": "its container has the device node",
    "process_list": "the chip lists it",
}
_NAMED_AT_MOST = 8


def blocking(holders: Sequence[Holder], destroyed: Collection[int], override: Collection[Reason]) -> list[Holder]:
    """Those of a chip's holders that forbid destroying these vNPUs or, if there are none, splitting the chip."""
    if Reason.IN_USE in override:
        # The driver itself refuses these.
        if destroyed:
            return [holder for holder in holders if holder["vnpu_id"] in destroyed and "flag" in holder["signs"]]
        return [holder for holder in holders if {"process_list", "context"}.intersection(holder["signs"])]
    return [holder for holder in holders if holder["vnpu_id"] is None or holder["vnpu_id"] in destroyed]


def blockers(plan: ChipPlan, override: Collection[Reason]) -> list[Holder]:
    return blocking(plan.chip.holders, [vnpu.id for vnpu in plan.destroyed], override) if plan.disrupts else []


def holder_name(holder: Holder) -> str:
    who = f"pid {holder['pid']} ({holder['command'] or 'unknown command'})" if holder["pid"] else "a workload"
    return who + (f" in container {holder['container']}" if holder["container"] else "")


def describe_holders(holders: Sequence[Holder]) -> str:
    lines = []
    for holder in holders[:_NAMED_AT_MOST]:
        device = f"chip {holder['phy_id']}"
        if holder["vnpu_id"] is not None:
            device = f"vNPU {holder['vnpu_id']} on {device}"
        signs = ", ".join(_SIGNS[sign] for sign in holder["signs"])
        lines.append(f"{device} is in use by {holder_name(holder)}: {signs}")
    more = len(holders) - _NAMED_AT_MOST
    return "; ".join(lines) + (f"; and {more} more" if more > 0 else "")


def describe_taken(holders: Sequence[Holder], verb: str = "took") -> str:
    return f"`override: in_use` {verb} a device from its holder: {describe_holders(holders)}"


def in_use(holders: Sequence[Holder]) -> AscendError:
    advice = "Stop the workload or drain the node, then run again"
    if any(each["pid"] and not each["command"] and each["vnpu_id"] is None for each in holders):
        advice += ". If the process has gone, only a reset frees the chip: `npu-smi set -t reset`, or a reboot"
    return AscendError(Reason.IN_USE, f"{describe_holders(holders)}. {advice}", holders=list(holders))


def defer_busy(plan: Plan, override: Collection[Reason]) -> tuple[Plan, list[Deferred]]:
    """The plan without its busy chips, nor their twins where the card would be half split."""
    held = {each.chip.phy_id: blockers(each, override) for each in plan.chips if blockers(each, override)}

    def without_held() -> tuple[ChipPlan, ...]:
        return tuple(ChipPlan.left_alone(each.chip) if each.chip.phy_id in held else each for each in plan.chips)

    if held:
        cards = {each.chip.card_id for each in plan.chips if each.chip.phy_id in held}
        twins = {each.chip.phy_id for each in plan.chips if each.chip.card_id in cards}
        held.update({phy_id: [] for phy_id, _problem in half_split_cards(without_held()) if phy_id in twins})
    return plan._replace(chips=without_held()), [{"phy_id": each, "holders": held[each]} for each in sorted(held)]
