# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.closing import sum_up_apply
from ..plugin_utils._fleet.outcomes import Summary


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "results": {"type": "str", "required": True},
        "left_alone": {"type": "dict", "default": {}},
    }

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        return sum_up_apply(self.records(arguments["results"]), arguments["left_alone"], self.check_mode)
