"""The plan for one chip: keep the most, and among equals destroy the idle."""

from __future__ import annotations

from itertools import combinations, combinations_with_replacement
from typing import Callable, Iterable, Iterator, Sequence, Tuple

from .._errors import AscendError, Reason
from .catalog import Board, driver_too_old, vnpu_ids
from .fit import place
from .layout import Want
from .misfit import does_not_fit
from .model import BootLine, Chip, ChipPlan, Vnpu
from .selection import unavailable
from .values import invalid

# Templates that take all of a chip's media units or none.
LOPSIDED = ("_m", "_nm", "_dvpp", "_ndvpp")
Option = Tuple[Sequence[Vnpu], Sequence[Want]]  # what is kept, and what is then missing


def readable_vnpus(chip: Chip) -> tuple[Vnpu, ...]:
    if chip.partitionable is None or (chip.partitionable and chip.vnpus is None):
        raise unavailable(chip)
    return chip.vnpus or ()


def splittable_board(chip: Chip) -> Board:
    readable_vnpus(chip)
    if chip.partitionable and chip.board:
        return chip.board
    if chip.traits.oldest_driver is None:
        cause = "its driver has no vNPUs for this family"
    elif driver_too_old(chip.family, chip.driver_version):
        major, minor = chip.traits.oldest_driver
        cause = f"driver {chip.driver_version} is too old for that. Upgrade to {major}.{minor} or later"
    elif chip.board is None:
        cause = (
            f"board {chip.board_id or 0:#x} is not in this release's catalog. Please report it, "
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


def _by_preference(vnpus: Iterable[Vnpu], usual: Sequence[Vnpu]) -> list[Vnpu]:
    """Busy ones first, then those with the id that they would have on an empty chip."""
    templates = {vnpu.id: vnpu.template for vnpu in usual}
    return sorted(vnpus, key=lambda vnpu: (not vnpu.in_use, templates.get(vnpu.id) != vnpu.template, vnpu.id))


def _ways_to_keep(board: Board, candidates: Sequence[Vnpu], first: Sequence[Vnpu]) -> Iterable[Sequence[Vnpu]]:
    """Sets as large as `first`, best first. Only vGroups make one vNPU of a template differ from another."""
    if not board.vgroups:
        return [first]
    return sorted(
        combinations(candidates, len(first)),
        key=lambda kept: (-sum(vnpu.in_use for vnpu in kept), len({vnpu.vgroup for vnpu in kept})),
    )


def number(
    chip: Chip, board: Board, taken: set[int], new: list[Want], lines: frozenset[BootLine], usual: Sequence[Vnpu] = ()
) -> tuple[Vnpu, ...]:
    """Each new vNPU takes its pinned id, else a matching boot line's, else its id in `usual`, else the lowest free."""
    free = [each for each in vnpu_ids(chip.phy_id, board.id_slots) if each not in taken]
    saved = {(line.id, line.template) for line in lines if line.phy_id == chip.phy_id}
    ids: dict[int, int] = {}
    choices: list[Callable[[Want], Iterable[int]]] = [
        lambda want: [] if want.id is None else [want.id],
        lambda want: (each for each in free if (each, want.template) in saved),
        lambda want: (vnpu.id for vnpu in usual if vnpu.template == want.template and vnpu.id in free),
        lambda want: free,
    ]
    for choose in choices:
        for index, want in enumerate(new):
            unused = [] if index in ids else [each for each in choose(want) if each not in ids.values()]
            if unused:
                ids[index] = unused[0]
    if len(ids) < len(new):
        raise AscendError(Reason.DOES_NOT_FIT, f"{chip} has no free vNPU id: vNPUs and boot lines take all of them")
    return tuple(Vnpu(ids[i], want.template, want.vgroup, board.costs[want.template][0]) for i, want in enumerate(new))


def _on_empty_chip(chip: Chip, board: Board, mixes: Iterable[Sequence[Want]]) -> tuple[Vnpu, ...]:
    """The vNPUs that the first mix to fit gives an empty chip; none if no mix fits."""
    placed = next(filter(None, (place(board, (), mix) for mix in mixes)), [])
    return number(chip, board, set(), placed, frozenset())


def _first_that_fits(
    chip: Chip, board: Board, options: Iterable[Option], lines: frozenset[BootLine], usual: tuple[Vnpu, ...]
) -> ChipPlan:
    refused = []
    for kept, missing in options:
        placed = place(board, kept, missing)
        if placed is not None:
            created = number(chip, board, {vnpu.id for vnpu in kept}, placed, lines, usual)
            destroyed = tuple(vnpu for vnpu in chip.vnpus or () if vnpu not in kept)
            return ChipPlan(chip, True, tuple(sorted(kept)), created, destroyed, on_empty_chip=usual)
        refused.append((kept, missing))
    raise does_not_fit(chip, board, *refused[0])


def plan_vnpus(chip: Chip, wants: Sequence[Want], lines: frozenset[BootLine]) -> ChipPlan:
    live: Sequence[Vnpu] = readable_vnpus(chip)
    if not live and not wants:
        return ChipPlan(chip, True, ())
    board = splittable_board(chip)
    check_wants(chip, board, wants)
    most, missing = _match(live, wants)
    if not missing and len(most) == len(live):
        return ChipPlan(chip, True, tuple(sorted(live)))
    usual = _on_empty_chip(chip, board, [wants])
    if missing and not usual:
        raise does_not_fit(chip, board, (), wants)
    candidates = _by_preference((vnpu for vnpu in live if any(satisfies(vnpu, want) for want in wants)), usual)
    matches = (_match(kept, wants) for kept in _ways_to_keep(board, candidates, _match(candidates, wants)[0]))
    return _first_that_fits(chip, board, (match for match in matches if len(match[0]) == len(most)), lines, usual)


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
    live = chip.vnpus or ()
    if [vnpu.ai_cores for vnpu in live] == [cores] * count:
        return ChipPlan(chip, True, tuple(sorted(live)), any_name=True)
    usual = _on_empty_chip(chip, board, _mixes(board, cores, count))
    candidates = _by_preference((vnpu for vnpu in live if vnpu.ai_cores == cores), usual)

    def options() -> Iterator[Option]:
        for kept in _ways_to_keep(board, candidates, candidates[:count]):
            for mix in _mixes(board, cores, count - len(kept)):
                yield kept, mix

    return _first_that_fits(chip, board, options(), lines, usual)._replace(any_name=True)
