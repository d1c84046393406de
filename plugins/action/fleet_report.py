# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.files import named_path
from ..plugin_utils._fleet.outcomes import Summary
from ..plugin_utils._fleet.survey import audit, report


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "results": {"type": "str", "required": True},
        "dest": {"type": "str"},
        "prune": {"type": "bool", "default": False},
    }

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        records = self.each_record(arguments["results"])
        if arguments["dest"] is None:
            return audit(records)
        self.check_spelling("report")
        inventory = {*self.task_vars["groups"]["all"], *self.hosts}
        folder = named_path(arguments["dest"], "report_dir")
        return report(records, folder, inventory, arguments["prune"], self.check_mode)
