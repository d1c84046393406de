# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Looks a layout's name up, and refuses a bad layout before the node is contacted."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from ansible.plugins.action.normal import ActionModule as NormalAction

from ..module_utils._apply.converge import NOTHING_PLANNED
from ..module_utils._errors import AscendError
from ..module_utils._planning.layout import parse_layout
from ..plugin_utils._fleet.actions import show_refused_diff
from ..plugin_utils._fleet.layouts import resolve
from ..plugin_utils._fleet.python import explain_old_python

if TYPE_CHECKING:
    from ..plugin_utils._fleet.results import HostResult


class ActionModule(NormalAction):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        arguments, task_vars = self._task.args, task_vars or {}
        if "layout" in arguments:
            try:
                rules = resolve(arguments["layout"], arguments.get("layouts"), "the option `layouts`")[1]
                parse_layout(rules)
            except AscendError as error:
                return {**NOTHING_PLANNED, "changed": False, **error.as_result()}
            self._task.args = {**arguments, "layout": rules, "layouts": None}
        result = explain_old_python(self, super().run(tmp, task_vars), task_vars)
        show_refused_diff(task_vars["inventory_hostname"], cast("HostResult", result))
        return result
