"""Write docs/hardware.md from the catalog. Run it after any change to boards.py."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
PAGE = REPOSITORY / "docs/hardware.md"
sys.path.insert(0, str(REPOSITORY))
boards, catalog, chip_plan = (
    importlib.import_module(f"plugins.module_utils._planning.{name}") for name in ("boards", "catalog", "chip_plan")
)

INTRODUCTION = """# Hardware

<!-- Written by tools/generate_hardware_page.py from the catalog; do not edit. -->

This page lists the templates of each model of chip. [Layouts](layouts.md#vnpus-and-templates) explains what a template
is and how to read its name. The columns from VPC to JPEGE are the chip's media units, which process images and video.

No entry here has been confirmed by running this collection on hardware. Each says what it rests on, and the `selftest`
playbook compares an entry with what your own driver does.

A 310, a 310B and a 950 cannot be split, and neither can a board that is not listed. They give facts, and take
`split: 1`. Adding a board takes an entry in `plugins/module_utils/_planning/boards.py` and no code.

A set of vNPUs fits on a chip when each column's sum stays within the row "whole chip". AI cores are counted as the chip
reports them. Memory never decides what fits: a vNPU gets a share of what the chip has, whatever its template's name
says. The vendor does not support vNPUs in a server that mixes cards of different memory sizes or numbers of AI cores.
"""
NOTES = {
    "310P": "A chip has four vGroups of at least two cores. Two `vir01` share one, and one alone takes it all.",
    "910": "The first generation, with 30 or 32 cores; the figures are for 32. Servers must be in AMP mode.",
    "A3": "An A3 module has two chips, called dies. The figures are for one, and need driver 26.0.RC1 or later.",
}


def table(rows: list[list[Any]]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def splits(board: Any) -> str:
    sizes: dict[int, list[int]] = {}
    for count in range(2, 17):
        sizes.setdefault(chip_plan.slice_cores(board, count), []).append(count)
    ranges = {size: f"{counts[0]} to {counts[-1]}" if counts[1:] else counts[0] for size, counts in sizes.items()}
    return "; ".join(f"{counts} gives {size}-core vNPUs" for size, counts in ranges.items() if size)


def section(name: str, entry: dict[str, Any]) -> str:
    ids = entry.get("board_ids", ())
    board = catalog.find_board(entry["family"], ids[0] if ids else 0, entry["totals"][0], None, ())
    notes = [NOTES.get(entry["family"], "")]
    notes += [f"Board ids {', '.join(f'{each:#x}' for each in ids)}."] if ids else []
    if "renamed" in entry:
        other, since = entry["renamed"]
        notes.append(f'Drivers before {since[0]}.{since[1]} are taken to use the templates of "{other}".')
    notes += [
        f"Some drivers also take `{legacy}`; it is tried if a layout names it." for legacy in entry.get("legacy", ())
    ]
    rows = [["Template", *boards.RESOURCES[: len(board.totals)], "Kubernetes resource"]]
    rows += [
        [f"`{each}`", *board.costs[each], f"`{catalog.kubernetes_resource(entry['family'], each)}`"]
        for each in board.templates
    ]
    rows.append(["whole chip", *board.totals, f"`{catalog.kubernetes_resource(entry['family'])}`"])
    text = "\n".join([*filter(None, notes), f"Rests on: {entry['evidence']}."])
    return f"\n## {name}\n\n{text}\n\n{table(rows)}\n`split`: {splits(board)}.\n"


def render() -> str:
    return INTRODUCTION + "".join(section(name, entry) for name, entry in boards.BOARDS.items())


if __name__ == "__main__":
    PAGE.write_text(render())
