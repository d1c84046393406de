"""From a planning function to a node that matches: check everything, change, save, and put back on failure."""

from __future__ import annotations

from typing import Any, Callable

from .._arguments import Request
from .._errors import AscendError
from .._node.survey import Survey, empty_facts
from .._planning.checks import boot_drift, check_impact, check_managers
from .._planning.model import Node, Plan
from .guards import check_boot_file_writable, check_holders, check_may_change, with_cause
from .lock import locked_survey

NOTHING_PLANNED: dict[str, Any] = {"chips": [], "impact": "none", "vnpus": None}


def converge(
    request: Request, result: dict[str, Any], make_plan: Callable[[Node], Plan], persist: bool, max_impact: str
) -> None:
    with locked_survey(request) as survey:
        if survey is None:
            result.update(make_plan(Node.from_facts(empty_facts("no_hardware", []))).as_result(), vnpus=[])
            return
        node = Node.from_facts(survey.facts())
        plan = None
        try:
            try:
                plan = make_plan(node)
            except AscendError as error:
                raise with_cause(survey, node, error) from None
            result.update(plan.as_result())
            result["warnings"] += plan.warnings
            _carry_out(request, result, survey, node, plan, persist, max_impact)
        finally:
            result["vnpus"] = _vnpus_left(survey, node, plan)


def _carry_out(
    request: Request, result: dict[str, Any], survey: Survey, node: Node, plan: Plan, persist: bool, max_impact: str
) -> None:
    # The rest is imported where it is needed: Ansible compiles every import on every run, and most runs end here.
    check_may_change(survey, node, plan)
    drift = boot_drift(node, plan, survey.expects_recovery) if persist else []
    changes = bool(drift) or plan.impact != "none"
    if persist and changes:
        check_boot_file_writable(request.root)
    check_managers(node, plan, request.override)
    check_impact(plan, max_impact)
    if changes and request.diff_mode:
        from .._planning.diff import describe_change

        result["diff"] = describe_change(plan, drift)
    check_holders(survey, plan.chips, request.override)
    has_recovery = survey.expects_recovery
    if changes and not request.check_mode:
        from .transaction import transact

        has_recovery = transact(request, result, survey, plan, persist)
    else:
        result["changed"] = changes
    if persist and plan.wanted_lines and not has_recovery:
        result["warnings"].append("This driver does not restore vNPUs at boot; apply the layout again after each one")
    if plan.impact != "none" and node.facts["device_plugin_running"]:
        result["warnings"].append(
            "The Ascend device plugin reads vNPUs only when it starts, so it needs a restart on each changed node. "
            "The rollout playbook does that with `rollout_drain: kubernetes`"
        )


def _vnpus_left(survey: Survey, node: Node, plan: Plan | None) -> list[dict[str, Any]] | None:
    """None unless every chip that counts could be read. Those that the plan leaves alone do not count."""
    if plan is None and node.facts["lost_chips"]["count"]:
        return None
    left_alone = {each.chip.phy_id for each in plan.chips if not each.managed} if plan else ()
    found: list[dict[str, Any]] = []
    for chip in node.chips:
        vnpus = survey.vnpu_facts(survey.chips[chip.phy_id])
        if vnpus is None and chip.partitionable is not False and chip.phy_id not in left_alone:
            return None
        found += vnpus or ()
    return found
