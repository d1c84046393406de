"""The plan for some vNPUs of one chip, as the vnpu module asks for them. Everything else on the node stays."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import AscendError, Reason
from . import values
from .catalog import vnpu_ids
from .chip_plan import check_wants, number, readable_vnpus, satisfies, splittable_board
from .fit import place
from .layout import MAX_VNPUS, Want
from .misfit import does_not_fit
from .model import BootLine, Chip, ChipPlan, Node, Plan, Vnpu
from .planner import half_split_cards
from .selection import find_chip
from .values import invalid


class Piece(NamedTuple):
    phy_id: int
    template: str | None
    id: int | None
    vgroup: int | None
    amount: int  # 0 for absent


def parse_piece(
    chip: int, template: str | None, vnpu_id: int | None, vgroup: int | None, count: int | None, present: bool
) -> Piece:
    if template is None and (present or vnpu_id is None):
        raise invalid("Give a template" if present else "Give the id or the template of what should be absent")
    if count is not None and (not present if vnpu_id is None else count != 1):
        raise invalid("count goes with neither id nor `state: absent`")
    return Piece(
        values.integer(chip, "chip", 0, values.MAX_CHIP_ID),
        None if template is None else values.template(template),
        vnpu_id,
        None if vgroup is None else values.integer(vgroup, "vgroup", 0, 3),
        values.integer(1 if count is None else count, "count", 1, MAX_VNPUS) if present else 0,
    )


def plan_piece(node: Node, piece: Piece) -> Plan:
    target = find_chip(node, piece.phy_id)
    lines = frozenset(line for line in node.boot_lines if line.phy_id == target.phy_id)
    for vnpu in readable_vnpus(target):
        if vnpu.id == piece.id and not satisfies(vnpu, Want(piece.template or vnpu.template, vnpu.id, piece.vgroup)):
            raise invalid(
                f"{target} has another vNPU with id {vnpu.id}: {vnpu.template} in vGroup {vnpu.vgroup}. "
                "To replace it, first remove it with its id alone and `state: absent`"
            )
    planned = _add(target, piece, lines) if piece.amount else _remove(target, piece, lines)
    plans = tuple(planned if chip is target else ChipPlan.left_alone(chip) for chip in node.chips)
    half_split = [f"Unless the other chip follows, {problem}" for phy_id, problem in half_split_cards(plans)]
    return Plan(plans, tuple(half_split), lost=node.facts["lost_chips"]["count"])


def _add(chip: Chip, piece: Piece, lines: frozenset[BootLine]) -> ChipPlan:
    board = splittable_board(chip)
    live = chip.vnpus or ()
    want = Want(str(piece.template), piece.id, piece.vgroup)
    check_wants(chip, board, [want])
    have = [vnpu for vnpu in live if satisfies(vnpu, want) and (want.id is not None or not vnpu.dynamic)]
    missing = [want] * (piece.amount - len(have))
    placed = place(board, live, missing)
    if placed is None:
        raise does_not_fit(chip, board, live, missing)
    # Creating over another template's boot line would replace that line.
    taken = {vnpu.id for vnpu in live} | {line.id for line in lines if line.template != want.template}
    created = number(chip, board, taken, placed, lines)
    ids = {vnpu.id for vnpu in (*live, *created)}
    waiting = [line for line in lines if line.id not in ids and line.template in board.costs]
    if created and waiting:
        saved = sorted(Vnpu(line.id, line.template, line.vgroup, board.costs[line.template][0]) for line in waiting)
        placed = place(board, (*live, *saved), missing)
        if placed is None:
            raise AscendError(
                Reason.DOES_NOT_FIT,
                f"{chip} has no room for {want.template} beside what the boot file brings back at the next boot: "
                f"{', '.join(map(str, saved))}. Remove such a line with its id and `state: absent`, "
                "or set the whole chip with vnpu_layout",
            )
        created = number(chip, board, taken, placed, lines)
    return ChipPlan(chip, True, live, created, own_ids=frozenset(vnpu.id for vnpu in (*have, *created)))


def _remove(chip: Chip, piece: Piece, lines: frozenset[BootLine]) -> ChipPlan:
    live = chip.vnpus or ()
    ids = vnpu_ids(chip.phy_id)
    if piece.id is not None and piece.id not in ids:
        raise invalid(f"id {piece.id} is outside the range of {chip}, {ids[0]} to {ids[-1]}")
    if piece.template and chip.board:
        check_wants(chip, chip.board, [Want(piece.template, None, piece.vgroup)])
    if piece.id is None:
        # What is not live may still have a boot line, which would bring it back.
        saved = [line for line in lines if all(vnpu.id != line.id for vnpu in live)]
        found = [(line.id, line.template, line.vgroup) for line in saved]
        found += [(vnpu.id, vnpu.template, vnpu.vgroup) for vnpu in live if not vnpu.dynamic]
        own = {
            each for each, template, vgroup in found if template == piece.template and piece.vgroup in (None, vgroup)
        }
    else:
        own = {piece.id}
    destroyed = tuple(vnpu for vnpu in live if vnpu.id in own)
    if destroyed:
        splittable_board(chip)
    return ChipPlan(chip, True, tuple(vnpu for vnpu in live if vnpu.id not in own), (), destroyed, frozenset(own))
