# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._packing import pack


class ActionModule(NodeAction):
    def _execute_module(self, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        result = super()._execute_module(module_name="npufleet.ascend.npu_facts", **options)
        facts = result.get("ansible_facts", {})  # may also hold the interpreter that Ansible has discovered
        return {**result, "packed_facts": pack(facts.pop("ascend"))} if "ascend" in facts else result
