"""Why something does not fit, and what would."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from .._errors import AscendError, Reason
from .boards import RESOURCES
from .catalog import Board
from .fit import VGROUP_CORES, place, usage
from .layout import Want
from .model import Chip, Vnpu


def _mix(templates: Sequence[str]) -> str:
    return " + ".join(name if count == 1 else f"{count} x {name}" for name, count in Counter(templates).items())


def _near_fit(board: Board, kept: Sequence[Vnpu], new: Sequence[Want]) -> list[str] | None:
    """The fullest mix that fits and differs from `new` by one template, changed or left out."""
    names = [want.template for want in new]
    mixes = [
        [*names[:index], *names[index + 1 :], *other]
        for index in {name: index for index, name in enumerate(names)}.values()
        for other in (*([name] for name in board.templates), [])
    ]
    fitting = [mix for mix in mixes if mix and place(board, kept, [Want(name) for name in mix])]
    return max(fitting, key=lambda mix: usage(board, kept, [Want(name) for name in mix]), default=None)


def does_not_fit(chip: Chip, board: Board, kept: Sequence[Vnpu], new: Sequence[Want]) -> AscendError:
    asked = _mix([want.template for want in new])
    if kept:
        asked += f" beside {', '.join(map(str, sorted(kept)))}"
    short = [
        f"{used} {name} and the chip has {total}"
        for name, used, total in zip(RESOURCES, usage(board, kept, new), board.totals)
        if used > total
    ]
    if short:
        near = _near_fit(board, kept, new)
        cause = f"that needs {'; '.join(short)}" + (f". {_mix(near)} would fit" if near else "")
    else:
        blockers = [vnpu for vnpu in sorted(kept) if _fits_after_moving(board, kept, new, vnpu)]
        blockers = blockers or [vnpu for vnpu in sorted(kept) if vnpu.ai_cores < VGROUP_CORES]
        cause = "the pinned vGroups collide or take too many AI cores: only two vir01 can share one"
        if blockers:
            names = " or ".join(f"{vnpu} in vGroup {vnpu.vgroup}" for vnpu in blockers)
            cause = (
                f"the chip's vGroups are fragmented, and {names} is in the way. A vNPU that is still wanted is "
                "never moved: remove it with the vnpu module, then run again"
            )
    return AscendError(Reason.DOES_NOT_FIT, f"{chip} cannot hold {asked}: {cause}")


def _fits_after_moving(board: Board, kept: Sequence[Vnpu], new: Sequence[Want], moved: Vnpu) -> bool:
    others = [vnpu for vnpu in kept if vnpu != moved]
    return moved.template in board.costs and place(board, others, [*new, Want(moved.template)]) is not None
