"""Writing what a survey found: as inventory, and as machine files for the simulator."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Node
from .._fleet.files import require_folder, write_files
from .._fleet.intent import Intent, mark_rewritten
from .._fleet.layouts import NONE
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record
from .._fleet.survey import unread_row
from .capture import Capture, capture, is_capture
from .effect import Sources
from .host_vars import LOST, Pinned, id_ranges, require_settled, target_file, written_rules
from .ignoring import as_it_is, is_short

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


def _describe(intent: Intent, node: Node, layout: Pinned, folder: Path) -> str:
    counts = Counter(line.template for lines in layout.vnpus.values() for line in lines)
    whole = sum(not lines for lines in layout.vnpus.values())
    devices = [f"{count} {template}" for template, count in sorted(counts.items())] + [f"{whole} whole"] * bool(whole)
    parts = [", ".join(devices)]
    if any(layout.ignored.values()):
        parts.append("some chips are ignored, see the file")
    if layout.ignored[LOST]:
        parts.append(f"chip {id_ranges(sorted(layout.ignored[LOST]))} is missing")
    live = {line for lines in layout.vnpus.values() for line in lines}
    dropped = sum(line.phy_id in layout.vnpus for line in node.boot_lines - live)
    if dropped:
        parts.append(f"its boot file has {dropped} more vNPUs that do not exist now, and apply will drop those")
    if is_short(intent, node, layout):
        parts.append(f"it has {len(node.chips)} of the {intent.policy.expect_chips} chips in ascend_expect_chips")
    if intent.rules not in (None, layout.rules(), written_rules(folder, intent.host)):
        parts.append("in inventory, this file outranks the vnpu_layout that you set")
    return "; ".join(filter(None, parts))


def export(records: Sequence[Record], folder: Path, check_mode: bool, sources: Sources) -> Summary:
    require_folder(folder / "host_vars", "export_dir")
    found, rows = _with_hardware(records)
    targets = {}
    for intent in (record.intent for record in records if record.host in found):
        host, facts = intent.host, found[intent.host]
        if all(chip["partitionable"] is None for chip in facts["chips"]):
            rows.append(_unreadable(host, facts))
            continue
        try:
            if intent.problem:  # so it is not known which chips the user ignores
                raise intent.problem
            node = Node.from_facts(facts)
            require_settled(node)
            layout = as_it_is(intent, node)
            targets[host] = target_file(folder, host), layout, _describe(intent, node, layout, folder)
        except AscendError as error:
            rows.append(Row.failed(host, NONE, error))
    written = write_files({path: layout.render() for path, layout, _detail in targets.values()}, check_mode)
    numbers: dict[str, int] = {}
    for host, (path, layout, detail) in targets.items():
        number = numbers.setdefault(json.dumps(layout.rules()), len(numbers) + 1)
        rows.append(Row(host, f"#{number}", Outcome.of_writing(path in written, check_mode), detail))
    notes = ["Hosts with the same number have the same layout."] * bool(targets) + [f"Folder: {folder / 'host_vars'}"]
    if targets and not check_mode:
        notes += sources.notes(folder, "export_dir", "apply or audit")
    in_force = written if sources.reads(folder) and not check_mode else ()
    rewritten = {host: layout.rules() for host, (path, layout, _detail) in targets.items() if path in in_force}
    return Summary(rows, notes, bool(written), returned=mark_rewritten(rewritten))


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
    files = dict(zip(_capture_paths(dest, len(kinds)), kinds.values(), strict=True))
    written = write_files({path: machine.text for path, (machine, _hosts) in files.items()}, check_mode)
    for path, (machine, hosts) in files.items():
        outcome = Outcome.of_writing(path in written, check_mode)
        rows += [Row(host, NONE, outcome, "; ".join([str(path), *machine.gaps])) for host in hosts]
    return Summary(rows, [_NOTE] if kinds else [], bool(written))
