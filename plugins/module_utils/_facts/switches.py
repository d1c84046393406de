"""The facts about chip sharing and the die policy that say what a reboot will bring."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable

from .._errors import AscendError, Reason
from .._node.survey import Survey
from .._node.switch_files import POLICY_FILE, SHARE_FILE, is_replayed

if TYPE_CHECKING:
    from .._planning.shapes import Facts


def _read(facts: Facts, read: Callable[..., Any], *arguments: Any) -> Any:
    """A driver that lacks a switch, or keeps it from guests and users, is not at fault."""
    try:
        return read(*arguments)
    except AscendError as error:
        if error.reason not in (Reason.UNSUPPORTED, Reason.PERMISSION):
            facts["errors"].append(str(error))
        return None


def add_switches(survey: Survey, facts: Facts) -> None:
    root, driver = survey.root, survey.driver
    shares = _read(facts, SHARE_FILE.read_if_kept, driver, root)
    facts["device_share_recover"] = shares.recover if shares else None
    for chip in facts["chips"]:
        reading = survey.chips[chip["phy_id"]]
        key, dies = reading.address.key, reading.traits.dies
        known = shares and not survey.may_have_moved(reading)
        chip["device_share_at_boot"] = shares.saves(key) and is_replayed(root, key, dies) if known else None
    if any(chip.traits.dies for chip in survey.chips.values()):
        policy = _read(facts, driver.number, "get_multi_die_policy", ())
        facts["multi_die_policy"] = dict(enumerate(POLICY_FILE.words)).get(policy)
        saved = _read(facts, POLICY_FILE.read_if_kept, driver, root)
        if saved:
            facts["multi_die_policy_recover"] = saved.recover
            facts["multi_die_policy_at_boot"] = POLICY_FILE.words[saved.saves(()) and is_replayed(root, (), True)]
