"""From the answer for a host to its layout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...module_utils._errors import AscendError
from ...module_utils._planning.layout import Rule, parse_layout
from ...module_utils._planning.model import ChipPlan, Plan
from ...module_utils._planning.planner import plan_layout
from ...module_utils._planning.policy import OnBusy
from ...module_utils._planning.review import plan_and_review
from .._export.host_vars import Pinned
from .hosts import Host, without_hindrances

Answer = Mapping[int, ChipPlan]  # for each chip that changes


def _effects(plans: Sequence[ChipPlan]) -> dict[int, tuple[list[int], list[str]]]:
    """The ids of new vNPUs are no part of the answer."""
    return {
        each.chip.phy_id: (sorted(vnpu.id for vnpu in each.kept), sorted(vnpu.template for vnpu in each.created))
        for each in plans
        if each.changes
    }


def _plan(host: Host, rules: list[Rule]) -> Plan:
    policy = host.intent.policy._replace(on_busy=OnBusy.FAIL)  # a chip that is deferred would change later
    review = plan_and_review(host.node, lambda node: plan_layout(node, rules), policy)
    if review.refusal:
        raise review.refusal
    return review.plan


def gives(host: Host, rules: list[Rule], answer: Answer) -> bool:
    """A lost or unreadable chip is no cause to replace the layout of a host that is to stay as it is."""
    try:
        plan = _plan(host, rules) if answer else plan_layout(*without_hindrances(host.node, rules))
    except AscendError:
        return False
    return _effects(plan.chips) == _effects(list(answer.values()))


def cancelled(host: Host, answer: Answer) -> list[ChipPlan] | None:
    """What the host's layout would change, by the facts, and the answer does not. None if the layout is refused."""
    try:
        plans = plan_layout(*without_hindrances(host.node, host.rules)).chips
    except AscendError:
        return None
    kept = _effects(list(answer.values())).items()
    return [each for each in plans if not _effects([each]).items() <= kept]


def pin(host: Host, answer: Answer) -> Pinned:
    """Raises the refusal that the layout would meet, if any."""
    pinned = {*host.sick, *(chip.phy_id for chip in host.chips)}
    vnpus = {
        chip.phy_id: [chip.boot_line(vnpu) for vnpu in answer.get(chip.phy_id, ChipPlan.left_alone(chip)).after]
        for chip in host.node.chips
        if chip.phy_id in pinned
    }
    layout = host.ignoring._replace(vnpus=vnpus)
    if answer:
        _plan(host, parse_layout(layout.rules()))
    return layout
