"""From each host's plan to plan.json and plan.md."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Mapping, Sequence

from ...module_utils._errors import AscendError, Reason
from .._fleet.entries import Entry
from .._fleet.files import locked_folder, write_files
from .._fleet.intent import Intent
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record, changing
from .._fleet.store import READ_TIME
from .._fleet.validate import saved_record
from . import plan_file
from .markdown import HEADING, HostPlan, render_markdown


def _host_plan(record: Record, read_at: datetime | None) -> HostPlan:
    """A host that is only busy has a plan like any other."""
    result = record.result
    if record.reason is Reason.IN_USE or result.get("differs"):
        record = replace(record, result={**result, "reason": "", "changed": True})
    return HostPlan(record.layout_row(Outcome.WOULD_CHANGE), result, read_at)


def live_plans(records: Sequence[Record]) -> list[HostPlan]:
    now = datetime.now(timezone.utc)
    return [_host_plan(record, now) for record in records]


def saved_plans(intents: Sequence[Intent], entries: Mapping[str, Entry]) -> list[HostPlan]:
    plans = []
    for intent in intents:
        entry = entries.get(intent.host)
        record, read_at = saved_record(intent, entry), entry and entry["gathered_at"]
        if record is None:
            plans.append(
                HostPlan(Row(intent.host, intent.layout, Outcome.NO_FACTS, "run report first", True), {}, None)
            )
        else:
            time = datetime.strptime(read_at, READ_TIME).astimezone(timezone.utc) if read_at else None
            plans.append(_host_plan(record, time))
    return plans


def _require_ours(json_path: Path, markdown_path: Path) -> None:
    if json_path.exists():
        plan_file.SavedPlan.load(json_path)
    if markdown_path.exists() and not markdown_path.read_bytes().removeprefix(b"\xef\xbb\xbf").startswith(
        HEADING.encode()
    ):
        raise AscendError(Reason.INVALID_FILE, f"{markdown_path} is not a plan of ours. Move it, or set plan_dir")


def write_plan(plans: Sequence[HostPlan], folder: Path, check_mode: bool) -> Summary:
    changes = {
        plan.row.host: [plan_file.as_change(chip) for chip in changing(plan.result)]
        for plan in plans
        if not plan.row.fails and changing(plan.result)
    }
    json_path, markdown_path = folder / "plan.json", folder / "plan.md"
    texts = {json_path: plan_file.dump(changes), markdown_path: render_markdown(plans, datetime.now(timezone.utc))}
    with locked_folder(folder, check_mode):
        _require_ours(json_path, markdown_path)
        changed = write_files(texts, check_mode)
    rows = [plan.noted_row() for plan in plans]
    notes = [f"To review: {markdown_path}", f"To carry out: -e vnpu_plan={json_path}"]
    error = None
    if all(row.outcome is Outcome.LEFT_ALONE for row in rows):
        error = AscendError(Reason.INVALID_OPTION, "Nothing was planned: no targeted host has vnpu_layout")
    return Summary(rows, ["In check mode, no file is written."] if check_mode else notes, bool(changed), error)
