"""Which rule each chip takes."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .._errors import AscendError, Reason
from .layout import Rule, at_rule
from .model import Chip, Node
from .values import bare_name, invalid


def _matches(patterns: list[str] | None, name: str | None) -> bool:
    # What could not be read may be anything: the chip then takes the rule and is refused as unreadable.
    return patterns is None or name is None or any(fnmatchcase(name, pattern) for pattern in patterns)


def fits(rule: Rule, family: str | None, model: str | None, driver: str | None) -> bool:
    return (
        (rule.families is None or family is None or family in rule.families)
        and _matches(rule.models, model and bare_name(model))
        and _matches(rule.drivers, driver and driver.lower())
    )


def names(rule: Rule, chip: Chip) -> bool:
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
        f"{chip} cannot be read: {'; '.join(chip.errors) or 'the driver does not describe it'}",
        phy_id=chip.phy_id,
    )


def lost_chips_error(node: Node) -> AscendError:
    return AscendError(
        Reason.CHIP_UNAVAILABLE, f"the driver has lost a chip that this may apply to: {'; '.join(node.facts['errors'])}"
    )


def rule_error(rule: Rule, error: AscendError) -> AscendError:
    """The error with its rule and, if a chip itself is the trouble, how a layout gets around that chip."""
    if "phy_id" in error.details:
        way = f"To go on without it, put `{{chips: {error.details['phy_id']}, ignore: true}}` first in the layout"
        whole = ", or give it `split: 1`" if error.reason is Reason.UNSUPPORTED else ""
        error = AscendError(error.reason, f"{error}. {way}{whole}", **error.details)
    return at_rule(rule.position, error)


def select_rules(node: Node, rules: list[Rule]) -> dict[int, Rule]:
    """Physical id to rule, for the listed chips that take one."""
    driver = node.facts["driver_version"]
    taken: dict[int, Rule] = {}
    for rule in rules:
        for chip in node.chips:
            if not (fits(rule, chip.family, chip.model, driver) and names(rule, chip)):
                continue
            earlier = taken.setdefault(chip.phy_id, rule)
            if _guessed(rule, chip, driver):
                if earlier is rule and not rule.ignore:
                    raise rule_error(rule, unavailable(chip))
            elif earlier is not rule and (rule.chips or rule.pci) and not earlier.ignore:
                problem = (
                    f"it names {chip}, which rule {earlier.position} has taken. A chip takes the first rule "
                    "that matches it, so put the narrower rule first"
                )
                raise rule_error(rule, invalid(problem))
    return taken


def no_such_chip(node: Node, phy_id: int) -> AscendError:
    lost = node.facts["lost_chips"]
    if lost["count"] and phy_id in (lost["phy_ids"] or [phy_id]):
        return AscendError(
            Reason.CHIP_UNAVAILABLE, f"The driver does not list chip {phy_id}: {'; '.join(node.facts['errors'])}"
        )
    have = ", ".join(str(chip.phy_id) for chip in node.chips) or "none"
    return invalid(f"This node has no chip {phy_id}; its chips are {have}")


def find_chip(node: Node, phy_id: int) -> Chip:
    """The chip that a module's `chip` option names."""
    for chip in node.chips:
        if chip.phy_id == phy_id:
            return chip
    raise no_such_chip(node, phy_id)
