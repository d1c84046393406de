"""Forgetting a chip that is gone for good. It needs no driver, since the chip may have been the node's last."""

from __future__ import annotations

from typing import Any

from .._arguments import Request
from .._errors import AscendError, Reason
from .._files import write_problem
from .._node.boot_file import read_boot_file
from .._node.survey import Survey
from .._node.switch_files import SHARE_FILE, Key, as_options
from .._planning.boot_review import BOOT_PATH
from .._planning.drift import Drift
from .._planning.values import invalid
from .boot_writer import drop_chip
from .lock import locked_survey
from .switch_writer import save_switches


def _shares(survey: Survey | None, saved: frozenset[Key], phy_id: int, warnings: list[str]) -> set[Key]:
    """The chip's lines in the sharing file, which names cards and not physical ids."""
    cards = {each: chip.address.key[0] for each, chip in survey.chips.items()} if survey else {}
    absent = {key for key in saved if key and key[0] not in cards.values()}
    if cards and all(each == card for each, card in cards.items()):
        return {key for key in absent if key[0] == phy_id}
    others = set(survey.facts()["lost_chips"]["phy_ids"] if survey else ()) - {phy_id}
    if absent and (others or len({key[0] for key in absent}) > 1):
        names = ",".join(map(as_options, sorted(absent)))
        warnings.append(f"/etc/device_share.cfg has lines for{names}. Any may be chip {phy_id}'s: remove it by hand")
        return set()
    return absent


def retire(request: Request, result: dict[str, Any], phy_id: int) -> None:
    with locked_survey(request) as survey:
        if survey and phy_id in survey.chips:
            raise invalid(f"The driver still lists chip {phy_id}, and only a chip that is gone can be retired")
        boot_file = read_boot_file(request.root).as_facts(request.root)
        lines = [line for line in boot_file["lines"] or () if line["phy_id"] == phy_id]
        saved = SHARE_FILE.read(request.root)
        shares = _shares(survey, saved.turned_on, phy_id, result["warnings"]) if saved.recover else set()
        problem = boot_file["problem"] or (boot_file["write_problem"] if lines else None)
        problem = problem or (write_problem(SHARE_FILE.path(request.root)) if shares else None)
        if problem:
            raise AscendError(Reason.BOOT_FILE, problem)
        if not lines and not shares:
            return
        texts = (f"a stale line brings back vNPU {line['id']} ({line['template']})" for line in lines)
        result["drift"] = [str(Drift(BOOT_PATH, text)) for text in texts]
        result["drift"] += [
            str(Drift(SHARE_FILE.path("/"), f"a stale line shares{as_options(key)}")) for key in sorted(shares)
        ]
        if request.diff_mode:
            result["diff"] = {"before": "".join(f"{each}\n" for each in result["drift"]), "after": ""}
        if shares and not request.check_mode:
            save_switches(request.root, SHARE_FILE, saved.turned_on - shares)
            result["changed"] = True
        if lines and not request.check_mode:
            drop_chip(request.root, phy_id)
        result["changed"] = True
