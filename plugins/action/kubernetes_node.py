# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, ClassVar

from ..module_utils._errors import AscendError, Reason
from ..plugin_utils._fleet.actions import ControllerAction
from ..plugin_utils._kubernetes.node import KubernetesNode
from ..plugin_utils._kubernetes.settings import ClusterSettings, Evict


def _check_results(step: str, planned: dict[str, Any] | None, applied: dict[str, Any]) -> None:
    if step == "refresh" and (applied.get("failed") or None in (applied.get("vnpus"), applied.get("chips"))):
        message = "The step refresh needs `applied`: the result of a vnpu_layout that passed"
        raise AscendError(Reason.INVALID_OPTION, message)
    if step == "drain" and planned is not None:
        if planned.get("reason", Reason.IN_USE) != Reason.IN_USE:
            raise AscendError(Reason.INVALID_OPTION, f"Nothing was evicted for a refused plan: {planned.get('msg')}")
        if not {"chips", "workloads"} <= planned.keys():
            raise AscendError(Reason.INVALID_OPTION, "`planned` must be the result of vnpu_layout in check mode")


class ActionModule(ControllerAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        **{field.name: {"type": "raw"} for field in fields(ClusterSettings)},
        "name": {"type": "str", "required": True},
        "step": {"type": "str", "choices": ["claim", "cordon", "drain", "refresh", "release"], "required": True},
        "planned": {"type": "dict"},
        "applied": {"type": "dict"},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        step, planned, applied = arguments["step"], arguments["planned"], arguments["applied"]
        settings = ClusterSettings.from_options(arguments)
        _check_results(step, planned, applied or {})
        if step == "drain" and planned is None:
            if arguments["evict"] and settings.evict is Evict.AFFECTED:
                raise AscendError(Reason.INVALID_OPTION, "`evict: affected` needs `planned`")
            settings, planned = replace(settings, evict=Evict.NODE), {"chips": []}
        node, result = KubernetesNode(settings, self._task.check_mode), {}
        try:
            if step == "drain":
                node.cordon()
                result["evicted"] = node.evict(planned)
            elif step == "refresh":
                node.refresh(applied)
            else:
                {"claim": node.claim, "cordon": node.cordon, "release": node.release}[step]()
        except AscendError as error:
            return {**error.as_result(), "changed": node.changed}
        return {**result, "changed": node.changed}
