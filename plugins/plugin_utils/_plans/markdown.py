"""plan.md, for a merge request or a change ticket. Every text from a node or from inventory passes through `_text`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from ...module_utils._planning.busy import blocking, holder_name
from ...module_utils._planning.families import traits
from .._fleet.outcomes import Outcome, Row
from .._fleet.records import changing
from .._fleet.table import fold, printable

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, Holder, LayoutResult, Slice

HEADING = "# vNPU plan"
_WHOLE = "whole chip"
# An underscore inside a word is no markup, and templates are easier to search for without a backslash.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#!{}]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|:(?=//|\w+:)|(?<=www)\.")


@dataclass(frozen=True)
class HostPlan:
    row: Row
    result: LayoutResult
    read_at: datetime | None

    def holders(self, chip: ChipResult) -> list[Holder]:
        """Who holds what would go."""
        if not chip["destroyed"] and chip["kept"]:
            return []
        own = [holder for holder in self.result["workloads"] if holder["phy_id"] == chip["phy_id"]]
        return blocking(own, [vnpu["id"] for vnpu in chip["destroyed"]], ())

    def noted_row(self) -> Row:
        busy = [str(chip["phy_id"]) for chip in changing(self.result) if self.holders(chip)]
        if self.row.fails or not busy:
            return self.row
        return self.row.noting(f"chip {', '.join(busy)} busy")


def _text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(str(value)))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _age(plans: Sequence[HostPlan], now: datetime) -> str:
    times = [plan.read_at for plan in plans if plan.read_at and plan.result.get("chips")]
    if not times:
        return f"Made at {now:%Y-%m-%d %H:%M} UTC. No node's chips were read."
    minutes = max(0, int((now - min(times)).total_seconds() // 60))
    units = ((2880, 1440, "day"), (120, 60, "hour"), (0, 1, "minute"))
    age = next(_count(minutes // size, unit) for least, size, unit in units if minutes >= least)
    return (
        f"Made at {now:%Y-%m-%d %H:%M} UTC. The oldest facts were then {age} old, from {min(times):%Y-%m-%d %H:%M} UTC."
    )


def _overview(plans: Sequence[HostPlan], changes: Sequence[HostPlan]) -> str:
    chips = [(plan, chip) for plan in changes for chip in changing(plan.result)]
    created, destroyed = (sum(len(chip[part]) for _plan, chip in chips) for part in ("created", "destroyed"))
    splits = sum(not chip["kept"] and not chip["destroyed"] for _plan, chip in chips)
    busy = sum(bool(plan.holders(chip)) for plan, chip in chips)
    lines = [
        f"Changes {_count(len(chips), 'chip')} on {len(changes):,} of {_count(len(plans), 'host')}.",
        f"Creates {_count(created, 'vNPU')}, destroys {destroyed:,} and splits {_count(splits, 'whole chip')}.",
        f"Busy, with a workload on what would go: {_count(busy, 'chip')}.",
    ]
    refused = sum(plan.row.fails for plan in plans)
    lines += [f"**Leaves out {_count(refused, 'host')} that could not be planned.**"] if refused else []
    return "\n".join(f"- {line}" for line in lines)


def _totals(plans: Sequence[HostPlan]) -> str:
    before: Counter[tuple[str, str]] = Counter()
    after: Counter[tuple[str, str]] = Counter()
    for chip in (chip for plan in plans if not plan.row.fails for chip in plan.result.get("chips", ())):
        for counts, more in ((before, chip["destroyed"]), (after, chip["created"])):
            templates = [vnpu["template"] for vnpu in chip["kept"] + more] or [_WHOLE]
            counts.update((chip["model"] or "unknown", template) for template in templates)
    rows = [
        (*key, before[key], after[key], f"{after[key] - before[key]:+}" if after[key] != before[key] else "")
        for key in sorted(before | after)
    ]
    return _table(("Model", "Template", "Before", "After", "Change"), rows)


def _slices(chip: ChipResult, slices: Sequence[Slice]) -> str:
    vgroups = traits(chip["family"]).vgroups
    return ", ".join(
        f"{each['id']} {each['template']}" + (f" (vGroup {each['vgroup']})" if vgroups else "") for each in slices
    )


def _chip_row(plan: HostPlan, chip: ChipResult) -> tuple[object, ...]:
    kept, created, destroyed = (_slices(chip, chip[part]) for part in ("kept", "created", "destroyed"))
    holders = "; ".join(
        f"{'the chip' if each['vnpu_id'] is None else each['vnpu_id']}: {holder_name(each)}"
        for each in plan.holders(chip)
    )
    if not kept:
        created, destroyed = created or "the chip becomes whole", destroyed or "the whole chip is split"
    return chip["phy_id"], chip["model"], kept, created, destroyed, holders


def _changes(changes: Sequence[HostPlan]) -> Iterator[str]:
    groups: dict[tuple[object, ...], list[str]] = {}
    for plan in changes:
        rows = tuple(_chip_row(plan, chip) for chip in changing(plan.result))
        groups.setdefault((plan.row.layout, plan.result["impact"], *rows), []).append(plan.row.host)
    for (layout, impact, *rows), hosts in groups.items():  # type: ignore[assignment]
        yield f"### {_text(fold(hosts))}"
        yield f"{_count(len(hosts), 'host')}, layout {_text(layout)}, {_text(impact)}."
        yield _table(("Chip", "Model", "Kept", "Created", "Destroyed", "Held by"), rows)


def _others(plans: Iterable[HostPlan]) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for row in (plan.row for plan in plans):
        files_only = row.outcome is Outcome.WOULD_CHANGE
        label = ("not in the plan", "only a saved file differs; a run without a plan mends it") if files_only else None
        groups.setdefault(label or (row.label, row.detail), []).append(row.host)
    return _table(("Hosts", "Outcome", "Detail"), ((fold(hosts), *key) for key, hosts in sorted(groups.items())))


def render_markdown(plans: Sequence[HostPlan], now: datetime) -> str:
    refused = [plan for plan in plans if plan.row.fails]
    changes = [plan for plan in plans if not plan.row.fails and changing(plan.result)]
    unchanged = [plan for plan in plans if not plan.row.fails and not changing(plan.result)]
    parts = [HEADING, _overview(plans, changes), _age(plans, now)]
    parts += ["## Hosts that could not be planned", _others(refused)] if refused else []
    parts += ["## Totals", *["These leave out the hosts that could not be planned."] * bool(refused), _totals(plans)]
    parts += ["## Changes", "Each vNPU is given by its id and its template.", *_changes(changes)] if changes else []
    parts += ["## Hosts whose vNPUs stay", _others(unchanged)] if unchanged else []
    return "\n\n".join(parts) + "\n"
