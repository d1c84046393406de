"""From a planner to a node that matches: read, review, and only then change."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from .._errors import AscendError, Reason
from .._files import read_text
from .._node.hardware import facts_without_hardware
from .._node.survey import Survey
from .._planning.busy import blockers, blocking, describe_taken
from .._planning.diff import describe_change
from .._planning.model import Impact, Node, Plan
from .._planning.policy import OnBusy, Policy
from .._planning.review import Planner, Review, plan_and_review
from .guards import settle
from .lock import after_boot_replay, locked_survey

if TYPE_CHECKING:
    from .._arguments import Request
    from .._planning.shapes import Holder, VnpuFacts

NOTHING_PLANNED: dict[str, Any] = {**Review(Plan(())).as_result(), "vnpus": None}


def settled_review(survey: Survey, planner: Planner, policy: Policy) -> tuple[Node, Review]:
    """The review, made again if a second look at the chips that it puts at risk was needed."""
    node = Node.from_facts(survey.facts())
    first = plan_and_review(node, planner, policy._replace(on_busy=OnBusy.FAIL))
    at_risk = {survey.chips[each.chip.phy_id]: each for each in first.plan.chips if each.disrupts}
    if not at_risk or (first.refusal and first.refusal.reason is not Reason.IN_USE):
        return node, first

    def holders() -> list[Holder]:
        return [
            holder
            for chip, plan in at_risk.items()
            for holder in blocking(chip.holders, [vnpu.id for vnpu in plan.destroyed], policy.override)
        ]

    if settle(survey, list(at_risk), holders):
        node = Node.from_facts(survey.facts())
    return node, plan_and_review(node, planner, policy)


def converge(request: Request, result: dict[str, Any], planner: Planner) -> None:
    with locked_survey(request, to_its_end=False) as survey:
        if survey is None:
            review = plan_and_review(Node.from_facts(facts_without_hardware(request.root)), planner, request.policy)
            result.update(review.as_result(), vnpus=None if review.refusal else [])
            result["warnings"] += review.warnings
            if review.refusal:
                raise review.refusal
            return
        node, review = settled_review(survey, planner, request.policy)
        if survey.agents.replay_pids and review.plan.impact is not Impact.NONE:
            # The replay has read the boot file already, and would bring back what this run destroys.
            survey = Survey(request.root, survey.driver, after_boot_replay(request.root, request.timeout))
            node, review = settled_review(survey, planner, request.policy)
        # Each pass that is taken back has met another busy chip.
        retries = len(node.chips) if request.policy.on_busy is OnBusy.DEFER else 0
        while not _carry_out(request, result, survey, node, review, retries > 0):
            retries -= 1
            survey.look_again([survey.chips[each.chip.phy_id] for each in review.plan.chips if each.changes])
            node, review = settled_review(survey, planner, request.policy)


def _carry_out(
    request: Request, result: dict[str, Any], survey: Survey, node: Node, review: Review, may_retry: bool
) -> bool:
    """False if a holder arrived, all was put back, and another review is due."""
    result.update(review.as_result(), unfinished_rollout=node.facts["unfinished_rollout"])
    result["boot_id"] = read_text(f"{request.root}/proc/sys/kernel/random/boot_id").strip() or None
    result.pop("diff", None)
    if review.changes and request.diff_mode:
        result["diff"] = describe_change(review)
    if review.refusal or request.check_mode or not review.changes:
        result["warnings"] += review.warnings
        result["vnpus"] = _vnpus_left(survey, node, review.plan)
        if review.refusal:
            raise review.refusal
        taken = [holder for each in review.plan.chips for holder in blockers(each, ())]
        result["warnings"] += [describe_taken(taken, "would take")] if taken else []
        result["changed"] = result["changed"] or review.changes
        return True
    # Ansible compiles every import on every run, and most runs change nothing.
    from .transaction import begin, transact

    change = begin(survey, request.policy, result["warnings"])
    try:
        transact(change, result, survey, review, lambda: _vnpus_left(survey, node, review.plan))
    except AscendError as error:
        if may_retry and error.reason is Reason.IN_USE and result.get("rolled_back", True):
            result.pop("rolled_back", None)
            if change.destroyed:
                remade = ", ".join(map(str, change.destroyed))
                result["warnings"].append(f"A holder arrived in mid-run, so vNPU {remade} was destroyed and put back")
            return False
        result["warnings"] += review.warnings
        result["vnpus"] = None
        with contextlib.suppress(Exception):  # nothing may hide what the error says of the node
            result["vnpus"] = _vnpus_left(survey, node, review.plan)
        raise
    result["warnings"] += review.warnings
    return True


def _vnpus_left(survey: Survey, node: Node, plan: Plan) -> list[VnpuFacts] | None:
    """None unless every chip that counts could be read. Those that the plan leaves alone do not count."""
    if not plan.chips and node.facts["lost_chips"]["count"]:
        return None
    left_alone = {each.chip.phy_id for each in plan.chips if not each.managed}
    found: list[VnpuFacts] = []
    for chip in node.chips:
        vnpus = survey.vnpu_facts(survey.chips[chip.phy_id])
        if vnpus is None and chip.partitionable is not False and chip.phy_id not in left_alone:
            return None
        found += vnpus or ()
    return found
