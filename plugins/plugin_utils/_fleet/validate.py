"""Checking every host's layouts on the controller, against saved facts if there are any."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...module_utils._errors import AscendError, Reason
from .assess import as_check_run, review_facts
from .entries import Entry
from .intent import Intent
from .outcomes import Outcome, Row, Summary
from .records import Record
from .results import from_error


def saved_record(intent: Intent, entry: Entry | None) -> Record | None:
    """What a check run on the host would give. None if that takes facts, and there are none."""
    if intent.problem:
        return Record(intent, from_error(intent.problem))
    if intent.rules is None:
        return Record(intent, {"skipped": True})
    if entry is None or entry["facts"] is None:
        return None
    result = as_check_run(review_facts(entry["facts"], intent.rules, intent.policy))
    return Record(intent, {**result, "unfinished_rollout": entry["facts"]["unfinished_rollout"]})


def planned_row(record: Record) -> Row:
    """An unfinished host is not `ok`, even if its vNPUs are."""
    row = record.layout_row(Outcome.WOULD_CHANGE)
    if row.fails or not record.result.get("unfinished_rollout"):
        return row
    return record.row(Outcome.UNFINISHED, "; ".join(filter(None, ["an earlier rollout is left to finish", row.detail])))


def validate(intents: Sequence[Intent], entries: Mapping[str, Entry] | None) -> Summary:
    rows = []
    for intent in intents:
        record = saved_record(intent, (entries or {}).get(intent.host))
        unplanned = Row(intent.host, intent.layout, Outcome.PARSED if entries is None else Outcome.NO_FACTS)
        rows.append(planned_row(record) if record else unplanned)
    outcomes, failed = {row.outcome for row in rows}, [row.reason for row in rows if row.reason]
    error = None
    if failed:
        error = AscendError(failed[0], f"{len(failed)} of {len(rows)} hosts would be refused; see the table above")
    elif entries is None and Outcome.PARSED not in outcomes and not any(intent.has_named_layouts for intent in intents):
        error = _nothing_checked("vnpu_layout or vnpu_layouts")
    elif entries is not None and not outcomes & {Outcome.OK, Outcome.SICK, Outcome.WOULD_CHANGE, Outcome.UNFINISHED}:
        error = _nothing_checked("both a layout and usable facts")
    notes = ["Layouts were only parsed. Set validate_facts to a fleet.json to plan them."] if entries is None else []
    return Summary(rows, notes, error=error)


def _nothing_checked(lacking: str) -> AscendError:
    return AscendError(Reason.INVALID_OPTION, f"Nothing was checked: no targeted host has {lacking}")
