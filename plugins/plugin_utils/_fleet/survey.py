"""From the records of a survey to the verdict of audit, and to the files of report."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from ...module_utils._errors import AscendError, Reason
from .._report.files import render_files
from . import store
from .entries import Entry, Finding
from .files import locked_folder, require_folder, write_files
from .findings import judge, unexcused_loss
from .outcomes import Outcome, Row, Summary
from .records import Record
from .table import fold, wrap

_UNREAD = (Outcome.UNREACHABLE.value, Outcome.FAILED.value)
_NEVER_READ: Entry = {
    "gathered_at": None,
    "layout": "-",
    "status": "",
    "findings": [],
    "last_findings": [],
    "drifted_chips": [],
    "plan": [],
    "in_inventory": True,
    "facts": None,
}


def unread_row(record: Record) -> Row | None:
    """The row of a host that gave no facts."""
    if record.failure() or record.facts:
        return record.failure()
    if record.result.get("skipped"):
        return record.row(Outcome.LEFT_OUT, "its facts were not gathered")
    raise AscendError(Reason.INVALID_OPTION, "results must name the registered result of fleet_survey or npu_facts")


def _read(record: Record, now: datetime) -> tuple[Row, Entry | None]:
    unread = unread_row(record)
    if unread or not record.facts:
        return unread or record.row(Outcome.LEFT_OUT), None
    found = judge(record.intent, record.facts)
    findings: list[Finding] = [{"kind": kind.value, "text": text} for kind, text in found.problems]
    entry: Entry = {
        **_NEVER_READ,
        "gathered_at": now.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "layout": record.intent.layout,
        "status": found.status.value,
        "findings": findings,
        "drifted_chips": [chip["phy_id"] for chip in found.plan],
        "plan": found.plan,
        "lost_chips": unexcused_loss(record.facts, record.intent),
        "facts": record.facts,
    }
    return record.row(found.status, "; ".join([*(each["text"] for each in findings), *found.remarks])), entry


def _still_unread(record: Record, row: Row, saved: Entry) -> Entry:
    """Its last facts stay, under their own time, and so do the findings that go with them."""
    status = Outcome.UNREACHABLE.value if row.outcome is Outcome.UNREACHABLE else Outcome.FAILED.value
    cause = row.detail or str(record.result.get("msg") or status).strip()
    return {
        **saved,
        "layout": row.layout,
        "status": status,
        "findings": [{"kind": status, "text": cause}],
        "last_findings": saved["last_findings"] if saved["status"] in _UNREAD else saved["findings"],
    }


def audit(records: Iterable[Record]) -> Summary:
    now = datetime.now(timezone.utc)
    found = (_read(record, now) for record in records)
    return Summary([replace(row, fails=True) if entry and entry["findings"] else row for row, entry in found])


def _merged(
    records: Iterable[Record], path: Path, inventory: Collection[str], prune: bool
) -> tuple[Summary, dict[str, str]]:
    """With each file's text. A new entry replaces its old one as it is made, so only one fleet is in memory."""
    now, rows = datetime.now(timezone.utc), []
    entries = store.load(path) if path.exists() else {}
    for record in records:
        row, entry = _read(record, now)
        rows.append(row)
        if entry or row.fails:
            entries[record.host] = entry or _still_unread(record, row, entries.get(record.host, _NEVER_READ))
    for name, saved in entries.items():
        saved["in_inventory"] = name in inventory
    counted = {name: entry for name, entry in entries.items() if entry["in_inventory"]}
    notes = [f"Report: {path.with_name('fleet.html')}"]
    if len(counted) < len(entries):
        fate = "dropped from fleet.json" if prune else "kept in fleet.json, and not counted; report_prune drops them"
        notes += wrap(f"Not in inventory, so {fate}: {fold(entries.keys() - counted.keys())}", 120)
    return Summary(rows, notes), {**render_files(counted, now), path.name: store.dump(counted if prune else entries)}


def report(
    records: Iterable[Record], folder: Path, inventory: Collection[str], prune: bool, check_mode: bool
) -> Summary:
    """Hosts outside the run keep their entries, and so do those that inventory lacks, unless they are pruned."""
    require_folder(folder, "report_dir")
    with locked_folder(folder, check_mode):
        summary, texts = _merged(records, folder / "fleet.json", inventory, prune)
        changed = write_files({folder / name: text for name, text in texts.items()}, check_mode)
    return replace(summary, changed=bool(changed))
