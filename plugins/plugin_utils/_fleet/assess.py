"""Planning on the controller, against facts, with the planner that nodes use."""

from __future__ import annotations

from collections import Counter
from typing import Any, Mapping

from ...module_utils._errors import AscendError
from ...module_utils._planning.catalog import kubernetes_resource
from ...module_utils._planning.checks import boot_drift, check_driver, check_impact, check_managers
from ...module_utils._planning.layout import parse_layout
from ...module_utils._planning.model import Node
from ...module_utils._planning.planner import plan_layout

# Failures that an inventory change causes, as opposed to those of a node that is sick or busy.
LAYOUT_REASONS = ("invalid_layout", "does_not_fit", "unsupported")
NOTHING_ASSESSED: dict[str, Any] = {"failed": False, "changed": False, "chips": [], "impact": "none", "boot_drift": []}


def assess(
    facts: Mapping[str, Any], layout: Any, persist: bool = True, max_impact: str = "disruptive"
) -> dict[str, Any]:
    """What a check run of vnpu_layout would return, less the checks that need the node: permission and holders."""
    result = dict(NOTHING_ASSESSED)
    try:
        rules = parse_layout(layout)
        if rules and facts["state"] in ("no_driver", "error") and not facts["lost_chips"]["count"]:
            raise AscendError(
                "no_driver" if facts["state"] == "no_driver" else "driver_error", "; ".join(facts["errors"])
            )
        node = Node.from_facts(dict(facts))
        plan = plan_layout(node, rules)
        result.update(plan.as_result(), notes=list(plan.warnings))
        check_driver(node, plan)
        result["boot_drift"] = boot_drift(node, plan, facts["vnpu_recover"] is not None) if persist else []
        check_managers(node, plan, ())
        check_impact(plan, max_impact)
        result["changed"] = plan.impact != "none" or bool(result["boot_drift"])
    except AscendError as error:
        result.update(error.as_result())
    return result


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
