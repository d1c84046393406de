"""Forgetting a chip that is gone for good. It needs no driver, since the chip may have been the node's last."""

from __future__ import annotations

from typing import Any

from .._arguments import Request
from .._errors import AscendError, Reason
from .._node.boot_file import read_boot_file
from .._planning.boot_review import BOOT_PATH
from .._planning.drift import Drift
from .._planning.values import invalid
from .boot_writer import drop_chip
from .lock import locked_survey


def retire(request: Request, result: dict[str, Any], phy_id: int) -> None:
    with locked_survey(request) as survey:
        if survey and phy_id in survey.chips:
            raise invalid(f"The driver still lists chip {phy_id}, and only a chip that is gone can be retired")
        boot_file = read_boot_file(request.root).as_facts(request.root)
        lines = [line for line in boot_file["lines"] or () if line["phy_id"] == phy_id]
        problem = boot_file["problem"] or (lines and boot_file["write_problem"])
        if problem:
            raise AscendError(Reason.BOOT_FILE, problem)
        if not lines:
            return
        texts = (f"a stale line brings back vNPU {line['id']} ({line['template']})" for line in lines)
        result["drift"] = [str(Drift(BOOT_PATH, text)) for text in texts]
        if request.diff_mode:
            result["diff"] = {"before": "".join(f"{each}\n" for each in result["drift"]), "after": ""}
        if not request.check_mode:
            drop_chip(request.root, phy_id)
        result["changed"] = True
