"""Writing what a survey found: as inventory, and as machine files for the simulator."""

from __future__ import annotations

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence, cast

from ...module_utils._errors import AscendError, Reason
from .._fleet.files import write_files
from .._fleet.layouts import NONE
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record
from .._fleet.survey import unread_row
from .capture import Capture, capture, is_capture
from .host_vars import Pinned, target_file

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts

_NOTE = "A capture has PCI addresses, for rehearsing `pci` rules, and no host name, serial, die id or network address."


def _unreadable(host: str, facts: Facts) -> Row:
    errors = facts["errors"] + [error for chip in facts["chips"] for error in chip["errors"]]
    return Row.failed(host, NONE, AscendError(Reason.UNREADABLE, "; ".join(dict.fromkeys(errors))))


def _with_hardware(records: Sequence[Record]) -> tuple[dict[str, Facts], list[Row]]:
    """The facts of the hosts that have chips, and the rows of the others."""
    found, rows = {}, []
    for record in records:
        unread = unread_row(record)
        if record.facts and not unread and record.facts["state"] != "no_hardware":
            found[record.host] = record.facts
        else:
            rows.append(unread or Row(record.host, NONE, Outcome.LEFT_OUT, "no Ascend hardware"))
    return found, rows


def _describe(layout: Pinned) -> str:
    counts = Counter(line.template for lines in layout.vnpus.values() for line in lines)
    whole = sum(not lines for lines in layout.vnpus.values())
    parts = [f"{count} {template}" for template, count in sorted(counts.items())] + [f"{whole} whole"] * bool(whole)
    return ", ".join(parts) + ("; some chips are ignored, see the file" if any(layout.ignored.values()) else "")


def export(records: Sequence[Record], folder: Path, check_mode: bool) -> Summary:
    found, rows = _with_hardware(records)
    targets = {}
    for host, facts in found.items():
        if all(chip["partitionable"] is None for chip in facts["chips"]):
            rows.append(_unreadable(host, facts))
            continue
        try:
            targets[host] = target_file(folder, host), Pinned.of(facts)
        except AscendError as error:
            rows.append(Row.failed(host, NONE, error))
    written = write_files({path: layout.render() for path, layout in targets.values()}, check_mode)
    numbers: dict[str, int] = {}
    for host, (path, layout) in targets.items():
        number = numbers.setdefault(json.dumps(layout.rules()), len(numbers) + 1)
        rows.append(Row(host, f"#{number}", Outcome.of_writing(path in written, check_mode), _describe(layout)))
    notes = ["Hosts with the same number have the same layout."] * bool(targets) + [f"Folder: {folder / 'host_vars'}"]
    return Summary(rows, notes, bool(written))


def _capture_paths(dest: Path, count: int) -> list[Path]:
    paths = [dest if index == 0 else dest.parent / f"{dest.stem}-{index + 1}{dest.suffix}" for index in range(count)]
    for path in paths:
        if os.path.lexists(path) and not (path.is_file() and is_capture(path.read_bytes())):
            raise AscendError(
                Reason.INVALID_FILE,
                f"{path} exists and is not a capture, so nothing was written. Move it, or name another file",
            )
    return paths


def write_captures(records: Sequence[Record], dest: Path, check_mode: bool) -> Summary:
    found, rows = _with_hardware(records)
    kinds: dict[str, tuple[Capture, list[str]]] = {}
    for host, facts in found.items():
        machine = capture(cast(Any, facts))
        if machine:
            kinds.setdefault(machine.kind, (machine, []))[1].append(host)
        else:
            rows.append(_unreadable(host, facts))
    files = dict(zip(_capture_paths(dest, len(kinds)), kinds.values()))
    written = write_files({path: machine.text for path, (machine, _hosts) in files.items()}, check_mode)
    for path, (machine, hosts) in files.items():
        outcome = Outcome.of_writing(path in written, check_mode)
        rows += [Row(host, NONE, outcome, "; ".join([str(path), *machine.gaps])) for host in hosts]
    return Summary(rows, [_NOTE] if kinds else [], bool(written))
