# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Looks a layout's name up, and refuses a bad layout before the node is contacted."""

from __future__ import annotations

from typing import Any

from ..module_utils._errors import AscendError
from ..module_utils._planning.layout import parse_layout
from ..plugin_utils._fleet.layouts import resolve
from ..plugin_utils._fleet.node_action import NodeAction


class ActionModule(NodeAction):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        arguments = self._task.args
        if "layout" in arguments:
            try:
                rules = resolve(arguments["layout"], arguments.get("layouts"))[1]
                parse_layout(rules)
            except AscendError as error:
                return {**error.as_result(), "changed": False, "chips": [], "impact": "none", "vnpus": None}
            self._task.args = {**arguments, "layout": rules, "layouts": None}
        return super().run(tmp, task_vars)
