"""The plan that reaches a saved plan's `after`. A saved plan is a permission: nothing that it does not list may go."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple, Sequence

from .._errors import AscendError, Reason
from . import values
from .absent import absent_chips, lost_chip_warnings
from .chip_plan import check_wants, number, readable_vnpus, satisfies, splittable_board
from .fit import place
from .layout import MAX_VNPUS, Rule, Want
from .misfit import does_not_fit
from .model import Chip, ChipPlan, Node, Plan, Vnpu
from .planner import half_split_cards, plan_layout
from .selection import no_such_chip

_MAX_VGROUP = 65535  # most chips number their vGroups themselves


class Permit(NamedTuple):
    phy_id: int
    model: str | None
    before: tuple[Want, ...]
    after: tuple[Want, ...]


def _records(records: Any, what: str, keys: tuple[str, ...], limit: int) -> list[Mapping[str, Any]]:
    if not isinstance(records, list) or len(records) > limit or not all(isinstance(each, Mapping) for each in records):
        raise values.invalid(f"{what} must be a list of at most {limit} mappings")
    for key in (key for each in records for key in keys if key not in each):
        raise values.invalid(f"an entry of {what} lacks the key {key}")
    return records


def _name(value: Any, what: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[ -~]{1,64}", value):
        raise values.invalid(f"a {what} is not a name")
    return value


def _vnpus(chip: Mapping[str, Any], key: str) -> tuple[Want, ...]:
    wants = tuple(
        Want(
            _name(each["template"], "template"),
            values.integer(each["id"], "id", 100, 115 + 16 * values.MAX_CHIP_ID),
            None if each["vgroup"] is None else values.integer(each["vgroup"], "vgroup", 0, _MAX_VGROUP),
        )
        for each in _records(chip[key], key, Want._fields, MAX_VNPUS)
    )
    if len({want.id for want in wants}) < len(wants):
        raise values.invalid(f"{key} lists an id twice")
    return wants


def parse_permits(chips: Any) -> list[Permit]:
    """From a host's `chips` in plan.json."""
    try:
        permits = [
            Permit(
                values.integer(chip["phy_id"], "phy_id", 0, values.MAX_CHIP_ID),
                None if chip["model"] is None else _name(chip["model"], "model"),
                _vnpus(chip, "before"),
                _vnpus(chip, "after"),
            )
            for chip in _records(chips, "chips", Permit._fields, values.MAX_CHIP_ID + 1)
        ]
        if len({permit.phy_id for permit in permits}) < len(permits):
            raise values.invalid("a chip is listed twice")
    except AscendError as error:
        raise AscendError(Reason.INVALID_FILE, f"The plan is damaged: {error}") from None
    return permits


def _stale(problem: str) -> AscendError:
    return AscendError(Reason.STALE_PLAN, f"The node has changed since the plan was made: {problem}. Plan again")


def _as_on_chip(chip: Chip, wants: Sequence[Want]) -> list[Want]:
    """With the names that this driver has for the templates, and only the vGroups that a caller can choose."""
    names = {other: name for name, other in chip.board.other_names.items()} if chip.board else {}
    return [
        Want(names.get(want.template, want.template), want.id, want.vgroup if chip.traits.vgroups else None)
        for want in wants
    ]


def _is(vnpu: Vnpu, want: Want) -> bool:
    """Some drivers do not tell a vNPU's vGroup."""
    return satisfies(vnpu, want._replace(vgroup=None) if vnpu.vgroup is None else want)


def _plan_chip(chip: Chip, permit: Permit) -> ChipPlan:
    live = readable_vnpus(chip)
    if chip.model != permit.model:
        raise _stale(f"{chip} was a {permit.model}")
    before, after = _as_on_chip(chip, permit.before), _as_on_chip(chip, permit.after)
    kept = tuple(vnpu for vnpu in live if any(_is(vnpu, want) for want in after))
    destroyed = tuple(vnpu for vnpu in live if vnpu not in kept)
    unlisted = [str(vnpu) for vnpu in destroyed if not any(_is(vnpu, want) for want in before)]
    if unlisted:
        raise _stale(f"{chip} has {', '.join(unlisted)}, which the plan does not list")
    # An interrupted run leaves a chip whole only if the plan keeps nothing on it.
    if not live and set(before) & set(after):
        raise _stale(f"{chip} is whole now, and the plan does not split it")
    missing = [want for want in after if all(vnpu.id != want.id for vnpu in kept)]
    if not missing and not destroyed:
        return ChipPlan(chip, True, kept)
    board = splittable_board(chip)
    check_wants(chip, board, missing)
    placed = place(board, kept, missing)
    if placed is None:
        raise does_not_fit(chip, board, kept, missing)
    if not board.vgroups:
        # The driver numbers these vGroups in the order of creation, so the old order brings the old numbers back.
        vgroups = {want.id: want.vgroup for want in permit.after if want.vgroup is not None}
        placed.sort(key=lambda want: vgroups.get(want.id, _MAX_VGROUP))
    return ChipPlan(chip, True, kept, number(chip, board, set(), placed, frozenset()), destroyed, any_name=True)


def plan_permits(node: Node, permits: Sequence[Permit], rules: Sequence[Rule] = ()) -> Plan:
    """`rules` only say which chips the node must have."""
    chips, planned = {chip.phy_id: chip for chip in node.chips}, {}
    for permit in permits:
        if permit.phy_id not in chips:
            raise AscendError(Reason.CHIP_UNAVAILABLE, str(no_such_chip(node, permit.phy_id)))
        try:
            planned[permit.phy_id] = _plan_chip(chips[permit.phy_id], permit)
        except AscendError as error:
            # It suited the node when it was made, as before a driver upgrade that drops a template.
            raise _stale(str(error)) if error.reason is Reason.INVALID_LAYOUT else error from None
    plans = tuple(planned.get(chip.phy_id) or ChipPlan.left_alone(chip) for chip in node.chips)
    absent = absent_chips(node, rules)
    if rules and absent.refusal:
        raise absent.refusal
    # No refusal: an undo must be able to bring back a card that was half split.
    half_split = [f"Unless the other chip follows, {problem}" for _phy_id, problem in half_split_cards(plans)]
    return Plan(plans, (*half_split, *lost_chip_warnings(node, absent)), absent.ignored, lost=absent.lost)


def differs_from_layout(node: Node, plan: Plan, rules: list[Rule]) -> bool:
    """Whether the layout would change, or be refused on, the node as the plan leaves it."""
    left = node._replace(chips=tuple(_left_by(each) for each in plan.chips))
    try:
        return any(each.changes for each in plan_layout(left, rules).chips)
    except AscendError:
        return True


def _left_by(plan: ChipPlan) -> Chip:
    return plan.chip._replace(vnpus=tuple(plan.after)) if plan.changes else plan.chip
