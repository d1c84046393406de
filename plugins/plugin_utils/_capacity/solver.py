"""How often to make each move: an integer program for HiGHS, solved for one aim after another."""

from __future__ import annotations

import shlex
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._errors import AscendError, Reason
from .demand import Demand
from .moves import Kinds, Move, Piece, make_moves
from .supply import Change, Uses, counts_for

_OPTIONS = {
    "output_flag": False,
    "mip_rel_gap": 0.0,
    "threads": 1,  # Ansible runs us in a forked process
    "mip_find_analytic_centre": False,  # it takes most of the time on these programs, and ignores the time limit
}
# Few hosts is only a preference. A limit on the search, unlike one on time, gives the same answer on every run.
_HOSTS_SEARCH_NODES = 1000  # shared out among the kinds of host
_HOSTS_GAP = 0.02


def _import_highspy() -> Any:
    try:
        import highspy
    except ImportError:
        raise AscendError(
            Reason.SOLVER_MISSING,
            "Planning capacity needs the HiGHS solver on the controller. Install it with: "
            f"{shlex.quote(sys.executable)} -m pip install highspy",
        ) from None
    return highspy


class Clock:
    """The time that all solving may take. Each step gets half of what is left, so that later steps get some."""

    def __init__(self, limit: float) -> None:
        self.limit = self.left = limit
        self.ran_out = False


class Program:
    """A row for each kind of piece, each set of uses and each demand; a column for each move and each use of a set."""

    def __init__(
        self,
        kinds: Kinds,
        hosts: Sequence[Sequence[Piece]],
        devices: Mapping[Uses, int],
        demands: Sequence[Demand],
        clock: Clock,
    ) -> None:
        self._highspy = _import_highspy()
        self._highs = self._highspy.Highs()
        self._set(_OPTIONS)
        self._clock, self._hosts, self._demands = clock, hosts, demands
        self._values: list[int] = []
        self._moves = [(number, move) for kind, number in kinds.numbers.items() for move in kind.moves]
        self._stock = Counter(piece.kind for pieces in hosts for piece in pieces)
        bounds = [(0 if kind.must_move else None, self._stock[number]) for kind, number in kinds.numbers.items()]
        every = sorted({*devices, *(uses for _kind, move in self._moves for uses, _count in move.devices)} - {0})
        rows = {uses: len(bounds) + index for index, uses in enumerate(every)}
        bounds += [(None, devices.get(uses, 0)) for uses in every]
        self._demand_rows = {demand.position: len(bounds) + index for index, demand in enumerate(demands)}
        for lower, upper in bounds + [(demand.amount, demand.amount) for demand in demands]:
            self._highs.addRow(-self._highspy.kHighsInf if lower is None else lower, upper, 0, [], [])

        columns = []
        for kind, move in self._moves:
            column = {kind: 1, **{left: -count for left, count in Counter(move.leaves).items()}}
            columns.append({**column, **{rows[uses]: -count for uses, count in move.devices}})
        self._served = [(uses, demand) for uses in every for demand in demands if counts_for(uses, demand)]
        columns += [{rows[uses]: 1, self._demand_rows[demand.position]: 1} for uses, demand in self._served]
        self._add_columns(columns, [self._highspy.kHighsInf] * len(columns))

    def _set(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            self._highs.setOptionValue(name, value)

    def _add_columns(self, columns: Sequence[Mapping[int, int]], most: Sequence[float]) -> None:
        first, count = self._highs.getNumCol(), len(columns)
        starts: list[int] = []
        rows: list[int] = []
        factors: list[int] = []
        for column in columns:
            starts.append(len(rows))
            rows += column
            factors += column.values()
        self._highs.addCols(count, [0] * count, [0] * count, most, len(rows), starts, rows, factors)
        integer = self._highspy.HighsVarType.kInteger
        self._highs.changeColsIntegrality(count, list(range(first, first + count)), [integer] * count)

    def _minimize(self, costs: Mapping[int, int]) -> bool:
        """Whether there is a solution. Later aims may not make this one worse."""
        highs, status = self._highs, self._highspy.HighsModelStatus
        columns = list(range(highs.getNumCol()))
        highs.changeColsCost(len(columns), columns, [costs.get(column, 0) for column in columns])
        if self._values:
            highs.setSolution(len(columns), columns, self._values)
        self._set({"time_limit": max(self._clock.left / 2, 0.0)})
        start = time.monotonic()
        highs.run()
        self._clock.left -= time.monotonic() - start
        if highs.getModelStatus() in (status.kInfeasible, status.kUnboundedOrInfeasible, status.kModelEmpty):
            return False
        self._clock.ran_out |= highs.getModelStatus() == status.kTimeLimit
        if highs.getInfo().primal_solution_status == self._highspy.kSolutionStatusFeasible:
            self._values = [round(value) for value in highs.getSolution().col_value]
        if not self._values:
            raise AscendError(
                Reason.TIMEOUT,
                f"The solver found no answer within capacity_time_limit, {self._clock.limit:g} seconds, "
                "and has not proven that there is none. Raise the limit",
            )
        least = sum(cost * self._values[column] for column, cost in costs.items())
        highs.addRow(-self._highspy.kHighsInf, least, len(costs), list(costs), list(costs.values()))
        return True

    def least(self, *aims: str) -> bool:
        """Meets all demand at the least of each of these fields of Cost in turn. False if it cannot be met."""
        for aim in aims:
            costs = {column: getattr(move.cost, aim) for column, (_kind, move) in enumerate(self._moves)}
            if not self._minimize({column: cost for column, cost in costs.items() if cost}):
                return False
        return True

    def most_served(self) -> Counter[int]:
        """Serves as many devices as can be. Gives how many each demand gets, by its position."""
        for demand in self._demands:
            self._highs.changeRowBounds(self._demand_rows[demand.position], 0, demand.amount)
        first = len(self._moves)
        self._values = [0] * self._highs.getNumCol()
        self._minimize({first + index: -1 for index in range(len(self._served))})
        served: Counter[int] = Counter()
        for (_uses, demand), count in zip(self._served, self._values[first:], strict=False):
            served[demand.position] += count
        return served

    def prefer_few_hosts(self) -> None:
        """Offers each kind only from hosts that are paid for, and keeps those."""
        alike: dict[tuple[int, ...], list[int]] = {}
        for index, pieces in enumerate(self._hosts):
            alike.setdefault(tuple(sorted(piece.kind for piece in pieces)), []).append(index)
        for kind in self._stock:
            self._highs.changeRowBounds(kind, -self._highspy.kHighsInf, 0)
        first, counts = self._highs.getNumCol(), [len(hosts) for hosts in alike.values()]
        self._add_columns([{kind: -n for kind, n in Counter(kinds).items()} for kinds in alike], counts)
        self._values += counts
        self._set({"mip_max_nodes": 1 + _HOSTS_SEARCH_NODES // len(alike), "mip_rel_gap": _HOSTS_GAP})
        self._minimize({first + index: 1 for index in range(len(alike))})
        chosen = [
            index for hosts, count in zip(alike.values(), self._values[first:], strict=False) for index in hosts[:count]
        ]
        self._hosts = [self._hosts[index] for index in sorted(chosen)]

    def changes(self) -> list[Change]:
        moves: dict[int, list[Move]] = {}
        for (kind, move), count in zip(self._moves, self._values, strict=False):
            if count:
                moves.setdefault(kind, []).extend([move] * count)
        return make_moves((piece for pieces in self._hosts for piece in pieces), moves)
