"""The driver's switches: recovery of vNPUs at boot, and sharing of whole chips."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._arguments import Request
from .._errors import AscendError, Reason
from .._files import write_problem
from .._node.boot_file import boot_path, read_boot_file
from .._node.chip import ChipReading
from .._node.survey import Survey
from .._planning.model import Node
from .._planning.selection import find_chip, lost_chips_error
from .._planning.values import chip_ids
from .boot_writer import rescue_backup
from .guards import require_idle
from .lock import locked_survey
from .switches import Switch, describe, set_all


def _recover_switch(request: Request, survey: Survey, wanted: bool) -> Switch:
    text = survey.boot_file.text
    if not survey.expects_recovery:
        raise AscendError(Reason.UNSUPPORTED, "This driver has no recovery of vNPUs at boot for these chips")
    for error in survey.mode_errors:
        if error.reason is Reason.PERMISSION:
            raise error
    if text is None:
        raise AscendError(Reason.BOOT_FILE, str(survey.boot_file.problem))
    if text.recover and not wanted and text.commands:
        ids = ", ".join(str(vnpu_id) for vnpu_id in sorted({line.id for line in text.commands}))
        raise AscendError(
            Reason.BOOT_FILE,
            f"Turning recovery off erases the boot lines of vNPU {ids}. First make the chips whole, with `split: 1`",
        )
    problem = write_problem(boot_path(request.root))
    if text.recover != wanted and problem:
        raise AscendError(Reason.BOOT_FILE, problem)
    if wanted and not text.recover and survey.agents.managers and Reason.OTHER_MANAGER not in request.policy.override:
        raise AscendError(Reason.OTHER_MANAGER, f"{survey.agents.managers[0]['name']} runs here and needs recovery off")

    def read() -> bool | None:
        now = read_boot_file(request.root).text
        return now.recover if now else None

    def write(value: bool) -> None:
        rescue_backup(request.root)
        survey.driver.call("set_vnpu_config_recover_mode", (), int(value))

    return Switch("vnpu_recover", text.recover, wanted, read, write)


def _share_switch(survey: Survey, chip: ChipReading, wanted: bool) -> Switch:
    def read() -> bool:
        return bool(survey.driver.number("get_device_share_enable", chip.address.key))

    name = f"device_share of chip {chip.address.phy_id}"
    try:
        before = read()
    except AscendError as error:
        raise AscendError(error.reason, f"Reading {name}: {error}") from None
    return Switch(name, before, wanted, read, partial(survey.driver.call, "set_device_share_enable", chip.address.key))


def apply_settings(
    request: Request, result: dict[str, Any], recover: bool | None, share: bool | None, chips: Any
) -> None:
    ids = None if chips is None else chip_ids(chips)
    with locked_survey(request) as survey:
        result.update(vnpu_recover=None, chips=[])
        if survey is None:
            return
        node = Node.from_facts(survey.facts())
        result["vnpu_recover"] = node.facts["vnpu_recover"]
        shares = {}
        if share is not None:
            if ids is None and node.facts["lost_chips"]["count"]:
                raise lost_chips_error(node)
            named = [
                survey.chips[find_chip(node, each).phy_id] for each in sorted(survey.chips if ids is None else ids)
            ]
            shares = {chip: _share_switch(survey, chip, share) for chip in named}
        # Recovery goes last: nothing that could fail and call for undoing it comes after.
        switches = [*shares.values(), *([] if recover is None else [_recover_switch(request, survey, recover)])]
        due = [switch for switch in switches if switch.before != switch.wanted]
        changing = [chip for chip, switch in shares.items() if switch in due]
        if Reason.IN_USE not in request.policy.override:
            require_idle(survey, changing, lambda: [holder for chip in changing for holder in chip.holders])
        if not request.check_mode:
            set_all(due, result)
            result["vnpu_recover"] = result["vnpu_recover"] if recover is None else recover
        result["changed"] = bool(due)
        result["chips"] = [
            {"phy_id": chip.address.phy_id, "device_share": switch.before if request.check_mode else switch.wanted}
            for chip, switch in shares.items()
        ]
        if due and request.diff_mode:
            result["diff"] = describe(due)
        if recover and any(not vnpu["saved"] for chip in node.facts["chips"] for vnpu in chip["vnpus"] or ()):
            result["warnings"].append("Turning recovery on saves no existing vNPU; applying a layout does")
