"""The plan for a whole node: a pure function of its facts and a layout."""

from __future__ import annotations

from typing import Iterator, Sequence

from .._errors import AscendError
from .absent import absent_chips, lost_chip_warnings
from .chip_plan import plan_split, plan_vnpus
from .layout import Rule, at_rule
from .model import Chip, ChipPlan, Node, Plan
from .selection import rule_error, select_rules
from .slips import check_slips
from .values import invalid


def _plan_chip(node: Node, chip: Chip, rule: Rule | None) -> ChipPlan:
    if rule is None or rule.ignore:
        return ChipPlan.left_alone(chip)
    try:
        if rule.split:
            return plan_split(chip, rule.split, node.boot_lines)
        return plan_vnpus(chip, rule.vnpus or (), node.boot_lines)
    except AscendError as error:
        raise rule_error(rule, error) from None


def plan_layout(node: Node, rules: list[Rule]) -> Plan:
    taken, absent = select_rules(node, rules), absent_chips(node, rules)
    if absent.refusal:
        raise absent.refusal
    if rules and node.chips and not taken and not absent.ignored:
        kinds = ", ".join(sorted({f"family {chip.family}, model {chip.model}" for chip in node.chips}))
        raise invalid(
            f"No rule matches any chip of this node ({kinds}, driver {node.facts['driver_version']}). "
            "To leave such nodes alone, end the layout with `{ignore: true}`"
        )
    plans = tuple(_plan_chip(node, chip, taken.get(chip.phy_id)) for chip in node.chips)
    for phy_id, problem in half_split_cards(plans):
        raise at_rule(taken[phy_id].position, invalid(problem))
    warnings = (*check_slips(node, plans, taken, rules), *_unused_cores(plans), *lost_chip_warnings(node, absent))
    return Plan(plans, warnings, absent.ignored, absent.unconfirmed, absent.lost, absent.presumed)


def half_split_cards(plans: Sequence[ChipPlan]) -> Iterator[tuple[int, str]]:
    """Each changed chip that leaves its 300I Duo half split, with the words for it."""
    chips = [each for each in plans if each.chip.traits.twins and each.chip.vnpus is not None]
    for changed in (each for each in chips if each.changes):
        for twin in chips:
            if twin.chip.card_id == changed.chip.card_id and bool(twin.after) != bool(changed.after):
                problem = (
                    f"this leaves a 300I Duo half split: chips {changed.chip.phy_id} and {twin.chip.phy_id} share "
                    "a card, and the vendor requires both to be split or both to be whole"
                )
                yield changed.chip.phy_id, problem


def _unused_cores(plans: Sequence[ChipPlan]) -> Iterator[str]:
    chips: dict[str, list[str]] = {}
    for each in plans:
        if each.any_name and each.chip.board:
            total = each.chip.board.totals[0]
            unused = total - sum(vnpu.ai_cores for vnpu in each.after)
            if unused:
                text = f"split: {len(each.after)} leaves {unused} of {total} AI cores unused"
                chips.setdefault(text, []).append(str(each.chip.phy_id))
    return (f"{text} on chip {', '.join(ids)}" for text, ids in chips.items())
