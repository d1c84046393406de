"""A change that happens wholly, saved files included, or is put back."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Iterator

from .._arguments import Request
from .._errors import AscendError
from .._node.survey import Survey
from .._planning.model import Impact, Plan
from .._planning.policy import Policy
from .._planning.review import Review
from .boot_writer import SavedBootFile
from .cdi_writer import SavedCdiSpec
from .change import Change, Stuck

_SAVED_FILES = (SavedBootFile, SavedCdiSpec)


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


def begin(survey: Survey, policy: Policy, warnings: list[str]) -> Change:
    return Change(survey, [kind(survey, policy) for kind in _SAVED_FILES], policy.override, warnings)


def transact(request: Request, result: dict[str, Any], survey: Survey, review: Review) -> None:
    """Carry out a plan that has passed its review."""
    change = begin(survey, request.policy, result["warnings"])
    with all_or_nothing(survey, change, result):
        for file in change.files:
            file.prepare()
        plan = change.apply(review.plan)
        for file in change.files:
            file.write(plan)
    changed = plan.impact is not Impact.NONE or any(file.changed() for file in change.files)
    result.update(review._replace(plan=plan).as_result(), changed=changed)
    for each in plan.chips:
        # A vNPU that was destroyed under a holder has left that holder behind.
        chip = survey.chips[each.chip.phy_id]
        chip.holders = [holder for holder in chip.holders if all(v.id != holder["vnpu_id"] for v in each.destroyed)]
    result["warnings"] += _device_node_problems(request.root, plan)


def _device_node_problems(root: str, plan: Plan) -> Iterator[str]:
    """Workloads that are not root need the new node to have the owner of the driver's others."""
    manager = f"{root}/dev/davinci_manager"
    for vnpu in (vnpu for each in plan.chips for vnpu in each.created if os.path.exists(manager)):
        path = f"{root}/dev/vdavinci{vnpu.id}"
        if not os.path.exists(path):
            yield f"/dev/vdavinci{vnpu.id} has not appeared; check udev before giving {vnpu} to a workload"
        elif os.stat(path).st_uid != os.stat(manager).st_uid:
            yield f"/dev/vdavinci{vnpu.id} has another owner than /dev/davinci_manager, so workloads may not open it"
