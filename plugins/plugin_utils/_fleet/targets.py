"""The first step of a playbook that changes nodes: which of the targeted hosts its play needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._plans.plan_file import PLAN_VARIABLES, chosen_plan
from .outcomes import Summary
from .variables import Variables


def _same_plan(one: Variables, other: Variables) -> bool:
    return all(one.get(name) == other.get(name) for name in PLAN_VARIABLES)


def choose_targets(variables: Variables, hostvars: Mapping[str, Any], targeted: Sequence[str]) -> Summary:
    """Every task costs time for every host of a play, so hosts that a saved plan does not change stay out of it."""
    plan = chosen_plan(variables)
    if plan is None or not all(_same_plan(variables, Variables(hostvars[host])) for host in targeted):
        return Summary((), returned={"hosts": None, "left_alone": {}})
    plan.require_hosts(targeted, in_part=bool(variables.get("ansible_limit") or variables.get("ascend_hosts")))
    hosts = [host for host in targeted if host in plan.hosts] or list(targeted[:1])  # one, to show the table
    unplanned = dict.fromkeys(plan.not_planned, "it could not be planned; see plan.md")
    left_alone = {host: unplanned.get(host, "") for host in set(targeted) - set(hosts)}
    return Summary((), returned={"hosts": hosts, "left_alone": left_alone})
