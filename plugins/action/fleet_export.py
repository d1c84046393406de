# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._export.effect import Sources
from ..plugin_utils._export.run import export
from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.files import named_path
from ..plugin_utils._fleet.outcomes import Summary


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {name: {"type": "str", "required": True} for name in ("results", "dest")}

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        self.check_spelling("export")
        folder, sources = named_path(arguments["dest"], "export_dir"), Sources.of(self.task_vars)
        return export(self.records(arguments["results"]), folder, self.check_mode, sources)
