"""The closing table: one row for all hosts with the same layout and outcome."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from typing import Any, Iterable, Mapping, NamedTuple

from .assess import describe_plan

_DETAIL_WIDTH = 70
_HOSTS_WIDTH = 36


class Row(NamedTuple):
    host: str
    layout: str
    outcome: str
    detail: str = ""
    fails: bool = False  # whether the run is to fail for this host


def failure(host: str, layout: str, result: Mapping[str, Any], expected: str) -> Row | None:
    """The row for a task's registered result, if that is a failure. Every success has the key `expected`."""
    if not result:
        return Row(host, layout, "not run", "the host had left the play", True)
    if result.get("unreachable"):
        return Row(host, layout, "unreachable", "", True)
    if result.get("reason") or result.get("failed") or not (expected in result or result.get("skipped")):
        return Row(host, layout, f"failed: {result.get('reason') or 'error'}", str(result.get("msg", "")), True)
    return None


def layout_row(host: str, layout: str, result: Mapping[str, Any], changed: str) -> Row:
    """The row for a result of vnpu_layout. `changed` is the word for a host that changes."""
    failed = failure(host, layout, result, "impact")
    if failed:
        return failed
    if result.get("skipped"):
        return Row(host, layout, "left alone")
    if result["changed"]:
        return Row(host, layout, changed, describe_plan(result))
    return Row(host, layout, "ok", "" if result["chips"] else "no Ascend hardware")


def fold(hosts: Iterable[str]) -> str:
    """All the names, with runs in inventory's own range form: npu[01:12]."""
    split = [re.fullmatch(r"(.*?)([0-9]{1,9})?([^0-9]*)", host, re.DOTALL) for host in hosts]
    runs: list[list[str]] = []
    for head, digits, tail in sorted(
        (found.groups("") for found in split if found),
        key=lambda parts: (parts[0] or parts[2], parts[2], int(parts[1] or -1)),
    ):
        last = runs[-1] if runs else None
        if (
            last
            and last[2]
            and (last[0], last[3]) == (head, tail)
            and digits == str(int(last[2]) + 1).zfill(len(last[1]))
        ):
            last[2] = digits
        else:
            runs.append([head, digits, digits, tail])
    names = []
    for head, first, end, tail in runs:
        if first == end or int(end) - int(first) < 3:
            numbers = [str(each).zfill(len(first)) for each in range(int(first), int(end) + 1)] if first else [""]
            names += [f"{head}{number}{tail}" for number in numbers]
        else:
            names.append(f"{head}[{first}:{end}]{tail}")
    return ", ".join(names)


def wrap(text: str, width: int) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, width, break_long_words=False, break_on_hyphens=False) or [""]


def render(rows: list[Row]) -> list[str]:
    groups: dict[tuple[bool, str, str, str], list[str]] = {}
    for row in rows:
        groups.setdefault((row.fails, row.outcome, row.layout, row.detail), []).append(row.host)
    lines = [("N", "HOSTS", "LAYOUT", "OUTCOME", "DETAIL")]
    for (_fails, outcome, layout, detail), hosts in sorted(groups.items()):
        cells = [
            [str(len(hosts))],
            wrap(fold(hosts), _HOSTS_WIDTH),
            wrap(layout, 30),
            [outcome],
            wrap(detail, _DETAIL_WIDTH),
        ]
        for index in range(max(map(len, cells))):
            lines.append(tuple("".join(cell[index : index + 1]) for cell in cells))  # type: ignore[arg-type]
    widths = [max(map(len, column)) for column in zip(*lines)]
    totals = Counter(row.outcome.partition(":")[0] for row in rows)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in sorted(totals.items()))
    table = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip() for line in lines]
    return [*table, f"{len(rows)} host{'' if len(rows) == 1 else 's'}: {summary}"]


def as_result(rows: list[Row], notes: Iterable[str] = ()) -> dict[str, Any]:
    problems = {row.host: f"{row.outcome}: {row.detail}".rstrip(": ") for row in rows if row.fails}
    return {"table": [*render(rows), *notes], "problems": problems}
