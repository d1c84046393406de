"""From a planner to a node that matches: read, review, and only then change."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._arguments import Request
from .._errors import Reason
from .._node.survey import Survey
from .._planning.busy import blocking
from .._planning.diff import describe_change
from .._planning.model import Node, Plan
from .._planning.policy import OnBusy, Policy
from .._planning.review import Planner, Review, plan_and_review
from .._planning.shapes import empty_facts
from .guards import settle
from .lock import locked_survey

if TYPE_CHECKING:
    from .._planning.shapes import Holder, VnpuFacts

NOTHING_PLANNED: dict[str, Any] = {**Review(Plan(())).as_result(), "vnpus": None}


def settled_review(survey: Survey, planner: Planner, policy: Policy) -> tuple[Node, Review]:
    """The review, made again if a second look at the chips that it puts at risk was needed."""
    node = Node.from_facts(survey.facts())
    first = plan_and_review(node, planner, policy._replace(on_busy=OnBusy.FAIL))
    at_risk = {survey.chips[each.chip.phy_id]: each for each in first.plan.chips if each.disrupts}
    if not at_risk or (first.refusal and first.refusal.reason is not Reason.IN_USE):
        return node, first

    def blockers() -> list[Holder]:
        return [
            holder
            for chip, plan in at_risk.items()
            for holder in blocking(chip.holders, [vnpu.id for vnpu in plan.destroyed], policy.override)
        ]

    if settle(survey, list(at_risk), blockers):
        node = Node.from_facts(survey.facts())
    return node, plan_and_review(node, planner, policy)


def converge(request: Request, result: dict[str, Any], planner: Planner) -> None:
    with locked_survey(request) as survey:
        if survey is None:
            review = plan_and_review(Node.from_facts(empty_facts("no_hardware", [])), planner, request.policy)
            result.update(review.as_result(), vnpus=[])
            if review.refusal:
                raise review.refusal
            return
        node, review = settled_review(survey, planner, request.policy)
        result.update(review.as_result(), unfinished_rollout=node.facts["unfinished_rollout"])
        result["warnings"] += review.warnings
        if review.changes and request.diff_mode:
            result["diff"] = describe_change(review)
        try:
            if review.refusal:
                raise review.refusal
            if review.changes and not request.check_mode:
                # Ansible compiles every import on every run, and most runs change nothing.
                from .transaction import transact

                transact(request, result, survey, review)
            else:
                result["changed"] = review.changes
        finally:
            result["vnpus"] = _vnpus_left(survey, node, review.plan)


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
