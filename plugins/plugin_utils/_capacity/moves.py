"""The terms in which the solver sees a fleet: kinds of pieces, and the moves that each allows.

A move uses up one piece, at a cost, and leaves devices and smaller pieces. Pieces with equal moves are of one kind,
so the solver chooses only how often each move is made, and its work hardly grows with the fleet.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from .supply import Change, Uses

Tally = tuple[tuple[Uses, int], ...]


def tally(gained: Iterable[Uses] = (), lost: Iterable[Uses] = ()) -> Tally:
    counts = Counter(gained)
    counts.subtract(lost)
    return tuple(sorted((uses, count) for uses, count in counts.items() if uses and count))


class Cost(NamedTuple):
    """In order of importance."""

    stopped: int = 0  # workloads
    given_up: int = 0  # devices
    chips: int = 0
    cores: int = 0  # of the vNPUs created


class Move(NamedTuple):
    cost: Cost
    devices: Tally = ()
    leaves: tuple[int, ...] = ()  # the kinds of the smaller pieces


class Kind(NamedTuple):
    moves: tuple[Move, ...]
    must_move: bool


class Piece(NamedTuple):
    kind: int  # higher than that of any piece that it leaves
    make: Callable[[Move], Iterable[Piece | Change]]


class Kinds:
    """Numbers each kind as it is first met."""

    def __init__(self) -> None:
        self.numbers: dict[Kind, int] = {}

    def number(self, moves: Iterable[Move], must_move: bool = False) -> int:
        return self.numbers.setdefault(Kind(tuple(sorted(moves)), must_move), len(self.numbers))


def make_moves(pieces: Iterable[Piece], moves: Mapping[int, Sequence[Move]]) -> list[Change]:
    """Makes each kind's moves on its first pieces."""
    waiting: dict[int, list[Piece]] = {}
    for piece in pieces:
        waiting.setdefault(piece.kind, []).append(piece)
    changes = []
    for kind in sorted(moves, reverse=True):
        for piece, move in zip(waiting[kind], moves[kind], strict=False):
            for left in piece.make(move):
                if isinstance(left, Piece):
                    waiting.setdefault(left.kind, []).append(left)
                else:
                    changes.append(left)
    return changes
