"""One host's run of vnpu_layout, as the roles make it: to its layout, or along a saved plan."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Plan
from ...module_utils._planning.policy import Policy
from ...module_utils._planning.review import Review
from .._plans.plan_file import chosen_plan
from .actions import HostAction, show_refused_diff
from .findings import unfinished_text
from .intent import Intent, read_policy
from .results import from_error

if TYPE_CHECKING:
    from .results import HostResult

_TELLS_OF_FAILURE = ("failed", "changed", "reason", "msg", "rolled_back", "lost", "warnings", "module_stderr")


class Applier:
    def __init__(self, action: HostAction, role: str, follows_plans: bool = True) -> None:
        self._action, self._role = action, role
        self.intent = action.intent(role)
        self._goal: dict[str, Any] | None = None if self.intent.rules is None else {"layout": self.intent.rules}
        try:
            if follows_plans:
                self._follow_plan()
        except AscendError as error:
            self.intent = replace(self.intent, problem=error)

    def _follow_plan(self) -> None:
        """A plan replaces the host's layout, which is then only compared with the outcome."""
        plan, problem = chosen_plan(self._action.variables), self.intent.problem
        if plan is None or (problem and problem.reason is not Reason.INVALID_LAYOUT):
            return
        host = self._action.host
        self._goal = {**(self._goal or {}), "plan": plan.chips(host)} if host in plan.hosts else None
        options = read_policy(self._action.variables)
        self.intent = Intent(self.intent.host, plan.name, None, Policy.from_options(options), options=options)

    def run(self, **options: Any) -> HostResult:
        """The module's result. `options` replace those of the host's variables."""
        if self.intent.problem:
            return {**Review(Plan(())).as_result(), "vnpus": None, "changed": False, **from_error(self.intent.problem)}
        if self._goal is None:
            return {"changed": False, "skipped": True, "skip_reason": "the host has no layout, or is not in the plan"}
        arguments = {**self._goal, **self.intent.options, **self._action.node_options(self._role), **options}
        return self._action.run_module("npufleet.ascend.vnpu_layout", **arguments)

    def recorded(self, result: HostResult, brief: bool = False) -> HostResult:
        """With `brief`, a failure leaves out the plan and the vNPUs, since Ansible prints all of it."""
        if result.get("failed"):
            show_refused_diff(self.intent.host, result)
            if brief:
                result = cast("HostResult", {key: value for key, value in result.items() if key in _TELLS_OF_FAILURE})
        return {**result, "intent": Intent(self.intent.host, self.intent.layout).save()}


def apply_host(action: HostAction, brief: bool) -> HostResult:
    applier = Applier(action, "vnpu")
    result = applier.run()
    if result.get("unfinished_rollout") and not result.get("failed"):
        problem = f"The vNPUs are as wanted, but {unfinished_text(has_layout=True)}"
        result.update(from_error(AscendError(Reason.UNFINISHED, problem)))
    return applier.recorded(result, brief)


def planned_only(result: HostResult) -> HostResult:
    """A check run's result for a task that neither fails nor changes. Its `reason` stays, for the fleet's step."""
    if result.get("failed"):
        result.setdefault("reason", Reason.ERROR.value)
    result.pop("exception", None)  # which Ansible would print as an error
    return {**result, "failed": False, "changed": False, "differs": bool(result.get("changed"))}
