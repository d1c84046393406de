# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..module_utils._errors import AscendError
from ..plugin_utils._export.host_vars import render_host_vars, target_file
from ..plugin_utils._fleet.actions import FleetAction, user_path
from ..plugin_utils._fleet.packing import unpack
from ..plugin_utils._fleet.table import Row, as_result, failure


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "results": {"type": "str", "required": True},
        "dest": {"type": "str", "required": True},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        folder = user_path(arguments["dest"])
        rows = []
        for host in self.hosts():
            result = host.registered(arguments["results"])
            failed = failure(host.name, "-", result, "packed_facts")
            rows.append(failed or self._export(folder, host.name, unpack(result["packed_facts"])))
        changed = any(row.outcome in ("written", "would write") for row in rows)
        return {**as_result(rows, [f"Folder: {folder / 'host_vars'}"]), "changed": changed}

    def _export(self, folder: Path, host: str, facts: dict[str, Any]) -> Row:
        if facts["state"] == "no_hardware":
            return Row(host, "-", "left out", "no Ascend hardware")
        if all(chip["partitionable"] is None for chip in facts["chips"]):
            errors = facts["errors"] + [error for chip in facts["chips"] for error in chip["errors"]]
            return Row(host, "-", "failed: unreadable", "; ".join(dict.fromkeys(errors)), True)
        text = render_host_vars(facts)
        try:
            differs = self.write(target_file(folder, host), text)
        except AscendError as error:
            return Row(host, "-", f"failed: {error.reason}", str(error), True)
        outcome = "ok" if not differs else "would write" if self._task.check_mode else "written"
        return Row(host, "-", outcome, "some chips are ignored; see the file" if "ignore: true" in text else "")
