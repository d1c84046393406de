"""The plan for one chip: keep the most, and among equals destroy the idle."""

from __future__ import annotations

from itertools import combinations, combinations_with_replacement
from typing import Callable, Iterable, Iterator, Sequence

from .._errors import AscendError, Reason
from .catalog import Board, vnpu_ids
from .fit import place
from .layout import Want
from .misfit import does_not_fit
from .model import BootLine, Chip, ChipPlan, Vnpu
from .selection import unavailable
from .values import invalid

# Templates that take all of a chip's media units or none.
LOPSIDED = ("_m", "_nm", "_dvpp", "_ndvpp")


def readable_vnpus(chip: Chip) -> tuple[Vnpu, ...]:
    if chip.partitionable is None or (chip.partitionable and chip.vnpus is None):
        raise unavailable(chip)
    return chip.vnpus or ()


def splittable_board(chip: Chip) -> Board:
    readable_vnpus(chip)
    if chip.partitionable and chip.board:
        return chip.board
    if not chip.traits.splits:
        cause = "its driver has no vNPUs for this family. Give it `split: 1`"
    elif chip.board is None:
        cause = (
            f"board {chip.board_id or 0:#x} is not in this release's catalog. Ignore it in the layout, and report it "
            "with the file that the npufleet.ascend.capture playbook writes"
        )
    elif chip.traits.smp_mode:
        cause = "the driver offers no vNPUs on it, as on a server in SMP mode. Switch the server to AMP mode"
    else:
        cause = "the driver offers no vNPUs on it, as inside a VM or on a driver too old. Use bare metal, or upgrade"
    raise AscendError(Reason.UNSUPPORTED, f"{chip} cannot be split: {cause}", phy_id=chip.phy_id)


def check_wants(chip: Chip, board: Board, wants: Iterable[Want]) -> None:
    ids = vnpu_ids(chip.phy_id, board.id_slots)
    for want in wants:
        if want.template not in board.costs:
            hint = ". The names depend on the driver here; `split` works with either" if board.other_names else ""
            raise invalid(f"{chip} has no template {want.template}; it has {', '.join(board.templates)}{hint}")
        if want.id is not None and want.id not in ids and all(vnpu.id != want.id for vnpu in chip.vnpus or ()):
            raise invalid(f"id {want.id} is outside the range of {chip}, {ids[0]} to {ids[-1]}")
        if want.vgroup is not None and not board.vgroups:
            raise invalid(f"{chip} does not take a vgroup; only a 310P does")


def satisfies(vnpu: Vnpu, want: Want) -> bool:
    return vnpu.template == want.template and want.id in (None, vnpu.id) and want.vgroup in (None, vnpu.vgroup)


def _match(vnpus: Sequence[Vnpu], wants: Sequence[Want]) -> tuple[list[Vnpu], list[Want]]:
    """The most of `vnpus` that `wants` can keep, earlier ones preferred, and the wants left over."""
    pinned = {want.id for want in wants}
    kept: list[Vnpu] = []
    missing = []
    for want in sorted(wants, key=lambda want: (want.id is None, want.vgroup is None)):
        for vnpu in vnpus:
            if satisfies(vnpu, want) and vnpu not in kept and (want.id is not None or vnpu.id not in pinned):
                kept.append(vnpu)
                break
        else:
            missing.append(want)
    return kept, missing


def _busy_first(vnpus: Iterable[Vnpu]) -> list[Vnpu]:
    return sorted(vnpus, key=lambda vnpu: (not vnpu.in_use, vnpu.id))


def _ways_to_keep(board: Board, candidates: Sequence[Vnpu], first: Sequence[Vnpu]) -> Iterable[Sequence[Vnpu]]:
    """Sets as large as `first`, best first. Only vGroups make one vNPU of a template differ from another."""
    if not board.vgroups:
        return [first]
    return sorted(
        combinations(candidates, len(first)),
        key=lambda kept: (-sum(vnpu.in_use for vnpu in kept), len({vnpu.vgroup for vnpu in kept})),
    )


def number(chip: Chip, board: Board, taken: set[int], new: list[Want], lines: frozenset[BootLine]) -> tuple[Vnpu, ...]:
    """Give each new vNPU its pinned id, else that of a matching boot line, else the lowest free one."""
    free = [each for each in vnpu_ids(chip.phy_id, board.id_slots) if each not in taken]
    saved = {(line.id, line.template) for line in lines if line.phy_id == chip.phy_id}
    ids: dict[int, int] = {}
    choices: list[Callable[[Want], Iterable[int]]] = [
        lambda want: [] if want.id is None else [want.id],
        lambda want: (each for each in free if (each, want.template) in saved),
        lambda want: free,
    ]
    for choose in choices:
        for index, want in enumerate(new):
            unused = [each for each in choose(want) if each not in ids.values()]
            if unused:
                ids.setdefault(index, unused[0])
    if len(ids) < len(new):
        raise AscendError(Reason.DOES_NOT_FIT, f"{chip} has no free vNPU id: vNPUs and boot lines take all of them")
    return tuple(Vnpu(ids[i], want.template, want.vgroup, board.costs[want.template][0]) for i, want in enumerate(new))


def _first_that_fits(
    chip: Chip, board: Board, options: Iterable[tuple[Sequence[Vnpu], Sequence[Want]]], lines: frozenset[BootLine]
) -> ChipPlan:
    refused = []
    for kept, missing in options:
        placed = place(board, kept, missing)
        if placed is not None:
            created = number(chip, board, {vnpu.id for vnpu in kept}, placed, lines)
            destroyed = tuple(vnpu for vnpu in chip.vnpus or () if vnpu not in kept)
            return ChipPlan(chip, True, tuple(sorted(kept)), created, destroyed)
        refused.append((kept, missing))
    raise does_not_fit(chip, board, *refused[0])


def plan_vnpus(chip: Chip, wants: Sequence[Want], lines: frozenset[BootLine]) -> ChipPlan:
    live = _busy_first(readable_vnpus(chip))
    if not live and not wants:
        return ChipPlan(chip, True, ())
    board = splittable_board(chip)
    check_wants(chip, board, wants)
    most, missing = _match(live, wants)
    if missing and place(board, (), wants) is None:
        raise does_not_fit(chip, board, (), wants)
    candidates = [vnpu for vnpu in live if any(satisfies(vnpu, want) for want in wants)]
    matches = (_match(kept, wants) for kept in _ways_to_keep(board, candidates, most))
    return _first_that_fits(chip, board, (match for match in matches if len(match[0]) == len(most)), lines)


def _mixes(board: Board, cores: int, count: int) -> list[list[Want]]:
    """Every mix of `count` templates of one size: the fewest lopsided ones first, then the most AI CPUs."""
    names = [name for name in board.templates if board.costs[name][0] == cores]
    mixes = sorted(
        combinations_with_replacement(names, count),
        key=lambda mix: (
            sum(name.endswith(LOPSIDED) for name in mix),
            -sum(sum(board.costs[name][1:2]) for name in mix),
        ),
    )
    return [[Want(name) for name in mix] for mix in mixes]


def slice_cores(board: Board, count: int) -> int | None:
    """The size of the largest equal slices of which `count` fit."""
    sizes = sorted({board.costs[name][0] for name in board.templates}, reverse=True)
    fitting = (
        size
        for size in sizes
        if size * count <= board.totals[0] and any(place(board, (), mix) for mix in _mixes(board, size, count))
    )
    return next(fitting, None)


def plan_split(chip: Chip, count: int, lines: frozenset[BootLine]) -> ChipPlan:
    board = splittable_board(chip)
    cores = slice_cores(board, count)
    if cores is None:
        smallest = min(board.templates, key=board.costs.__getitem__)
        raise does_not_fit(chip, board, (), [Want(smallest)] * count)
    candidates = _busy_first(vnpu for vnpu in chip.vnpus or () if vnpu.ai_cores == cores)

    def options() -> Iterator[tuple[Sequence[Vnpu], Sequence[Want]]]:
        for kept in _ways_to_keep(board, candidates, candidates[:count]):
            for mix in _mixes(board, cores, count - len(kept)):
                yield kept, mix

    return _first_that_fits(chip, board, options(), lines)._replace(any_name=True)
