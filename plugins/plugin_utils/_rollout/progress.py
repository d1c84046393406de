"""How far a rollout has come, from what the role has registered. Results of an earlier run in the play do not count."""

from __future__ import annotations

from typing import Any, Mapping

from .._fleet.actions import Host


def last_gate(variables: Mapping[str, Any]) -> dict[str, Any]:
    gate = variables.get("__rollout_gate") or {}
    return gate if gate.get("run") == variables["__rollout_schedule"]["run"] else {"last_started": 0, "failures": 0}


def host_error(host: Host, schedule: Mapping[str, Any]) -> dict[str, Any] | None:
    """How a host of a started batch failed. One that left no outcome was lost on the way."""
    outcome = host.registered("__rollout_outcome")
    if outcome.get("run") != schedule["run"]:
        return {"unreachable": True}
    return {**outcome["error"], "failed": True} if outcome["error"] else None
