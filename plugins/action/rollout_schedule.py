# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import uuid
from typing import Any, ClassVar

from ansible.errors import AnsibleError

from ..module_utils._errors import AscendError
from ..module_utils._planning.values import invalid
from ..plugin_utils._fleet.actions import FleetAction, Host, user_path
from ..plugin_utils._fleet.assess import LAYOUT_REASONS, vanishing_resources
from ..plugin_utils._fleet.table import Row, fold, layout_row, render
from ..plugin_utils._kubernetes.clusters import Clusters, in_cluster
from ..plugin_utils._rollout.schedule import amount, batches

_HOOKS = ("rollout_before_tasks", "rollout_verify_tasks", "rollout_after_tasks")


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "batch": {"type": "raw", "required": True},
        "max_failures": {"type": "raw", "required": True},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if self._task.get_play().serial:
            raise invalid("The rollout role plans on every host and makes its own batches; take `serial` off the play")
        self._clusters = Clusters()
        planned = [self._plan(host) for host in self.hosts()]
        rows = [row for row, _kind in planned]
        work = {row.host: kind for row, kind in planned if kind}
        allowed = amount(arguments["max_failures"], len(work), "rollout_max_failures")
        groups = batches(list(work), arguments["batch"])
        refused = [row.host for row in rows if row.outcome.partition("failed: ")[2] in LAYOUT_REASONS]
        notes = [
            f"Batch {number}{' (canary)' * (number == 1)}: {fold(hosts)}" for number, hosts in enumerate(groups, 1)
        ]
        if refused:
            groups, notes = [], [f"No host is changed, since the layout is not valid for {fold(refused)}"]
        started = [] if self._task.check_mode else groups
        return {
            "table": [*(render(rows) if work else ()), *notes] or ["No host is due for a change"],
            "run": uuid.uuid4().hex,
            "rows": [list(row) for row in rows],
            "batches": started,
            "blocked": bool(refused),
            "max_failures": allowed,
            "hosts": {
                host: {"batch": number, "work": work[host]} for number, hosts in enumerate(started, 1) for host in hosts
            },
        }

    def _plan(self, host: Host) -> tuple[Row, str | None]:
        """The host's row before any change and, if it is due for one, its impact or "resume"."""
        name, plan = host.layout_name(), host.registered("__rollout_plan")
        try:
            host.layout()
        except AscendError as error:
            return layout_row(host.name, name, error.as_result(), ""), None
        busy = plan.get("reason") == "in_use" and (in_cluster(host) or host.get("rollout_before_tasks"))
        if busy:
            # The plan is valid, and the drain or the before-tasks may free the node.
            plan = {"changed": True, "chips": plan["chips"], "impact": plan["impact"]}
        row = layout_row(host.name, name, plan, "would change")
        if row.outcome not in ("ok", "would change"):
            return row, None
        resume = plan["impact"] == "none" and self._clusters.is_unfinished(host)
        if row.outcome == "ok" and not resume:
            return row, None
        self._check_hooks(host)
        if resume:
            return row._replace(outcome="would change", detail="finishing an earlier rollout"), "resume"
        obstacle = plan["impact"] != "none" and self._clusters.obstacle(host)
        if obstacle:
            return Row(host.name, name, "failed: kubernetes", obstacle, True), None
        gone = vanishing_resources(plan) if in_cluster(host) else []
        details = [row.detail, gone and f"no longer offers {', '.join(gone)}", busy and "in use when planned"]
        return row._replace(detail="; ".join(str(detail) for detail in details if detail)), plan["impact"]

    def _check_hooks(self, host: Host) -> None:
        """Ansible itself would read a broken file only once a node has been drained or changed."""
        for hook in filter(host.get, _HOOKS):
            path = user_path(str(host.get(hook)))
            if not path.is_file():
                raise invalid(f"{hook}: the file {path} does not exist")
            try:
                tasks = self._loader.load_from_file(str(path))
            except AnsibleError as error:
                raise invalid(f"{hook}: {path} cannot be read: {error}") from None
            if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
                raise invalid(f"{hook}: {path} is not a list of tasks")
