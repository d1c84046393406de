"""How much memory a vNPU has, where the driver has not said."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils._planning.catalog import Board
from ...module_utils._planning.families import traits

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts

# Users' published output shows vNPUs sharing 28 of 32 GB and 60 of 64 GB of HBM, and 97% of a chip's DDR.
_HBM_RESERVED_MB = 4096
_HBM_MARGIN = 0.98
_DDR_MARGIN = 0.95


class ChipKind(NamedTuple):
    family: str | None
    model: str | None
    ai_cores: int | None
    memory_mb: int | None

    @classmethod
    def of(cls, chip: ChipFacts) -> ChipKind:
        return cls(chip["family"], chip["model"], chip["ai_cores"], chip.get("memory_mb"))


class Size(NamedTuple):
    ai_cores: int
    memory_mb: int | None
    estimated: bool
    at_most_mb: int = 0  # of an estimate: the vNPU's share of all the chip's memory


class Memories:
    """What the fleet's live vNPUs have. On one kind of chip, templates with equal AI cores have equal memory."""

    def __init__(self, chips: Iterable[ChipFacts]) -> None:
        self._seen: dict[tuple[ChipKind, int], int] = {}
        for chip in chips:
            kind = ChipKind.of(chip)
            for vnpu in chip["vnpus"] or ():
                memory, key = vnpu.get("memory_mb"), (kind, vnpu["ai_cores"])
                if memory:
                    self._seen[key] = min(memory, self._seen.get(key, memory))

    def size(self, kind: ChipKind, board: Board, ai_cores: int) -> Size:
        if (kind, ai_cores) in self._seen:
            return Size(ai_cores, self._seen[kind, ai_cores], False)
        if not kind.memory_mb:
            return Size(ai_cores, None, True)
        # The largest template is half a chip, even on a 910 with 30 AI cores.
        share = ai_cores / max(board.totals[0], 2 * max(cost[0] for cost in board.costs.values()))
        at_most = int(kind.memory_mb * share)
        # Chips of one model differ by a few MB, and the two chips of a 300I Duo by about 1%.
        similar = [
            memory * min(1, kind.memory_mb / other.memory_mb)
            for (other, cores), memory in self._seen.items()
            if (other[:3], cores) == (kind[:3], ai_cores)
            and other.memory_mb
            and 0.95 < kind.memory_mb / other.memory_mb < 1.05
        ]
        if similar:
            return Size(ai_cores, int(min(similar)), True, at_most)
        ddr = traits(kind.family).ddr
        shared = kind.memory_mb * _DDR_MARGIN if ddr else (kind.memory_mb - _HBM_RESERVED_MB) * _HBM_MARGIN
        # A vNPU has no less memory than the smaller ones that its AI cores would make.
        multiples = [
            memory * (ai_cores // cores)
            for (other, cores), memory in self._seen.items()
            if other == kind and 0 < cores < ai_cores
        ]
        from_smaller = min(multiples, default=0)
        least = max(0, int(shared * share), min(at_most, from_smaller))
        return Size(ai_cores, least, True, at_most)
