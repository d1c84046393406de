"""The plan that reaches a saved plan's `after`. A saved plan is a permission: nothing that it does not list may go."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

from .._errors import AscendError, Reason
from . import values
from .chip_plan import plan_vnpus, readable_vnpus, satisfies
from .layout import MAX_VNPUS, Want
from .model import Chip, ChipPlan, Node, Plan
from .planner import doubtful_templates, half_split_cards
from .selection import find_chip


class Permit(NamedTuple):
    phy_id: int
    model: str | None
    before: tuple[Want, ...]
    after: tuple[Want, ...]


def _slices(slices: Any) -> tuple[Want, ...]:
    wants = tuple(
        Want(
            str(each["template"]),
            values.integer(each["id"], "id", 100, 115 + 16 * values.MAX_CHIP_ID),
            None if each["vgroup"] is None else values.integer(each["vgroup"], "vgroup", 0, MAX_VNPUS),
        )
        for each in slices
    )
    if not isinstance(slices, list) or len({want.id for want in wants}) < len(wants) or len(wants) > MAX_VNPUS:
        raise values.invalid(f"before and after are lists of at most {MAX_VNPUS} vNPUs, each with an id of its own")
    return wants


def parse_permits(chips: Any) -> list[Permit]:
    """From a host's `chips` in plan.json."""
    try:
        permits = [
            Permit(
                values.integer(chip["phy_id"], "phy_id", 0, values.MAX_CHIP_ID),
                chip["model"],
                _slices(chip["before"]),
                _slices(chip["after"]),
            )
            for chip in chips
        ]
        if len({permit.phy_id for permit in permits}) < len(permits):
            raise values.invalid("a chip is listed twice")
    except (AscendError, KeyError, TypeError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise AscendError(Reason.INVALID_FILE, f"The plan is damaged: {cause}") from None
    return permits


def _stale(problem: str) -> AscendError:
    return AscendError(Reason.STALE_PLAN, f"The node has changed since the plan was made: {problem}. Plan again")


def _plan_chip(node: Node, chip: Chip, permit: Permit) -> ChipPlan:
    live = readable_vnpus(chip)
    if chip.model != permit.model:
        raise _stale(f"{chip} was a {permit.model}")
    # Elsewhere the driver numbers the vGroups itself, and anew at each boot.
    before, after = (
        [want if chip.traits.vgroups else want._replace(vgroup=None) for want in wants]
        for wants in (permit.before, permit.after)
    )
    unlisted = [str(vnpu) for vnpu in live if not any(satisfies(vnpu, want) for want in (*before, *after))]
    if unlisted:
        raise _stale(f"{chip} has {', '.join(unlisted)}, which the plan does not list")
    # An interrupted run leaves a chip whole only if the plan keeps nothing on it.
    if not live and set(before) & set(after):
        raise _stale(f"{chip} is whole now, and the plan does not split it")
    return plan_vnpus(chip, after, node.boot_lines)


def plan_permits(node: Node, permits: Sequence[Permit]) -> Plan:
    planned = {}
    for permit in permits:
        try:
            planned[permit.phy_id] = _plan_chip(node, find_chip(node, permit.phy_id), permit)
        except AscendError as error:
            # It suited the node when it was made, as before a driver upgrade that renames templates.
            raise _stale(str(error)) if error.reason is Reason.INVALID_LAYOUT else error from None
    plans = tuple(planned.get(chip.phy_id) or ChipPlan.left_alone(chip) for chip in node.chips)
    for _phy_id, problem in half_split_cards(plans):
        raise _stale(problem)
    return Plan(plans, tuple(doubtful_templates(plans)))
