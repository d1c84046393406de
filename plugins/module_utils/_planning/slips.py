"""Rules that are valid, and were probably meant for a chip that does not take them."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

from .families import FAMILIES
from .layout import Rule
from .model import Chip, ChipPlan, Node
from .selection import fits, names
from .values import bare_name, invalid


def _is_model(name: str) -> bool:
    """A wildcard may stand for anything."""
    patterns = (r".*[*?\[].*", *(bare_name(family.models) for family in FAMILIES.values()))
    return any(re.fullmatch(pattern, name) for pattern in patterns)


def _wrong_models(node: Node, chip: Chip, rule: Rule) -> Iterator[str]:
    present = {bare_name(each.model or "") for each in node.chips}
    for name in (name for name in rule.models or () if name not in present):
        if name == bare_name(chip.family or ""):
            yield f"{chip.family} is the family, not the model. Say which family you mean with `family`"
        elif not _is_model(name):
            yield f"no known chip is of the model {name.upper()}. Correct the name"


def _slips(node: Node, chip: Chip, taken: Rule, rules: Sequence[Rule]) -> Iterator[str]:
    driver = node.facts["driver_version"]
    takes_all = not (taken.chips or taken.pci or taken.families or taken.models or taken.drivers)
    for rule in rules:
        if rule.position < taken.position:
            if names(rule, chip) and fits(rule, chip.family, None, driver):
                for problem in _wrong_models(node, chip, rule):
                    yield f"Rule {rule.position} does not match a {chip.model}: {problem}"
        elif (
            takes_all and (rule.families or rule.models or rule.drivers) and fits(rule, chip.family, chip.model, driver)
        ):
            yield (
                f"Rule {rule.position} is never used, since rule {taken.position} matches every chip. "
                "Put the narrower rule first"
            )


def check_slips(node: Node, plans: Sequence[ChipPlan], taken: dict[int, Rule], rules: Sequence[Rule]) -> list[str]:
    """A warning for each. One that would cost a vNPU is refused."""
    warnings = []
    for plan in (plan for plan in plans if plan.managed):
        rule = taken[plan.chip.phy_id]
        for slip in _slips(node, plan.chip, rule, rules):
            if plan.destroyed:
                raise invalid(f"{slip}. As it stands, rule {rule.position} would destroy vNPUs on {plan.chip}")
            warnings.append(slip)
    return list(dict.fromkeys(warnings))
