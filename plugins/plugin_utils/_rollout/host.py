"""The steps of a rollout on one host. roles/rollout/tasks/host.yml and steps.yml have their order."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Impact
from .._fleet.actions import HostAction, show_refused_diff
from .._fleet.applying import Applier, planned_only
from .._fleet.records import Record
from .._fleet.results import from_error
from .._kubernetes.deferral import defer_for_pods
from .._kubernetes.node import KubernetesNode
from .._kubernetes.resources import vanishing_resources
from .._kubernetes.selection import named
from .._kubernetes.settings import ClusterSettings
from .._plans.plan_file import as_change
from .mark import Mark, earlier_steps, resumed_plan
from .setup import DRAIN, Setup

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import LayoutResult
    from .._fleet.results import HostResult


def _as_failure(result: HostResult) -> HostResult:
    """A lost host fails instead, so that it stays in the play for its after-tasks and the table."""
    return {**result, "failed": True, "lost": True} if result.pop("unreachable", False) else result


def _verdict(planned: LayoutResult) -> LayoutResult:
    """Whether inventory differs from the user's saved plan, if there is one."""
    return {"differs_from_layout": planned["differs_from_layout"]} if "differs_from_layout" in planned else {}


class HostRollout:
    def __init__(self, action: HostAction, brief: bool) -> None:
        self._action, self._brief, self._earlier = action, brief, action.registered
        self._applier = applier = Applier(action, "rollout")
        self._setup = Setup()
        try:
            self._setup = Setup.read(action.variables, applier.intent.policy)
        except AscendError as error:
            applier.intent = replace(applier.intent, problem=applier.intent.problem or error)

    @property
    def _run(self) -> str:
        return str(self._action.task_vars["__rollout_schedule"]["run"])

    def _recorded(self, result: HostResult) -> HostResult:
        return {**self._applier.recorded(result, self._brief), "rollout": self._setup.save()}

    def _node(self) -> KubernetesNode | None:
        cluster = self._setup.cluster
        return KubernetesNode(cluster) if cluster else None

    def _containers(self) -> list[str]:
        node = self._node()
        return node.containers() if node else []

    @property
    def _root(self) -> str:
        return str(self._action.node_options("rollout").get("root") or "/")

    def _mark(self) -> Mark:
        return Mark(self._action, self._root)

    def _within(self, planned: LayoutResult) -> HostResult:
        """A change may have no higher impact than was planned, and drained for. A deferred chip stays so."""
        if planned["deferred"]:
            return self._follow(planned)
        return _as_failure(self._applier.run(max_impact=planned["impact"]))

    def _sparing_pods(self, planned: HostResult) -> HostResult:
        node = self._node()
        if node and self._setup.defers and planned.get("impact") == Impact.DISRUPTIVE:
            return defer_for_pods(planned, node.selection(planned))
        return planned

    def plan(self) -> HostResult:
        """In check mode, on every host. It reports a change only where the whole run is a check, to spare handlers."""
        result = self._applier.run()
        show_refused_diff(self._action.host, result)
        result = planned_only(result)
        if any(holder["container"] for holder in result.get("holders", ())):
            # The schedule may be minutes away, and a pod that ends by then would pass for a stranger's container.
            with contextlib.suppress(AscendError):  # the schedule says what is wrong with the cluster
                result["containers"] = self._containers()
        return self._recorded({**result, "changed": result["differs"] and self._action.task_vars["ansible_check_mode"]})

    def change(self) -> HostResult:
        """For a host with no other step."""
        return {**self._recorded(self._within(self._earlier("vnpu_result"))), "run": self._run}

    def replan(self) -> HostResult:
        """In check mode, just before the host is disturbed: another run may have finished it since the schedule."""
        result, node = planned_only(_as_failure(self._applier.run())), self._node()
        result = result if result.get("reason") else self._sparing_pods(result)
        record = Record(self._applier.intent, result)
        resumed = bool(result.get("unfinished_rollout") or (node and node.is_unfinished()))
        due = self._setup.wants_change(record) or (resumed and not record.reason)
        return {**self._recorded(result), "run": self._run, "begun": due, "resumed": resumed}

    def begin(self) -> HostResult:
        """Marks the node, and gives the plan that the hooks see."""
        planned, hooks, mark = self._earlier("vnpu_result"), self._setup.hooks, self._mark()
        plan: LayoutResult = {"impact": planned["impact"], "chips": planned["chips"], "deferred": planned["deferred"]}
        saved = mark.read() if planned.get("unfinished_rollout") else b""
        whole = resumed_plan(saved, plan) if planned["resumed"] else plan
        steps, earlier = self._setup.steps, earlier_steps(saved)
        if DRAIN in earlier - steps:
            problem = "A rollout began this host under Kubernetes, and its node may still be cordoned"
            raise AscendError(Reason.KUBERNETES, f"{problem}. Run again with `rollout_drain: kubernetes`")
        mark.write(whole, steps | earlier)
        dropped = [f"{name}-tasks" for name in sorted(earlier - steps)]
        return {
            "plan": {**plan, **_verdict(planned)},
            "whole_plan": whole,
            "hooks": hooks,
            "root": self._root,
            "resumed": planned["resumed"],
            "notes": planned.get("notes", [])
            + [f"ran without the {' and '.join(dropped)} of the first attempt"] * bool(dropped),
        }

    def cordon(self) -> HostResult:
        impact, node = self._earlier("__rollout_begun")["plan"]["impact"], self._node()
        if node and impact == Impact.DISRUPTIVE:
            return {"changed": node.cordon()}
        return {"changed": bool(node and impact == Impact.ADDITIVE and node.claim())}

    def reread(self) -> HostResult:
        """In check mode, behind the cordon: pods may have arrived since the plan."""
        containers = self._containers()  # first, so that a pod which ends meanwhile is still known
        result = self._within(self._earlier("__rollout_begun")["plan"])
        if result.get("failed") and result.get("reason") != Reason.IN_USE:
            return self._applier.recorded(result, self._brief)
        return {**planned_only(result), "containers": containers}

    def evict_and_change(self) -> HostResult:
        begun, cluster = self._earlier("__rollout_begun"), self._setup.cluster
        result = self._change_in(cluster, begun["resumed"]) if cluster else self._within(begun["plan"])
        notes = [*result.get("notes", ()), *begun["notes"]]
        return {**self._recorded(result), "run": self._run, "begun": True, "resumed": begun["resumed"], "notes": notes}

    def _change_in(self, cluster: ClusterSettings, resumed: bool) -> HostResult:
        node, planned = KubernetesNode(cluster), self._earlier("__rollout_reread")
        result: HostResult = {"changed": False}
        try:
            planned = self._sparing_pods(planned)
            pods = node.evict(planned, planned["containers"]) if planned["impact"] == Impact.DISRUPTIVE else []
            gone = vanishing_resources(planned, cluster.whole_resource)
            notes = planned.get("notes", []) + ([f"no longer offers {', '.join(gone)}"] if gone else [])
            result = {**self._follow(planned), "notes": notes + ([f"evicted {named(pods)}"] if pods else [])}
            if not result.get("failed") and (result["impact"] != Impact.NONE or resumed):
                node.refresh(result)
        except AscendError as error:
            return {**result, **from_error(error), "changed": result["changed"] or node.changed}
        return result

    def _follow(self, planned: LayoutResult) -> HostResult:
        """Only what hooks ran and pods were evicted for. A new plan could take a vNPU whose pod has crashed since."""
        result = _as_failure(self._applier.run(plan=[as_change(chip) for chip in planned["chips"] if chip["managed"]]))
        result.pop("differs_from_layout", None)
        return {**result, **_verdict(planned), "deferred": [*planned["deferred"], *result.get("deferred", ())]}

    def finish(self) -> HostResult:
        """Gives the node back, unless a step has failed; that failure is then passed on."""
        end, node = self._earlier("__rollout_end"), self._node()
        if end.get("run") == self._run:
            return end
        if node:
            node.release()
        self._mark().remove()
        return {"run": self._run}
