"""The summary of a run that applied layouts or a saved plan."""

from __future__ import annotations

from typing import Sequence

from .layouts import NONE
from .outcomes import Outcome, Row, Summary
from .records import Record
from .table import fold, wrap


def untouched_rows(targeted: Sequence[str], rows: Sequence[Row]) -> list[Row]:
    """For the hosts that a playbook left out of its play, since the plan does not change them."""
    listed = {row.host for row in rows}
    return [Row(host, NONE, Outcome.LEFT_ALONE) for host in targeted if host not in listed]


def inventory_notes(records: Sequence[Record]) -> list[str]:
    differing = [each.host for each in records if each.result.get("differs_from_layout") and not each.reason]
    note = f"Inventory now differs from {fold(differing)}. Change it too, or the next run follows inventory again."
    return wrap(note, 120) if differing else []


def sum_up_apply(records: Sequence[Record], targeted: Sequence[str], check_mode: bool) -> Summary:
    rows = [record.layout_row(Outcome.WOULD_CHANGE if check_mode else Outcome.CHANGED) for record in records]
    unreachable = [row.host for row in rows if row.outcome is Outcome.UNREACHABLE]
    rows += untouched_rows(targeted, rows)
    return Summary(rows, inventory_notes(records), returned={"unreachable_hosts": unreachable})
