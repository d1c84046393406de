# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..plugin_utils._fleet.node_action import NodeAction
from ..plugin_utils._fleet.packing import pack


class ActionModule(NodeAction):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Not by overriding _execute_module, which Mitogen replaces.
        own_name, self._task.action = self._task.action, "npufleet.ascend.npu_facts"
        try:
            result = super().run(tmp, task_vars)
        finally:
            self._task.action = own_name
        facts = result.get("ansible_facts", {})  # may also hold the interpreter that Ansible has discovered
        return {**result, "packed_facts": pack(facts.pop("ascend"))} if "ascend" in facts else result
