"""What fits on a chip. Memory and the driver's free counters mislead, so only catalog sums and vGroups count."""

from __future__ import annotations

from typing import Sequence

from .catalog import Board
from .layout import Want
from .model import Vnpu

# A vGroup has at least two cores: two vNPUs of one core share a group, and one alone still takes it all.
VGROUP_CORES = 2


def usage(board: Board, kept: Sequence[Vnpu], new: Sequence[Want]) -> list[int]:
    unknown = (0,) * (len(board.totals) - 1)
    costs = [board.costs.get(vnpu.template) or (vnpu.ai_cores, *unknown) for vnpu in kept]
    costs += [board.costs[want.template] for want in new]
    return [sum(column) for column in zip((0, *unknown), *costs)]


def place(board: Board, kept: Sequence[Vnpu], new: Sequence[Want]) -> list[Want] | None:
    """`new` in the order of creation, largest first, with vGroups where the board has them; None if it cannot fit."""
    if not new:
        return []
    if any(used > total for used, total in zip(usage(board, kept, new), board.totals)):
        return None
    ordered = sorted(new, key=lambda want: ([-cost for cost in board.costs[want.template]], want.template))
    return _place_in_vgroups(board, kept, ordered) if board.vgroups else ordered


def _place_in_vgroups(board: Board, kept: Sequence[Vnpu], new: list[Want]) -> list[Want] | None:
    cores: dict[int | None, int] = {}
    for vnpu in kept:
        cores[vnpu.vgroup] = cores.get(vnpu.vgroup, 0) + vnpu.ai_cores
    placed = list(new)
    for index, want in sorted(enumerate(new), key=lambda item: item[1].vgroup is None):
        size = board.costs[want.template][0]
        shared = [group for group, used in cores.items() if used + size <= VGROUP_CORES]
        usable = shared + [group for group in range(board.vgroups) if group not in cores]
        usable = [group for group in usable if want.vgroup in (None, group)]
        if not usable:
            return None
        cores[usable[0]] = cores.get(usable[0], 0) + size
        # Beside a vNPU whose group the driver does not tell, only the driver knows which groups are free.
        placed[index] = want if None in cores else want._replace(vgroup=usable[0])
    return placed if sum(max(used, VGROUP_CORES) for used in cores.values()) <= board.totals[0] else None


def templates_that_fit(board: Board, vnpus: Sequence[Vnpu]) -> list[str]:
    return [name for name in board.templates if place(board, vnpus, [Want(name)])]
