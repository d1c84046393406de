"""A change that happens wholly, saved files included, or is put back."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Callable, Iterator

from .._errors import AscendError
from .._node.survey import Survey
from .._planning.busy import describe_taken
from .._planning.model import Impact, Plan
from .._planning.policy import Policy
from .._planning.review import Review
from .calls import Stuck
from .cdi_writer import SavedCdiSpec
from .change import Change, explained
from .saved_boot import SavedBootFile

_SAVED_FILES = (SavedBootFile, SavedCdiSpec)


@contextlib.contextmanager
def all_or_nothing(survey: Survey, change: Change, result: dict[str, Any]) -> Iterator[None]:
    """On any exception inside, undo `change` and fail with the truth about what is left."""
    from_backup = survey.boot_file.from_backup
    try:
        yield
    except Exception as caught:
        error = explained(caught)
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
        rescued = from_backup and not survey.boot_file.from_backup
        result["changed"] = result["changed"] or bool(problems) or rescued
        if change.begun or problems:
            result["rolled_back"] = not problems
        note = ". /etc/vnpu.cfg was restored from its backup" if rescued else ""
        raise AscendError(
            stuck.reason if stuck else error.reason, f"{error}. {_outcome(change, problems)}{note}", **error.details
        ) from None
    finally:
        result["warnings"] += [describe_taken(change.calls.taken)] if change.calls.taken else []
        for file in change.files:
            with contextlib.suppress(Exception):
                file.close()


def _outcome(change: Change, problems: list[str]) -> str:
    taken = f". {describe_taken(change.calls.taken)}" if change.calls.taken else ""
    if problems:
        return f"The node was NOT put back: {'; '.join(problems)}{taken}"
    if taken:
        return f"The same vNPUs are there again, but a workload does not get its device back{taken}"
    return "The node was put back as it was" if change.begun else "No vNPU was changed"


def begin(survey: Survey, policy: Policy, warnings: list[str]) -> Change:
    try:
        return Change(survey, [kind(survey, policy) for kind in _SAVED_FILES], policy.override, warnings)
    except Exception as caught:
        error = explained(caught)
        raise AscendError(error.reason, f"{error}. No vNPU was changed") from None


def transact(
    change: Change, result: dict[str, Any], survey: Survey, review: Review, read_back: Callable[[], Any]
) -> None:
    """Carry out a plan that has passed its review. `read_back` gives the result's `vnpus`."""
    with all_or_nothing(survey, change, result):
        for file in change.files:
            file.prepare()
        plan = change.apply(review.plan)
        for file in change.files:
            file.write(plan)
        changed = result["changed"] or plan.impact is not Impact.NONE or any(file.changed() for file in change.files)
        for each in plan.chips:
            # A vNPU that was destroyed under a holder has left that holder behind.
            chip, gone = survey.chips[each.chip.phy_id], {vnpu.id for vnpu in each.destroyed}
            chip.holders = [holder for holder in chip.holders if holder["vnpu_id"] not in gone]
        problems, vnpus = list(_device_node_problems(survey.root, plan)), read_back()
    result.update(review._replace(plan=plan).as_result(), changed=changed, vnpus=vnpus)
    result["warnings"] += problems


def _device_node_problems(root: str, plan: Plan) -> Iterator[str]:
    """Workloads that are not root need the new node to have the owner of the driver's others."""
    manager = f"{root}/dev/davinci_manager"
    for vnpu in (vnpu for each in plan.chips for vnpu in each.created if os.path.exists(manager)):
        path = f"{root}/dev/vdavinci{vnpu.id}"
        if not os.path.exists(path):
            yield f"/dev/vdavinci{vnpu.id} has not appeared; check udev before giving {vnpu} to a workload"
        elif os.stat(path).st_uid != os.stat(manager).st_uid:
            yield f"/dev/vdavinci{vnpu.id} has another owner than /dev/davinci_manager, so workloads may not open it"
