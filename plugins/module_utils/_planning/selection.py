"""Which rule each chip takes."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any

from .._errors import AscendError, Reason
from .layout import Rule, at_rule
from .model import Chip, Node
from .values import bare_name, invalid


def _matches(patterns: list[str] | None, name: str | None) -> bool:
    # What could not be read may be anything: the chip then takes the rule and is refused as unreadable.
    return patterns is None or name is None or any(fnmatchcase(name, pattern) for pattern in patterns)


def _fits(rule: Rule, family: str | None, model: str | None, driver: str | None) -> bool:
    return (
        (rule.families is None or family is None or family in rule.families)
        and _matches(rule.models, model and bare_name(model))
        and _matches(rule.drivers, driver and driver.lower())
    )


def _names(rule: Rule, chip: Chip) -> bool:
    unread = chip.pci_address is None and bool(chip.errors)
    return (rule.chips is None or chip.phy_id in rule.chips) and (
        rule.pci is None or unread or chip.pci_address in rule.pci
    )


def _guessed(rule: Rule, chip: Chip, driver: str | None) -> bool:
    pairs = (
        (rule.pci, chip.pci_address),
        (rule.families, chip.family),
        (rule.models, chip.model),
        (rule.drivers, driver),
    )
    return any(selector is not None and value is None for selector, value in pairs)


def unavailable(chip: Chip) -> AscendError:
    return AscendError(
        Reason.CHIP_UNAVAILABLE,
        f"{chip} cannot be read: {'; '.join(chip.errors) or 'the driver does not describe it'}. "
        f"Repair it, or put `{{chips: {chip.phy_id}, ignore: true}}` first in the layout",
        phy_id=chip.phy_id,
    )


def lost_chips_error(node: Node) -> AscendError:
    return AscendError(
        Reason.CHIP_UNAVAILABLE,
        f"the driver has lost a chip that this may apply to: {'; '.join(node.facts['errors'])}. Repair it, "
        "or name it by `chips` or `pci` in a first rule with `ignore: true`",
    )


class _LostChips:
    """The chips that the driver does not list. Often only their number is known."""

    def __init__(self, node: Node) -> None:
        lost = node.facts["lost_chips"]
        self.count: int = lost["count"]
        self.ids: list[int] = lost["phy_ids"]
        self.addresses: list[str] = lost["pci_addresses"]
        # A lost chip is taken to be like its neighbours of the same family.
        kinds = {(chip.family, chip.model) for chip in node.chips}
        self.kinds = [kind for kind in kinds if not lost["families"] or kind[0] in lost["families"]]
        self.kinds += [(family, None) for family in lost["families"] if family not in dict(kinds)]

    def fit(self, rule: Rule, driver: str | None) -> bool:
        return self.count > 0 and any(_fits(rule, *kind, driver) for kind in self.kinds or [(None, None)])

    def taken_by(self, rule: Rule, absent: set[Any]) -> int:
        """How many of them a rule takes, given the ids and addresses it names that no listed chip has."""
        if rule.chips is not None:
            return len([name for name in absent if isinstance(name, int) and (not self.ids or name in self.ids)])
        if rule.pci is not None:
            return sum(map(self.addresses.count, absent)) if self.addresses else len(absent)
        return self.count


def select_rules(node: Node, rules: list[Rule]) -> dict[int, Rule]:
    """Physical id to rule, for the chips that take one."""
    driver = node.facts["driver_version"]
    present = {name for chip in node.chips for name in (chip.phy_id, chip.pci_address)}
    lost = _LostChips(node)
    taken: dict[int, Rule] = {}
    excused: set[Any] = set()
    for rule in rules:
        fitting = [chip for chip in node.chips if _fits(rule, chip.family, chip.model, driver)]
        named = {*(rule.chips or ()), *(rule.pci or ())}
        absent = named - present - excused
        try:
            for chip in (chip for chip in fitting if _names(rule, chip)):
                earlier = taken.setdefault(chip.phy_id, rule)
                if earlier is rule and not rule.ignore and _guessed(rule, chip, driver):
                    raise unavailable(chip)
                if earlier is not rule and named and not earlier.ignore and not _guessed(rule, chip, driver):
                    raise invalid(
                        f"it names {chip}, which rule {earlier.position} has taken. A chip takes the first rule "
                        "that matches it, so put the narrower rule first"
                    )
            lost_taken = lost.taken_by(rule, absent) if lost.fit(rule, driver) else 0
            if rule.ignore:
                lost.count -= lost_taken
                excused |= absent if fitting or lost_taken else set()
            elif lost_taken:
                raise lost_chips_error(node)
            elif absent and fitting:
                have = ", ".join(f"{chip.phy_id} at {chip.pci_address}" for chip in node.chips)
                lacking = ", ".join(sorted(map(str, absent), key=lambda name: (len(name), name))[:16])
                raise invalid(f"this node has no chip {lacking}; its chips are {have}")
        except AscendError as error:
            raise at_rule(rule.position, error) from None
    if rules and node.chips and not taken and not excused:
        kinds = ", ".join(sorted({f"family {chip.family}, model {chip.model}" for chip in node.chips}))
        raise invalid(
            f"No rule matches any chip of this node ({kinds}, driver {driver}). "
            "To leave such nodes alone, end the layout with `{ignore: true}`"
        )
    return taken


def find_chip(node: Node, phy_id: int) -> Chip:
    """The chip that a module's `chip` option names."""
    for chip in node.chips:
        if chip.phy_id == phy_id:
            return chip
    lost = node.facts["lost_chips"]
    if lost["count"] and phy_id in (lost["phy_ids"] or [phy_id]):
        raise AscendError(
            Reason.CHIP_UNAVAILABLE, f"The driver does not list chip {phy_id}: {'; '.join(node.facts['errors'])}"
        )
    have = ", ".join(str(chip.phy_id) for chip in node.chips) or "none"
    raise invalid(f"This node has no chip {phy_id}; its chips are {have}")
