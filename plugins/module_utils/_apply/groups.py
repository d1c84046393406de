"""Bringing one capability group to a wanted state."""

from __future__ import annotations

from typing import Any

from .._arguments import Request
from .._dcmi.groups import AI_CORES, GROUP_BOARDS, REMAINDER, Group, create_group, delete_group, read_groups
from .._errors import AscendError, Reason
from .._node.chip import ChipReading
from .._node.survey import Survey
from .._planning.model import Node
from .._planning.refusals import with_cause
from .._planning.selection import find_chip, unavailable
from .._planning.values import integer, invalid
from .guards import require_idle
from .lock import locked_survey
from .switches import Switch, describe, set_all


def parse_group(ai_cores: Any, default: bool) -> Group:
    if str(ai_cores).strip().lower() == "remainder":
        return Group(REMAINDER, default)
    return Group(integer(ai_cores, "ai_cores, unless it is `remainder`,", 0, AI_CORES), default)


def _matches(found: Group | None, wanted: Group | None, others: list[Group]) -> bool:
    if found is None or wanted is None or wanted.ai_cores != REMAINDER or found == wanted:
        return found == wanted
    # A driver may read a remainder back as its number, and then every remainder group has that number.
    fixed = [group.ai_cores for group in others]
    if REMAINDER in fixed:
        return False
    sharing = range(fixed.count(found.ai_cores) + 1)
    rest = [AI_CORES - sum(fixed) + count * found.ai_cores for count in sharing]
    return found.default == wanted.default and found.ai_cores in rest


def _check_fit(phy_id: int, before: Group | None, wanted: Group, others: dict[int, Group]) -> None:
    for group_id, group in others.items():
        if wanted.default and group.default:
            raise invalid(f"Group {group_id} is already the default of chip {phy_id}; give it `default: false` first")
    taken = sum(group.ai_cores for group in others.values() if group.ai_cores != REMAINDER)
    held = before.ai_cores if before and before.ai_cores != REMAINDER else 0
    if held < wanted.ai_cores != REMAINDER and taken + wanted.ai_cores > AI_CORES:
        raise AscendError(
            Reason.DOES_NOT_FIT,
            f"Chip {phy_id} has {AI_CORES} AI cores and its other groups take {taken}, so {wanted.ai_cores} more do "
            "not fit. Shrink or remove one first; a `remainder` group may count with the cores that it has now",
        )


def _find_chip(survey: Survey, phy_id: int) -> ChipReading:
    node = Node.from_facts(survey.facts())
    chip = find_chip(node, phy_id)
    if chip.partitionable is None:
        raise with_cause(node, unavailable(chip))
    if not chip.traits.capability_groups or chip.board_id not in GROUP_BOARDS:
        raise AscendError(Reason.UNSUPPORTED, f"{chip} has no capability groups; only single-chip 310P cards have them")
    return survey.chips[phy_id]


def apply_group(request: Request, result: dict[str, Any], phy_id: int, group_id: int, wanted: Group | None) -> None:
    with locked_survey(request) as survey:
        if survey is None:
            raise invalid(f"This node has no chip {phy_id}, nor any Ascend hardware")
        driver, chip = survey.driver, _find_chip(survey, phy_id)

        others: dict[int, Group] = {}

        def read() -> Group | None:
            result["groups"] = None
            groups = read_groups(driver, chip.address)
            result["groups"] = [groups[each].as_facts(each) for each in sorted(groups)]
            found = groups.pop(group_id, None)
            others.clear()
            others.update(groups)
            return found

        def write(group: Group | None) -> None:
            exists = read()
            result["groups"] = None
            if exists:
                delete_group(driver, chip.address, group_id)
            if group:
                create_group(driver, chip.address, group_id, group)

        name = f"capability group {group_id} of chip {phy_id}"
        switch = Switch(name, read(), wanted, read, write, lambda found, to: _matches(found, to, list(others.values())))
        if not switch.due:
            return
        if not (driver.has("create_capability_group") and driver.has("delete_capability_group")):
            raise AscendError(Reason.UNSUPPORTED, "This driver cannot change capability groups. Upgrade it")
        if wanted:
            _check_fit(phy_id, switch.before, wanted, others)
        if Reason.IN_USE not in request.policy.override:
            require_idle(survey, [chip], lambda: chip.holders)
        if wanted and chip.vnpus:
            result["warnings"].append(f"Chip {phy_id} has vNPUs, and the vendor advises against groups beside them")
        if request.diff_mode:
            result["diff"] = describe([switch])
        if not request.check_mode:
            set_all([switch], result)
        result["changed"] = True
