"""What each host has, and in which state. The page, the sheets and the metrics all count from these records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils._errors import Reason, Word
from .._fleet.entries import Entry, Finding, chip_is_sick
from .._fleet.outcomes import Outcome
from .._fleet.sickness import sickness
from .._fleet.store import READ_TIME

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, Facts, Holder, LostChips, VnpuFacts

OLD_AFTER = timedelta(days=1)  # extras/prometheus/alerts.yml has the same limit
UNREAD = (Outcome.UNREACHABLE.value, Outcome.FAILED.value)
UNKNOWN = "unknown"
LOST = "lost"


class State(Word):
    USABLE = "usable"
    HELD = "held"
    UNAVAILABLE = "unavailable"  # on a sick chip, or of a host that was not read or whose entry is old


class Device(NamedTuple):
    """What a workload can be given: a vNPU or, if `vnpu` is None, a whole chip."""

    vnpu: VnpuFacts | None
    holders: list[Holder]
    in_use: bool
    state: State

    @property
    def template(self) -> str | None:
        return self.vnpu["template"] if self.vnpu else None


class Chip(NamedTuple):
    phy_id: int | None
    model: str
    pci_address: str | None
    health: str  # as the driver says, or unknown, unreadable or lost
    sick: bool
    drifted: bool
    devices: list[Device]  # none if the chip is lost, or its vNPUs could not be read
    facts: ChipFacts | None  # None if it is lost

    @property
    def vnpus(self) -> list[Device]:
        return [device for device in self.devices if device.vnpu]

    @property
    def whole(self) -> bool:
        return bool(self.devices) and self.devices[0].vnpu is None


class Supply(NamedTuple):
    model: str
    template: str | None  # None for a whole chip
    state: State


class Host(NamedTuple):
    name: str
    entry: Entry
    read_at: datetime | None
    unread: bool  # the last attempt failed, so the facts are from an earlier one
    old: bool
    last_findings: list[Finding]
    chips: list[Chip]
    supply: Counter[Supply]


def sick_findings(facts: Facts) -> list[Finding]:
    return [{"kind": Outcome.SICK.value, "text": text} for text in sickness(facts)]


def _devices(chip: ChipFacts, available: bool) -> list[Device]:
    def device(vnpu: VnpuFacts | None) -> Device:
        # A holder that is tied to no vNPU may be using any of them, and blocks a change to each.
        holders = [each for each in chip["holders"] if not vnpu or each["vnpu_id"] in (None, vnpu["id"])]
        in_use = bool(holders or (vnpu and vnpu["in_use"]))
        state = State.UNAVAILABLE if not available else State.HELD if in_use else State.USABLE
        return Device(vnpu, holders, in_use, state)

    if chip["vnpus"] is None and chip["partitionable"] is not False:
        return []
    return [device(vnpu) for vnpu in chip["vnpus"] or ()] or [device(None)]


def _chip(chip: ChipFacts, sick: bool, drifted: bool, current: bool) -> Chip:
    health = chip.get("health")
    if sick and health in ("ok", None):
        health = "unreadable"
    model, devices = chip["model"] or UNKNOWN, _devices(chip, current and not chip_is_sick(chip))
    return Chip(chip["phy_id"], model, chip["pci_address"], health or UNKNOWN, sick, drifted, devices, chip)


def _lost_chips(lost: LostChips) -> list[Chip]:
    # With several, nothing tells which address goes with which id.
    address = lost["pci_addresses"][0] if len(set(lost["pci_addresses"])) == 1 else None
    phy_ids: list[int | None] = [*lost["phy_ids"], *[None] * (lost["count"] - len(lost["phy_ids"]))]
    return [Chip(phy_id, UNKNOWN, address, LOST, True, False, [], None) for phy_id in phy_ids]


def _chips(entry: Entry, facts: Facts, findings: list[Finding], current: bool) -> list[Chip]:
    """The findings decide: a layout may excuse a missing card, and a chip that we may not read is not sick."""
    kinds = {finding["kind"] for finding in findings}
    chips = [
        _chip(chip, Outcome.SICK in kinds and chip_is_sick(chip), chip["phy_id"] in entry["drifted_chips"], current)
        for chip in facts["chips"]
    ]
    if kinds & {Outcome.SICK, Reason.CHIP_UNAVAILABLE}:
        chips += _lost_chips(facts["lost_chips"])
    return sorted(chips, key=lambda chip: (chip.phy_id is None, chip.phy_id))


def _host(name: str, entry: Entry, now: datetime) -> Host:
    facts, gathered_at, last_findings = entry["facts"], entry["gathered_at"], entry["last_findings"]
    if facts and "lost_chips" in entry:
        facts = {**facts, "lost_chips": entry["lost_chips"]}
        entry = {**entry, "facts": facts}
    read_at = datetime.strptime(gathered_at, READ_TIME) if gathered_at else None
    unread, old = entry["status"] in UNREAD, read_at is not None and now - read_at > OLD_AFTER
    if facts and unread and not last_findings and any(map(chip_is_sick, facts["chips"])):  # release 0.1.0 kept none
        last_findings = sick_findings(facts)
    chips = _chips(entry, facts, entry["findings"] + last_findings, not (unread or old)) if facts else []
    supply = Counter(Supply(chip.model, device.template, device.state) for chip in chips for device in chip.devices)
    return Host(name, entry, read_at, unread, old, last_findings, chips, supply)


def natural(name: str) -> tuple[str, str]:
    """Sorts npu2 before npu10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(9), name), name


def tally(entries: Mapping[str, Entry], now: datetime) -> list[Host]:
    """In the order of their names."""
    return [_host(name, entries[name], now) for name in sorted(entries, key=natural)]
