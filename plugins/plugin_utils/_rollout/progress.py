"""How far a rollout has come: whether the next batch may start, and what became of each host."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...module_utils._errors import AscendError, Reason
from .._fleet.closing import inventory_notes, untouched_rows
from .._fleet.intent import Intent
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record
from .._fleet.table import fold, wrap
from .._kubernetes.clusters import Clusters
from .schedule import RESUMING, Schedule
from .setup import Setup

if TYPE_CHECKING:
    from .._fleet.results import HostResult

Registered = Callable[[str, str], "HostResult"]  # a host's result in a variable


class Progress:
    """Variables outlive a run, so only those that carry this run's id count."""

    def __init__(self, schedule: Schedule, gate: Mapping[str, Any], registered: Registered) -> None:
        self._schedule, self._registered = schedule, registered
        ours = gate.get("run") == schedule["run"]
        self._started: int = gate["started"] if ours else 0
        self._failures: int = gate["failures"] if ours else 0

    def _of_this_run(self, host: str, variable: str) -> HostResult:
        found = self._registered(host, variable)
        return found if found.get("run") == self._schedule["run"] else {}

    def _row(self, host: str, layout: str) -> Row:
        """Of a host whose batch has started."""
        intent, result = Intent(host, layout), self._of_this_run(host, "vnpu_result")
        end = self._of_this_run(host, "__rollout_end")
        failure = Record(intent, end).failure() if end else None
        if failure or (result and (end or not result.get("begun"))):
            row = failure or Record(intent, result).layout_row(Outcome.CHANGED)
            if row.outcome is Outcome.OK and result.get("resumed"):
                row = replace(row, outcome=Outcome.CHANGED, detail=RESUMING)
            return row if row.fails else row.noting(*result.get("notes", ()))
        # A task that runs once leaves its result with every host that Ansible can still reach.
        if self._of_this_run(host, "__rollout_roll_call"):
            return Row(host, layout, Outcome.UNFINISHED, "one of your tasks ended its play", True)
        return Row(host, layout, Outcome.UNREACHABLE, fails=True)

    def gate(self, batch: int) -> Summary:
        batches, failures, its_turn = self._schedule["batches"], self._failures, batch == self._started + 1
        if its_turn and batch > 1:
            failures += sum(self._row(host, "").fails for host in batches[batch - 2])
        proceed = its_turn and failures <= (0 if batch == 2 else self._schedule["max_failures"])
        state = {"run": self._schedule["run"], "proceed": proceed}
        state.update(started=batch if proceed else self._started, failures=failures)
        title = f"Batch {batch} of {len(batches)}, {failures} failed so far"
        return Summary(
            (), returned={**state, "progress": f"{title}: {fold(batches[batch - 1]) if proceed else 'not started'}"}
        )

    def close(
        self, records: Sequence[Record], present: Sequence[str], left_alone: Mapping[str, str], check_mode: bool
    ) -> Summary:
        """`present` are the hosts that are still in the play, and so can be failed."""
        rows = []
        for row in map(Row.load, self._schedule["rows"]):
            place = self._schedule["hosts"].get(row.host)
            if place and place["batch"] > self._started:
                row = replace(row, outcome=Outcome.NOT_STARTED, fails=True)
            elif place:
                row = self._row(row.host, row.layout)
            rows.append(row)
        failed = {row.host for row in rows if row.fails}
        begun = {row.host for row in rows if row.fails and row.outcome is not Outcome.NOT_STARTED}
        notes = _cordoned([record for record in records if record.host in begun])
        notes += inventory_notes([record for record in records if record.host not in failed], check_mode)
        if self._started < len(self._schedule["batches"]):
            cause = "Stopped, since the canary failed" if self._started == 1 else "Stopped past rollout_max_failures"
            notes.append(f"{cause}. A rerun goes back to unfinished hosts first, then continues with the rest.")
        failures = {row.host: _as_result(row) for row in rows if row.fails}
        error = None
        unfailed = failed - {row.host for row in rows if row.outcome is Outcome.NOT_RUN}  # Ansible has those already
        if unfailed and failed.isdisjoint(present):
            error = AscendError(Reason.UNFINISHED, f"The rollout is not finished on {fold(unfailed)}")
        return Summary(
            rows + untouched_rows(left_alone),
            notes,
            error=error,
            returned={"run": self._schedule["run"], "failures": failures},
        )


def _as_result(failed: Row) -> HostResult:
    return {"failed": True, "reason": (failed.reason or Reason.UNFINISHED).value, "msg": failed.detail or failed.label}


def _cordoned(failed: Sequence[Record]) -> list[str]:
    clusters, names = Clusters(), []
    for record in failed:
        try:
            cluster = Setup.of(record).cluster
        except AscendError:
            continue  # it cannot have been cordoned
        try:
            names += [record.host] if cluster and clusters.is_cordoned(cluster) else []
        except AscendError as error:
            return wrap(f"Failed hosts may still be cordoned: {error}", 120)
    return wrap(f"Still cordoned: {fold(names)}", 120) if names else []
