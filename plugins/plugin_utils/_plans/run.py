"""From each host's plan to plan.json and plan.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from ...module_utils._errors import AscendError, Reason
from .._fleet.entries import Entry
from .._fleet.files import locked_folder, require_folder, write_files
from .._fleet.intent import Intent
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record, changing
from .._fleet.store import READ_TIME
from .._fleet.validate import planned_row, saved_record
from .markdown import HEADING, HostPlan, render_markdown
from .plan_file import PREVIOUS, SavedPlan, as_change


def _host_plan(record: Record, read_at: datetime | None) -> HostPlan:
    """A host that is only busy has a plan like any other."""
    result = record.result
    if record.reason is Reason.IN_USE or result.get("differs"):
        record = replace(record, result={**result, "reason": "", "changed": True})
    return HostPlan(planned_row(record), result, read_at)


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


def _kept_for_undo(new: SavedPlan) -> dict[Path, str]:
    """A plan that is replaced may be the only record of how to take its change back."""
    earlier = SavedPlan.load(new.path) if new.path.exists() else new
    return {new.path.with_name(PREVIOUS): earlier.dump()} if earlier.hosts not in ({}, new.hosts) else {}


def _require_ours(markdown_path: Path) -> None:
    if markdown_path.exists() and not markdown_path.read_text("utf-8-sig", "replace").startswith(HEADING):
        raise AscendError(Reason.INVALID_FILE, f"{markdown_path} is not a plan of ours. Move it, or set plan_dir")


def write_plan(plans: Sequence[HostPlan], folder: Path, check_mode: bool) -> Summary:
    changes = {
        plan.row.host: [as_change(chip) for chip in changing(plan.result)]
        for plan in plans
        if not plan.row.fails and (changing(plan.result) or plan.row.outcome is Outcome.UNFINISHED)
    }
    json_path, markdown_path = folder / "plan.json", folder / "plan.md"
    saved = SavedPlan(json_path, changes, [plan.row.host for plan in plans if plan.row.fails])
    texts = {
        json_path: saved.dump(),
        markdown_path: render_markdown(plans, datetime.now(timezone.utc)),
    }
    require_folder(folder, "plan_dir")
    with locked_folder(folder, check_mode):
        _require_ours(markdown_path)
        earlier = _kept_for_undo(saved)
        changed = write_files({**earlier, **texts}, check_mode)
    rows = [plan.noted_row() for plan in plans]
    notes = [f"The plan that was there is now {path}" for path in earlier] + [f"To review: {markdown_path}"]
    notes += [f"To carry out: -e vnpu_plan={json_path}"] if changes else []
    error = None
    if all(row.outcome is Outcome.LEFT_ALONE for row in rows):
        error = AscendError(Reason.INVALID_OPTION, "Nothing was planned: no targeted host has vnpu_layout")
    return Summary(rows, ["In check mode, no file is written."] if check_mode else notes, bool(changed), error)
