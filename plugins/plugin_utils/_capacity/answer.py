"""The best changes that meet the demand, or how far the fleet falls short."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...module_utils._errors import AscendError
from .demand import Demand
from .pieces import Pieces
from .solver import Clock, Program
from .supply import Change, Stock, Uses, count_devices, counts_for, total_for


class Shortfall(NamedTuple):
    possible: Counter[int]  # by the demand's position, in an answer that serves the most in all
    by_stopping: Sequence[Change] | None  # meets it all and stops the fewest; None if nothing can, empty if unknown
    fewest: bool  # whether every way to stop workloads was tried


def _plainly_met(devices: Mapping[Uses, int], demands: Sequence[Demand]) -> bool:
    """Whether each demand has enough even after all those that share a device with it are served."""
    for demand in demands:
        own = [uses for uses in devices if counts_for(uses, demand)]
        rivals = [other for other in demands if other is demand or any(counts_for(uses, other) for uses in own)]
        if demand.amount and total_for(devices, demand) < sum(other.amount for other in rivals):
            return False
    return True


def find_answer(fleet: Sequence[Sequence[Stock]], demands: Sequence[Demand], clock: Clock) -> list[Change] | Shortfall:
    """`fleet` has the chips of each host."""
    devices = count_devices(stock for host in fleet for stock in host)
    if _plainly_met(devices, demands):
        return []

    def program(pieces: Pieces) -> Program:
        return Program(pieces.kinds, [pieces.of_host(host) for host in fleet], devices, demands, clock)

    idle = program(Pieces(may_stop=False))
    if idle.least("given_up", "chips", "cores"):
        idle.prefer_few_hosts()
        return idle.changes()
    possible = idle.most_served()
    pieces = Pieces(may_stop=True)
    stopping = program(pieces)
    try:
        enough = stopping.least("stopped")
    except AscendError:  # out of time, and yet the demand is known not to fit
        return Shortfall(possible, [], False)
    return Shortfall(possible, stopping.changes() if enough else None, pieces.complete)
