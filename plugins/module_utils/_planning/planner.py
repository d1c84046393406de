"""The plan for a whole node: a pure function of its facts and a layout."""

from __future__ import annotations

from typing import Iterator, Sequence

from .._errors import AscendError
from .chip_plan import plan_split, plan_vnpus
from .layout import Rule, at_rule
from .model import ChipPlan, Node, Plan
from .selection import select_rules
from .values import invalid


def plan_layout(node: Node, rules: list[Rule]) -> Plan:
    taken = select_rules(node, rules)
    plans = []
    for chip in node.chips:
        rule = taken.get(chip.phy_id)
        if rule is None or rule.ignore:
            plans.append(ChipPlan.left_alone(chip))
            continue
        try:
            if rule.split:
                plans.append(plan_split(chip, rule.split, node.boot_lines))
            else:
                plans.append(plan_vnpus(chip, rule.vnpus or (), node.boot_lines))
        except AscendError as error:
            raise at_rule(rule.position, error) from None
    for phy_id, problem in half_split_cards(plans):
        raise at_rule(taken[phy_id].position, invalid(problem))
    return Plan(tuple(plans), (*_unused_cores(plans), *doubtful_templates(plans)))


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


def doubtful_templates(plans: Sequence[ChipPlan]) -> list[str]:
    names = {
        vnpu.template
        for each in plans
        for vnpu in each.created
        if each.chip.board and vnpu.template not in each.chip.board.templates
    }
    return [f"Only some drivers know {name}; if this one does not, the change is undone" for name in sorted(names)]
