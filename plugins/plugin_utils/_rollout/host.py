"""The steps of a rollout on one host. roles/rollout/tasks/host.yml has their order."""

from __future__ import annotations

import posixpath
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Mapping, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._node.survey import UNFINISHED_MARK
from ...module_utils._planning.model import Impact
from .._fleet.actions import HostAction, show_refused_diff
from .._fleet.applying import Applier, planned_only
from .._fleet.records import Record, changing
from .._kubernetes.node import KubernetesNode
from .._kubernetes.resources import vanishing_resources
from .._kubernetes.selection import named
from .._kubernetes.settings import ClusterSettings
from .._plans.plan_file import as_change
from .setup import Setup

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import LayoutResult


def _as_failure(result: dict[str, Any]) -> dict[str, Any]:
    """A lost host fails instead, so that it stays in the play for its after-tasks and the table."""
    if result.pop("unreachable", False):
        return {**result, "failed": True, "lost": True}
    return result


def _all_deferred(planned: dict[str, Any]) -> dict[str, Any]:
    chips = [
        {
            **chip,
            "kept": sorted(chip["kept"] + chip["destroyed"], key=lambda vnpu: vnpu["id"]),
            "created": [],
            "destroyed": [],
        }
        for chip in planned["chips"]
    ]
    more = [{"phy_id": chip["phy_id"], "holders": []} for chip in changing(cast("LayoutResult", planned))]
    deferred = sorted(planned["deferred"] + more, key=lambda each: each["phy_id"])
    return {**planned, "chips": chips, "impact": Impact.NONE.value, "deferred": deferred}


class HostRollout:
    def __init__(self, action: HostAction, brief: bool) -> None:
        self._action, self._brief = action, brief
        self._applier = applier = Applier(action, "rollout")
        self._setup = Setup({}, None, False)
        try:
            self._setup = Setup.read(action.variables, applier.intent.policy)
        except AscendError as error:
            applier.intent = replace(applier.intent, problem=applier.intent.problem or error)

    def _earlier(self, variable: str) -> dict[str, Any]:
        return self._action.registered(variable)

    @property
    def _run(self) -> str:
        return str(self._action.task_vars["__rollout_schedule"]["run"])

    def _recorded(self, result: dict[str, Any], **progress: Any) -> dict[str, Any]:
        return {**self._applier.recorded(result, self._brief), "rollout": self._setup.save(), **progress}

    def _node(self) -> KubernetesNode | None:
        cluster = self._setup.cluster
        return KubernetesNode(cluster) if cluster else None

    def _mark(self, state: str) -> dict[str, Any]:
        """A folder, since one call makes it with its parents."""
        path = posixpath.join(str(self._applier.node_options()["root"] or "/"), UNFINISHED_MARK)
        result = _as_failure(self._action.run_module("ansible.builtin.file", path=path, state=state))
        return {"reason": Reason.PERMISSION.value, **result} if result.get("failed") else {}

    def plan(self) -> dict[str, Any]:
        """In check mode, on every host. It reports a change only where the whole run is a check, to spare handlers."""
        result = self._applier.run()
        show_refused_diff(self._action.host, result)
        result = planned_only(result)
        return self._recorded({**result, "changed": result["differs"] and self._action.task_vars["ansible_check_mode"]})

    def replan(self) -> dict[str, Any]:
        """In check mode, just before the host is disturbed: another run may have finished it since the schedule."""
        result, node = planned_only(_as_failure(self._applier.run())), self._node()
        record = Record(self._applier.intent, result)
        resumed = bool(result.get("unfinished_rollout") or (node and node.is_unfinished()))
        due = self._setup.wants_change(record) or (resumed and not record.reason)
        return self._recorded(result, run=self._run, begun=due, resumed=resumed, notes=[])

    def begin(self) -> dict[str, Any]:
        """Marks the node, and gives the plan that the hooks see."""
        planned = self._earlier("vnpu_result")
        plan = {key: planned[key] for key in ("impact", "chips", "deferred")}
        return {"plan": plan, "hooks": self._setup.hooks, "resumed": planned["resumed"], **self._mark("directory")}

    def cordon(self) -> dict[str, Any]:
        plan, node = self._earlier("__rollout_begun")["plan"], self._node()
        # A deferred chip may have come free since, and so make the change disruptive.
        if node and (plan["impact"] == Impact.DISRUPTIVE or plan["deferred"]):
            return {"changed": node.cordon()}
        return {"changed": bool(node and plan["impact"] == Impact.ADDITIVE and node.claim())}

    def reread(self) -> dict[str, Any]:
        """In check mode, behind the cordon: pods may have arrived since the plan."""
        node = self._node()
        containers = node.containers() if node else []  # first, so that a pod which ends meanwhile is still known
        result = self._within(self._earlier("__rollout_begun")["plan"])
        if result.get("failed") and result.get("reason") != Reason.IN_USE:
            return self._applier.recorded(result, self._brief)
        return {**planned_only(result), "containers": containers}

    def _within(self, planned: Mapping[str, Any]) -> dict[str, Any]:
        """A change may have no higher impact than was planned, and drained for."""
        return _as_failure(self._applier.run(**{} if planned["deferred"] else {"max_impact": planned["impact"]}))

    def _follow(self, planned: Mapping[str, Any]) -> dict[str, Any]:
        """Only what pods were evicted for. A new plan could take a vNPU whose pod has crashed in the meantime."""
        result = _as_failure(self._applier.run(plan=[as_change(chip) for chip in planned["chips"] if chip["managed"]]))
        if "differs_from_layout" not in planned:
            result.pop("differs_from_layout", None)
        return {**result, "deferred": [*planned["deferred"], *result.get("deferred", ())]}

    def change(self) -> dict[str, Any]:
        """For a host with no other step."""
        result = self._within(self._earlier("vnpu_result"))
        return self._recorded(result, run=self._run, begun=False, notes=[])

    def evict_and_change(self) -> dict[str, Any]:
        begun, cluster = self._earlier("__rollout_begun"), self._setup.cluster
        notes: list[str] = []
        result = self._change_in(cluster, begun["resumed"], notes) if cluster else self._within(begun["plan"])
        return self._recorded(result, run=self._run, begun=True, resumed=begun["resumed"], notes=notes)

    def _change_in(self, cluster: ClusterSettings, resumed: bool, notes: list[str]) -> dict[str, Any]:
        node, reread = KubernetesNode(cluster), self._earlier("__rollout_reread")
        planned = cast("LayoutResult", reread)
        result: dict[str, Any] = {"changed": False}
        try:
            pods = node.evict(planned, reread["containers"]) if planned["impact"] == Impact.DISRUPTIVE else []
            if pods and self._setup.defers:
                result = _all_deferred(reread)
                notes.append(f"{named(pods)} may own a device that would go")
            else:
                result = self._follow(reread)
                gone = vanishing_resources(planned, cluster.whole_resource)
                notes += [f"no longer offers {', '.join(gone)}"] if gone else []
                notes += [f"evicted {named(pods)}"] if pods else []
            if not result.get("failed") and (result["impact"] != Impact.NONE or resumed):
                node.refresh(cast("LayoutResult", result))
        except AscendError as error:
            result.update(error.as_result(), changed=result["changed"] or node.changed)
        return result

    def finish(self) -> dict[str, Any]:
        """Gives the node back, unless a step has failed; that failure is then passed on."""
        end, node = self._earlier("__rollout_end"), self._node()
        if end.get("run") == self._run:
            return end
        if node:
            node.release()
        return self._mark("absent") or {"run": self._run}
