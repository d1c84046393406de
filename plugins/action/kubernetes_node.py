# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet.actions import ControllerAction
from ..plugin_utils._kubernetes.node import Kubectl, KubernetesNode, words


class ActionModule(ControllerAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "name": {"type": "str", "required": True},
        "step": {"type": "str", "choices": ["claim", "drain", "refresh", "release"], "required": True},
        "kubectl": {"type": "raw", "default": "kubectl"},
        "timeout": {"type": "int", "default": 600},
        "drain_args": {"type": "raw", "default": []},
        "plugin_namespace": {"type": "str", "default": "kube-system"},
        "plugin_selector": {"type": "str", "default": "name=ascend-device-plugin-ds"},
        "applied": {"type": "dict"},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        node = KubernetesNode(Kubectl(arguments["kubectl"]), arguments["name"], max(1, arguments["timeout"]))
        step, applied = arguments["step"], arguments["applied"]
        if step == "refresh" and (applied or {}).get("vnpus") is None:
            return {"failed": True, "msg": "The step refresh needs `applied`: the result of a vnpu_layout that passed"}
        if self._task.check_mode:
            return {"changed": True}
        if step == "refresh":
            node.refresh(arguments["plugin_namespace"], arguments["plugin_selector"], applied)
        elif step == "release":
            node.release()
        else:
            node.claim(step == "drain", words(arguments["drain_args"]))
        return {"changed": True}
