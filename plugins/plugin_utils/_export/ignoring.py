"""Which chips a layout of ours ignores, and whether that was the user's choice or ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...module_utils._planning.absent import absent_chips
from ...module_utils._planning.layout import Rule
from ...module_utils._planning.model import Node
from ...module_utils._planning.selection import fits, select_rules
from .._fleet.intent import Intent, parsed
from .host_vars import LOST, Pinned, lost_ids, why_ignored

NOT_IN_LAYOUT = "ignored or unmatched by the layout"


def ignored_by_user(intent: Intent, node: Node) -> set[int]:
    """The chips, present or missing, that the host's layout ignores, less those that an earlier file of ours did."""
    rules = parsed(intent.rules or [])
    ignoring = {rule.position for rule in rules if rule.ignore}
    if not ignoring:
        return set()
    taken = select_rules(node, [rule._replace(ignore=True) for rule in rules])  # of which none is ever refused
    ids = {phy_id for phy_id, rule in taken.items() if rule.position in ignoring}
    ids |= _named_and_absent(node, [rule for rule in rules if rule.ignore])
    if not absent_chips(node, rules).lost:
        ids |= lost_ids(node)
    return ids - set(intent.report_missing)


def _named_and_absent(node: Node, rules: Sequence[Rule]) -> set[int]:
    driver = node.facts["driver_version"]
    applying = (rule for rule in rules if any(fits(rule, chip.family, chip.model, driver) for chip in node.chips))
    return {phy_id for rule in applying for phy_id in rule.chips or ()} - {chip.phy_id for chip in node.chips}


def ignoring(intent: Intent, node: Node, causes: Mapping[int, str]) -> Pinned:
    """A layout that ignores the chips in `causes`, and those that the node is known to lack."""
    rules = parsed(intent.rules or [])
    ignored = {LOST: sorted(lost_ids(node) | _named_and_absent(node, rules))}
    for phy_id, why in causes.items():
        ignored.setdefault(why, []).append(phy_id)
    addresses = {each for rule in rules if rule.ignore for each in rule.pci or ()}
    ours = {phy_id for ids in ignored.values() for phy_id in ids} - ignored_by_user(intent, node)
    return Pinned(ignored, {}, addresses - {chip.pci_address for chip in node.chips}, ours)


def as_it_is(intent: Intent, node: Node) -> Pinned:
    """Pins every chip that can be pinned, and that the user does not ignore."""
    theirs = ignored_by_user(intent, node)
    causes = {chip.phy_id: NOT_IN_LAYOUT if chip.phy_id in theirs else why_ignored(chip) for chip in node.chips}
    vnpus = {
        chip.phy_id: [chip.boot_line(vnpu) for vnpu in chip.vnpus or ()]
        for chip in node.chips
        if not causes[chip.phy_id]
    }
    return ignoring(intent, node, {phy_id: why for phy_id, why in causes.items() if why})._replace(vnpus=vnpus)


def is_short(intent: Intent, node: Node, layout: Pinned) -> bool:
    """Whether the host has fewer chips than it should, even with the missing ones that the layout ignores."""
    lacking = (intent.policy.expect_chips or 0) - len(node.chips)
    return lacking > 0 and lacking > absent_chips(node, parsed(layout.rules())).ignored
