# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import Any

from ..module_utils._errors import AscendError
from ..plugin_utils._fleet.actions import FleetAction, Host
from ..plugin_utils._fleet.table import Row, as_result, fold, layout_row, wrap
from ..plugin_utils._kubernetes.clusters import Clusters
from ..plugin_utils._rollout.progress import host_error, last_gate


class ActionModule(FleetAction):
    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        schedule = self.task_vars["__rollout_schedule"]
        rows = {str(row[0]): Row(*row) for row in schedule["rows"]}
        if schedule["blocked"]:
            due = [row for row in rows.values() if row.outcome == "would change"]
            rows.update({row.host: row._replace(outcome="not started") for row in due})
        last_started = last_gate(self.task_vars)["last_started"]
        for host in self.hosts(list(schedule["hosts"])):
            row, error = rows[host.name], host_error(host, schedule)
            if schedule["hosts"][host.name]["batch"] > last_started:
                rows[host.name] = row._replace(outcome="not started")
            elif error is None:
                rows[host.name] = row._replace(outcome="changed")
            else:
                rows[host.name] = layout_row(host.name, row.layout, error, "")
        notes = _cordoned(list(self.hosts([row.host for row in rows.values() if row.fails])))
        if last_started < len(schedule["batches"]):
            notes.append("Stopped past rollout_max_failures. A rerun continues with the hosts that are left.")
        return as_result(list(rows.values()), notes)


def _cordoned(failed: list[Host]) -> list[str]:
    clusters = Clusters()
    try:
        names = [host.name for host in failed if clusters.is_cordoned(host)]
    except AscendError as error:
        return [f"Failed hosts may still be cordoned: {error}"]
    return wrap(f"Still cordoned: {fold(names)}", 120) if names else []
