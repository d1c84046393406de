"""What is wrong with a host's hardware or driver, in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .entries import chip_is_sick

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, Facts


def symptoms(chip: ChipFacts) -> list[str]:
    health = [] if chip.get("health") in ("ok", None) else [f"health {chip['health']}"]
    codes = [f"{code['code']} {code['text'] or ''}".strip() for code in chip.get("health_codes") or ()]
    return health + codes + chip["errors"][:1]


def _named(phy_ids: Sequence[int]) -> str:
    return f"chip{'s' * (len(phy_ids) > 1)} {', '.join(map(str, phy_ids))}"


def sickness(facts: Facts) -> list[str]:
    """A line for the node, if it is sick as a whole, and one for each set of chips with equal symptoms."""
    lines = []
    lost = facts["lost_chips"]
    if facts["state"] in ("no_driver", "error") or lost["count"]:
        lines.append((f"{_named(lost['phy_ids'])}: " if lost["phy_ids"] else "") + "; ".join(facts["errors"]))
    alike = defaultdict(list)
    for chip in filter(chip_is_sick, facts["chips"]):
        alike[", ".join(symptoms(chip)) or "cannot be read"].append(chip["phy_id"])
    return lines + [f"{_named(phy_ids)}: {text}" for text, phy_ids in alike.items()]
