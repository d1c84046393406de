"""Planning on the controller, against facts, with the planner and the review that nodes use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...module_utils._errors import Reason
from ...module_utils._planning.model import Node
from ...module_utils._planning.planner import plan_layout
from ...module_utils._planning.policy import OnBusy, Policy
from ...module_utils._planning.review import Review, plan_and_review
from .intent import parsed
from .results import from_error

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts
    from .results import HostResult


def review_facts(facts: Facts, rules: Any, policy: Policy) -> Review:
    """Holders are left aside, since they change by the minute."""
    layout = parsed(rules)
    review = plan_and_review(
        Node.from_facts(facts), lambda node: plan_layout(node, layout), policy._replace(on_busy=OnBusy.FAIL)
    )
    return review._replace(refusal=None) if review.refusal and review.refusal.reason is Reason.IN_USE else review


def as_check_run(review: Review) -> HostResult:
    """What vnpu_layout would return in check mode."""
    if review.refusal:
        return {**review.as_result(), "changed": False, **from_error(review.refusal)}
    return {**review.as_result(), "failed": False, "changed": review.changes}
