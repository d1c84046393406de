"""The driver's files in a capture. They are written anew from facts, so that no comment of the node's comes along."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...module_utils._node.switch_files import POLICY_FILE, SHARE_FILE, Key
from ...module_utils._planning.boot_text import BootText, command
from ...module_utils._planning.model import BootLine

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, Facts


def _boot_file(facts: Facts) -> list[str]:
    places = {chip["phy_id"]: (chip["card_id"] or 0, chip["device_id"] or 0) for chip in facts["chips"]}
    lines = [BootLine(**line) for line in facts["boot_file"]["lines"] or ()]
    commands = {line: command(line, *places.get(line.phy_id, (-1, 0))) for line in lines}
    doubled = {commands[line] for line in lines if line.id in facts["boot_file"]["doubled_ids"]}
    rows = BootText(facts["vnpu_recover"] is not False, commands).render().splitlines()
    return [row for row in rows for _copy in range(2 if row in doubled else 1)]


def _key(chip: ChipFacts) -> Key:
    card, device = chip["card_id"], chip["device_id"]
    return (chip["logic_id"],) if card is None or device is None else (card, device)


def driver_files(facts: Facts) -> dict[str, list[str]]:
    """By the machine's key. A switch that is on counts as saved if its recovery is on."""
    files = {} if facts["boot_file"]["lines"] is None else {"boot_file": _boot_file(facts)}
    if facts.get("device_share_recover"):
        shared = (chip for chip in facts["chips"] if chip.get("device_share") or chip.get("device_share_at_boot"))
        files["device_share_file"] = SHARE_FILE.fresh(True, map(_key, shared)).splitlines()
    if facts.get("multi_die_policy_recover"):
        on = POLICY_FILE.words[True] in (facts.get("multi_die_policy"), facts.get("multi_die_policy_at_boot"))
        files["multi_die_policy_file"] = POLICY_FILE.fresh(True, [()] if on else []).splitlines()
    return files
