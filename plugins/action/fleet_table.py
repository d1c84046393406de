# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.table import as_result, layout_row


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"results": {"type": "str", "required": True}}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        changed = "would change" if self._task.check_mode else "changed"
        rows = [
            layout_row(host.name, host.layout_name(), host.registered(arguments["results"]), changed)
            for host in self.hosts()
        ]
        return {**as_result(rows), "unreachable_hosts": [row.host for row in rows if row.outcome == "unreachable"]}
