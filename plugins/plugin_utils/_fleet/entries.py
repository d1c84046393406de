"""A host's entry in fleet.json. store.py gives every required key a value, whichever release wrote the file."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, ChipResult, Facts, LostChips


class Finding(TypedDict):
    kind: str  # sick, drifted, unfinished, unreachable, failed, or a reason
    text: str


class _Judged(TypedDict, total=False):
    lost_chips: LostChips  # those of `facts` that the layout does not excuse; without this key, all of them


class Entry(_Judged):
    gathered_at: str | None  # when `facts` were read, as 2027-01-04T15:30:00Z
    layout: str  # its name, "(inline)", or "-" for none
    status: str  # "ok", "no layout", or the kind of the first finding
    findings: list[Finding]
    last_findings: list[Finding]  # of a host that could not be read: those that go with `facts`
    drifted_chips: list[int]
    plan: list[ChipResult]  # for each of those chips; empty in an entry of release 0.1.0
    in_inventory: bool
    facts: Facts | None


def chip_is_sick(chip: ChipFacts) -> bool:
    unanswered = chip.get("health") is None and bool(chip["errors"])
    return chip["partitionable"] is None or unanswered or chip.get("health") not in ("ok", None)
