"""The chips that the kernel shows, whatever the driver says."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from .._files import list_folder, read_text
from .._planning.families import PCI_FAMILIES, traits
from .._planning.shapes import empty_facts
from .boot_file import read_boot_file

if TYPE_CHECKING:
    from .._planning.shapes import ChipFacts, Facts, LineFacts, LostChips

_HUAWEI = "0x19e5"
_LICENSEES = {"0x20c6", "0x203f", "0x20e9"}
_LICENSED_DEVICES = {0xD500, 0xD802}
_UNNAMED_DEVICES = {0xD501, 0xD804, 0xD805, 0xD807, 0xD808}  # the driver binds them; the products are unknown
_TWO_CHIPS = "0x0110"


def pci_value(root: str, address: str, name: str) -> str:
    return read_text(f"{root}/sys/bus/pci/devices/{address}/{name}").strip()


def pci_chips(root: str) -> list[tuple[str, str | None]]:
    """An address and a family for each chip on the bus. Huawei's NICs, bridges and BMCs share its vendor id."""
    chips: list[tuple[str, str | None]] = []
    for address in sorted(list_folder(f"{root}/sys/bus/pci/devices")):
        vendor = pci_value(root, address, "vendor")
        if vendor != _HUAWEI and vendor not in _LICENSEES:
            continue
        device = int(pci_value(root, address, "device") or "0", 16)
        folder = f"{root}/sys/bus/pci/devices/{address}"
        if (
            device in (PCI_FAMILIES.keys() | _UNNAMED_DEVICES if vendor == _HUAWEI else _LICENSED_DEVICES)
            and not os.path.lexists(f"{folder}/physfn")
            and not (os.path.islink(f"{folder}/driver") and os.readlink(f"{folder}/driver").endswith("vfio-pci"))
        ):
            family = PCI_FAMILIES.get(device)
            two = traits(family).twins and pci_value(root, address, "subsystem_device") == _TWO_CHIPS
            chips += [(address, family)] * (2 if two else 1)
    return chips


def lost_chips(
    root: str,
    on_bus: list[tuple[str, str | None]],
    listed: list[ChipFacts],
    at_least: int,
    boot_lines: list[LineFacts] | None,
) -> LostChips:
    """What is known of the chips that the driver does not list. Ids and addresses are given only if complete."""
    missing = list(on_bus)
    for chip in listed:
        for entry in [entry for entry in missing if entry[0] == chip["pci_address"]][:1]:
            missing.remove(entry)
    count = max(at_least, len(on_bus) - len(listed), 0)
    listed_ids = {chip["phy_id"] for chip in listed}
    nodes = (re.fullmatch(r"davinci(\d+)", name) for name in list_folder(f"{root}/dev"))
    ids = {int(found[1]) for found in nodes if found} - listed_ids
    # Of a card that has left the bus, nothing remains but its lines in the boot file.
    ids = (ids if len(ids) == count else set()) | ({line["phy_id"] for line in boot_lines or ()} - listed_ids)
    count = max(count, len(ids))
    placed = count > 0 and len(missing) >= count
    return {
        "count": count,
        "phy_ids": sorted(ids) if len(ids) == count else [],
        "pci_addresses": [entry[0] for entry in missing] if placed else [],
        "families": sorted({entry[1] for entry in missing if entry[1]}) if placed else [],
    }


def describe_lost(lost: LostChips, listed: int) -> str:
    which = [f"chip {phy_id}" for phy_id in lost["phy_ids"]] + [f"at {each}" for each in lost["pci_addresses"]]
    return f"the driver lists {listed} of {listed + lost['count']} chips; lost: {', '.join(which) or 'some'}"


def facts_without_hardware(root: str) -> Facts:
    """A host with no chip on its bus never had one, unless its boot file says otherwise."""
    boot_file = read_boot_file(root).as_facts(root)
    lost = lost_chips(root, [], [], 0, boot_file["lines"])
    if not lost["count"]:
        return empty_facts("no_hardware", [])
    facts = empty_facts("error", [describe_lost(lost, 0)])
    facts["boot_file"], facts["lost_chips"] = boot_file, lost
    return facts
