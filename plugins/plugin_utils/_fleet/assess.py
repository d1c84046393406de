"""Planning on the controller, against facts, with the planner that nodes use."""

from __future__ import annotations

from collections import Counter
from typing import Any, Mapping, cast

from ...module_utils._errors import AscendError
from ...module_utils._planning.catalog import kubernetes_resource
from ...module_utils._planning.layout import parse_layout
from ...module_utils._planning.model import Impact, Node
from ...module_utils._planning.planner import plan_layout
from ...module_utils._planning.policy import Policy
from ...module_utils._planning.review import plan_and_review

# Failures that an inventory change causes, as opposed to those of a node that is sick or busy.
LAYOUT_REASONS = ("invalid_layout", "does_not_fit", "unsupported")
NOTHING_ASSESSED: dict[str, Any] = {"failed": False, "changed": False, "chips": [], "impact": "none", "boot_drift": []}


def assess(
    facts: Mapping[str, Any], layout: Any, persist: bool = True, max_impact: str = "disruptive"
) -> dict[str, Any]:
    """What a check run of vnpu_layout would return, less the checks that need the node: permission and holders."""
    try:
        rules = parse_layout(layout)
    except AscendError as error:
        return {**NOTHING_ASSESSED, **error.as_result()}
    node = Node.from_facts(cast(Any, facts))
    found = plan_and_review(node, lambda node: plan_layout(node, rules), Policy(persist, Impact(max_impact)))
    result = {**NOTHING_ASSESSED, **found.as_result(), "boot_drift": [each.text for each in found.drift]}
    if found.refusal and found.refusal.reason != "in_use":
        return {**result, **found.refusal.as_result()}
    return {**result, "changed": found.changes}


def describe_plan(result: Mapping[str, Any]) -> str:
    """Such as "disruptive: +4 vir02, -2 vir04". Free of ids, so that equal hosts read the same."""
    parts = []
    for sign, part in (("+", "created"), ("-", "destroyed")):
        counts = Counter(vnpu["template"] for chip in result["chips"] for vnpu in chip[part])
        parts += [f"{sign}{count} {template}" for template, count in sorted(counts.items())]
    return f"{result['impact']}: {', '.join(parts)}" if parts else "boot file only"


def vanishing_resources(result: Mapping[str, Any]) -> list[str]:
    """The Kubernetes resource names that the node offers now and will not after the plan."""

    def offered(*parts: str) -> set[str | None]:
        names = set()
        for chip in result["chips"]:
            templates = [vnpu["template"] for part in parts for vnpu in chip[part]]
            names |= {kubernetes_resource(chip["family"], template) for template in templates or [None]}
        return names

    return sorted(name for name in offered("kept", "destroyed") - offered("kept", "created") if name)
