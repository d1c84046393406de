"""vnpus.csv and chips.csv: a row for each vNPU, and for each chip."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...module_utils._planning.busy import holder_name
from .._fleet.layouts import NONE
from .._fleet.sickness import symptoms
from .tally import Chip, Device, Host, State

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Holder

_PLACE = ("host", "layout", "phy_id", "model", "pci_address")
_VNPU_COLUMNS = (
    *_PLACE,
    *("id", "template", "vgroup", "ai_cores", "memory_mb", "device", "in_use", "saved", "kubernetes_resource"),
    *("gathered_at", "state", "holder"),
)
_CHIP_COLUMNS = (
    *_PLACE,
    *("ai_cores", "free_ai_cores", "memory_mb", "health", "problem", "drifted", "whole", "vnpus"),
    *("usable", "held", "unavailable", "holder", "host_status", "gathered_at"),
)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    # A spreadsheet would run such text as a formula.
    risky = isinstance(value, str) and (
        value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if risky else value


def _sheet(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _names(holders: Iterable[Holder]) -> str:
    return "; ".join(dict.fromkeys(map(holder_name, holders)))


def _place(host: Host, chip: Chip) -> dict[str, Any]:
    return {
        "host": host.name,
        "layout": host.entry["layout"],
        "host_status": host.entry["status"],
        "gathered_at": host.entry["gathered_at"],
        "phy_id": chip.phy_id,
        "model": chip.model,
        "pci_address": chip.pci_address,
    }


def _vnpu_row(host: Host, chip: Chip, device: Device) -> dict[str, Any]:
    use = {"in_use": device.in_use, "state": device.state.value, "holder": _names(device.holders)}
    return {**(device.vnpu or {}), **_place(host, chip), **use}


def _chip_row(host: Host, chip: Chip) -> dict[str, Any]:
    facts: Mapping[str, Any] = chip.facts or {}
    states = Counter(device.state for device in chip.devices)
    return {
        **facts,
        **_place(host, chip),
        **{state.value: states[state] for state in State},
        "layout": None if host.entry["layout"] == NONE else host.entry["layout"],
        "health": chip.health,
        "problem": chip.facts and ", ".join(symptoms(chip.facts)),
        "drifted": chip.drifted,
        "whole": chip.whole if chip.devices else None,
        "vnpus": len(chip.vnpus) if chip.devices else None,
        "holder": chip.facts and _names(chip.facts["holders"]),
    }


def render_vnpus(hosts: Sequence[Host]) -> str:
    rows = (_vnpu_row(host, chip, device) for host in hosts for chip in host.chips for device in chip.vnpus)
    return _sheet(_VNPU_COLUMNS, rows)


def render_chips(hosts: Sequence[Host]) -> str:
    return _sheet(_CHIP_COLUMNS, (_chip_row(host, chip) for host in hosts for chip in host.chips))
