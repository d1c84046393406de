"""A change that happens wholly, boot file included, or is put back."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Iterator

from .._arguments import Request
from .._dcmi.codes import DriverError
from .._errors import AscendError
from .._node.boot_file import read_boot_file
from .._node.survey import Survey
from .._planning.model import Plan
from .boot_writer import rescue_backup, save, tidy
from .change import Change, Stuck


def driver_has_recovery(survey: Survey) -> bool:
    """Not for check mode: the getter creates a missing boot file."""
    try:
        survey.driver.number("get_vnpu_config_recover_mode", ())
    except DriverError as error:
        if error.code is None and not error.unsupported:
            raise
        return survey.expects_recovery and not error.unsupported
    return True


@contextlib.contextmanager
def all_or_nothing(survey: Survey, change: Change, result: dict[str, Any]) -> Iterator[None]:
    """On an error inside, undo `change` and fail with the truth about what is left."""
    before = survey.boot_file
    try:
        yield
    except AscendError as error:
        stuck = error if isinstance(error, Stuck) else None
        try:
            problems = [] if stuck else change.undo()
        except Stuck as later:
            stuck = later
        if stuck:
            for chip in survey.chips.values():
                chip.vnpus = None
            problems = ["the call may yet take effect, so no more were made. Run again once the driver answers"]
            problems += [] if stuck is error else [f"undoing stopped at: {stuck}"]
        rescued = before.from_backup and not survey.boot_file.from_backup
        result["changed"] = bool(problems) or rescued
        outcome = "The node was put back as it was" if change.begun else "No vNPU was changed"
        if problems:
            outcome = f"The node was NOT put back: {'; '.join(problems)}"
        if change.begun or problems:
            result["rolled_back"] = not problems
        note = ". /etc/vnpu.cfg was restored from its backup" if rescued else ""
        raise AscendError(
            stuck.reason if stuck else error.reason, f"{error}. {outcome}{note}", **error.details
        ) from None


def transact(request: Request, result: dict[str, Any], survey: Survey, plan: Plan, persist: bool) -> bool:
    """Carry out a checked plan. Gives whether the driver restores vNPUs at boot."""
    before = survey.boot_file
    change = Change(survey, request.override, result["warnings"])
    with all_or_nothing(survey, change, result):
        # Even without persist: the driver would replace the backup with an empty file.
        rescue_backup(request.root)
        if persist:
            tidy(request.root)
        has_recovery = persist and driver_has_recovery(survey)
        plan = change.apply(plan)
        if has_recovery:
            save(survey, plan)
    survey.boot_file = read_boot_file(request.root)
    result.update(plan.as_result(), changed=plan.impact != "none" or survey.boot_file != before)
    for each in plan.chips:
        # A vNPU that was destroyed under a holder has left that holder behind.
        chip = survey.chips[each.chip.phy_id]
        chip.holders = [holder for holder in chip.holders if all(v.id != holder["vnpu_id"] for v in each.destroyed)]
    result["warnings"] += _device_node_problems(request.root, plan)
    return has_recovery


def _device_node_problems(root: str, plan: Plan) -> Iterator[str]:
    """Workloads that are not root need the new node to have the owner of the driver's others."""
    manager = f"{root}/dev/davinci_manager"
    for vnpu in (vnpu for each in plan.chips for vnpu in each.created if os.path.exists(manager)):
        path = f"{root}/dev/vdavinci{vnpu.id}"
        if not os.path.exists(path):
            yield f"/dev/vdavinci{vnpu.id} has not appeared; check udev before giving {vnpu} to a workload"
        elif os.stat(path).st_uid != os.stat(manager).st_uid:
            yield f"/dev/vdavinci{vnpu.id} has another owner than /dev/davinci_manager, so workloads may not open it"
