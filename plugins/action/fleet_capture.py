# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._export.run import write_captures
from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.files import named_path
from ..plugin_utils._fleet.outcomes import Summary


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {name: {"type": "str", "required": True} for name in ("results", "dest")}

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        dest = named_path(arguments["dest"], "capture_file")
        return write_captures(self.records(arguments["results"]), dest, self.check_mode)
