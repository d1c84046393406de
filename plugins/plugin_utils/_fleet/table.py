"""The closing table: one row for all hosts with the same layout and outcome."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from .outcomes import Row, Summary

_DETAIL_WIDTH = 70
_HOSTS_WIDTH = 36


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


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False) or [""]


def render(rows: Sequence[Row]) -> list[str]:
    groups: dict[tuple[bool, str, str, str], list[str]] = {}
    for row in rows:
        groups.setdefault((row.fails, row.label, row.layout, row.detail), []).append(row.host)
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
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    totals = Counter(str(row.outcome) for row in rows)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in sorted(totals.items()))
    table = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in lines]
    return [*table, f"{len(rows)} host{'' if len(rows) == 1 else 's'}: {summary}"]


def as_result(summary: Summary) -> dict[str, Any]:
    """`error` is why the run fails besides its hosts' `problems`."""
    return {
        "changed": summary.changed,
        "table": [*(render(summary.rows) if summary.rows else ()), *map(printable, summary.notes)],
        "problems": {row.host: f"{row.label}: {row.detail}".rstrip(": ") for row in summary.rows if row.fails},
        "error": summary.error and f"{summary.error.reason}: {summary.error}",
        **summary.returned,
    }
