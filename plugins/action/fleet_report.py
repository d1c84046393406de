# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._fleet import store
from ..plugin_utils._fleet.actions import FleetAction, user_path
from ..plugin_utils._fleet.findings import audit
from ..plugin_utils._fleet.packing import unpack
from ..plugin_utils._fleet.table import Row, as_result, failure
from ..plugin_utils._report.page import render_page
from ..plugin_utils._report.sheets import render_csv

_NEVER_READ: dict[str, Any] = {"gathered_at": None, "drifted_chips": [], "facts": None}


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"results": {"type": "str", "required": True}, "dest": {"type": "str"}}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        folder = user_path(arguments["dest"]) if arguments["dest"] else None
        entries: dict[str, Any] = self._saved_entries(folder / "fleet.json") if folder else {}
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        rows = []
        entry: dict[str, Any]
        for host in self.hosts():
            result = host.registered(arguments["results"])
            row = failure(host.name, host.layout_name(), result, "packed_facts")
            if row:
                # Its last facts stay, under their own time.
                status = "unreachable" if row.outcome == "unreachable" else "failed"
                entry = {
                    "layout": row.layout,
                    "status": status,
                    "findings": [{"kind": status, "text": row.detail or status}],
                }
                entry = {**entries.get(host.name, _NEVER_READ), **entry}
            else:
                facts = unpack(result["packed_facts"])
                entry = {"gathered_at": now, **audit(host, facts), "facts": facts}
                detail = "; ".join(finding["text"] for finding in entry["findings"])
                row = Row(host.name, entry["layout"], entry["status"], detail, bool(detail) and not folder)
            rows.append(row)
            if folder:
                entries[host.name] = entry
        if not folder:
            return as_result(rows)
        files = {"fleet.html": render_page, "vnpus.csv": render_csv, "fleet.json": store.dump}
        written = [self.write(folder / name, render(entries)) for name, render in files.items()]
        return {**as_result(rows, [f"Report: {folder / 'fleet.html'}"]), "changed": any(written)}

    def _saved_entries(self, path: Path) -> dict[str, Any]:
        """Hosts outside this run keep their entries. A run without --limit drops those that inventory has lost."""
        saved = store.load(path) if path.exists() else {}
        known = set(saved if self.task_vars.get("ansible_limit") else self.task_vars["groups"]["all"])
        for name in saved.keys() - known:
            del saved[name]
        return saved
