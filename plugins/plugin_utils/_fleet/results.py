"""The type of what a host's step returns. Ansible carries it, as a registered variable, to the step for the fleet."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._errors import AscendError

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts, LayoutResult
    from .._rollout.setup import SavedSetup
    from .intent import SavedIntent

    class HostResult(LayoutResult, total=False):
        # Ansible's own.
        skipped: bool
        skip_reason: str
        unreachable: bool
        exception: str
        diff: dict[str, str]
        ansible_facts: dict[str, Any]
        # Of any step.
        intent: SavedIntent
        since: str  # the host's last_run when the step ran
        facts: Facts | None
        differs: bool  # a check run would change the node
        python_too_old: bool
        # Of a rollout's steps.
        run: str
        rollout: SavedSetup
        lost: bool  # it was unreachable, and has failed instead
        begun: bool  # it has more steps to go through
        resumed: bool  # an earlier rollout began it
        notes: list[str]
        containers: list[str]
        plan: LayoutResult  # what is left to do
        whole_plan: LayoutResult  # with what earlier attempts did
        hooks: dict[str, str]
        root: str


def from_registered(value: Any) -> HostResult:
    """In built-in types. It holds text from the node, and is never templated."""
    return cast("HostResult", json.loads(json.dumps(value or {}, default=str)))


def from_error(error: AscendError) -> HostResult:
    return cast("HostResult", error.as_result())


def last_run(variables: Mapping[str, Any]) -> str:
    """The id of the last role that closed with this host. Variables outlive a role, and a record from before is old."""
    return str((variables.get("__closing_summary") or {}).get("run", ""))
