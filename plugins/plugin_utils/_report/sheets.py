"""vnpus.csv: one row for each vNPU of the fleet."""

from __future__ import annotations

import csv
import io
from typing import Any, Mapping

_CHIP = ("phy_id", "model", "pci_address")
_VNPU = ("id", "template", "vgroup", "ai_cores", "memory_mb", "device", "in_use", "saved", "kubernetes_resource")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run such text as a formula.
    risky = isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if risky else value


def render_csv(hosts: Mapping[str, Any]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["host", "layout", *_CHIP, *_VNPU, "gathered_at"])
    for name in sorted(hosts):
        entry = hosts[name]
        for chip in entry["facts"]["chips"] if entry["facts"] else ():
            for vnpu in chip["vnpus"] or ():
                row = [name, entry["layout"], *map(chip.get, _CHIP), *map(vnpu.get, _VNPU), entry["gathered_at"]]
                writer.writerow(map(_cell, row))
    return text.getvalue()
