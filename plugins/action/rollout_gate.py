# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.table import fold
from ..plugin_utils._rollout.progress import host_error, last_gate


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"batch": {"type": "int", "required": True}}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        schedule, last, batch = self.task_vars["__rollout_schedule"], last_gate(self.task_vars), arguments["batch"]
        failures, its_turn = last["failures"], batch == last["last_started"] + 1
        if its_turn and batch > 1:
            previous = self.hosts(schedule["batches"][batch - 2])
            failures += sum(host_error(host, schedule) is not None for host in previous)
        proceed = its_turn and failures <= schedule["max_failures"]
        title = f"Batch {batch} of {len(schedule['batches'])}, {failures} failed so far"
        return {
            "run": schedule["run"],
            "last_started": batch if proceed else last["last_started"],
            "failures": failures,
            "proceed": proceed,
            "progress": f"{title}: {fold(schedule['batches'][batch - 1]) if proceed else 'not started'}",
        }
