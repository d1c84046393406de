"""The summary of a run that applied layouts or a saved plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .layouts import NONE
from .outcomes import Outcome, Row, Summary
from .records import Record
from .table import fold, wrap


def untouched_rows(left_alone: Mapping[str, str]) -> list[Row]:
    """For the hosts that a playbook left out of its play, since the plan does not change them."""
    return [Row(host, NONE, Outcome.LEFT_ALONE, detail) for host, detail in left_alone.items()]


def inventory_notes(records: Sequence[Record], check_mode: bool) -> list[str]:
    differing = [each.host for each in records if each.result.get("differs_from_layout") and not each.reason]
    verb = "would then differ" if check_mode else "now differs"
    note = f"Inventory {verb} from {fold(differing)}. Change it too, or the next run follows inventory again."
    return wrap(note, 120) if differing else []


def sum_up_apply(records: Sequence[Record], left_alone: Mapping[str, str], check_mode: bool) -> Summary:
    rows = [record.layout_row(Outcome.WOULD_CHANGE if check_mode else Outcome.CHANGED) for record in records]
    unreachable = [row.host for row in rows if row.outcome is Outcome.UNREACHABLE]
    notes = inventory_notes(records, check_mode)
    return Summary(rows + untouched_rows(left_alone), notes, returned={"unreachable_hosts": unreachable})
