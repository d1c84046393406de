# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The rollout role's bookkeeping: its schedule, the gate before each batch, and the closing table."""

from __future__ import annotations

import uuid
from typing import Any, ClassVar

from ..module_utils._errors import AscendError
from ..plugin_utils._assess import LAYOUT_REASONS, vanishing_resources
from ..plugin_utils._controller import FleetAction, Host, user_path
from ..plugin_utils._kubernetes import Kubectl, checked_name, mark, words
from ..plugin_utils._schedule import amount, batches
from ..plugin_utils._table import Row, as_result, fold, layout_row, render, wrap

_HOOKS = ("rollout_before_tasks", "rollout_verify_tasks", "rollout_after_tasks")


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "step": {"type": "str", "choices": ["schedule", "gate", "summary"], "required": True},
        "batch": {"type": "raw"},
        "max_failures": {"type": "raw"},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._clusters: dict[tuple[str, ...], dict[str, Any]] = {}
        if arguments["step"] == "schedule":
            return self._schedule(arguments["batch"], arguments["max_failures"])
        schedule = self.task_vars["__rollout_schedule"]
        return self._gate(schedule, int(arguments["batch"])) if arguments["step"] == "gate" else self._summary(schedule)

    def _kubernetes_node(self, host: Host) -> dict[str, Any] | None:
        drain = host.get("rollout_drain")
        if drain not in ("none", "kubernetes"):
            raise AscendError("invalid_layout", f"rollout_drain must be none or kubernetes, not {drain!r}")
        if drain == "none":
            return None
        command = tuple(words(host.get("rollout_kubectl")))
        if command not in self._clusters:
            self._clusters[command] = Kubectl(command).nodes()
        return self._clusters[command].get(str(host.get("rollout_node_name")), {})

    def _plan_row(self, host: Host) -> tuple[Row, str | None]:
        """The host's row before any change and, if it is due for one, the most that it may do."""
        name, plan = host.layout_name(), host.registered("__rollout_plan")
        try:
            host.layout()
        except AscendError as error:
            return layout_row(host.name, name, error.as_result(), ""), None
        if plan.get("reason") == "in_use":
            # The plan is valid, and the drain or the before-tasks may free the node.
            plan = {"changed": True, "chips": plan["chips"], "impact": plan["impact"]}
        row = layout_row(host.name, name, plan, "would change")
        if row.outcome not in ("ok", "would change"):
            return row, None
        node = self._kubernetes_node(host)
        if row.outcome == "ok" and not (node and mark(node)):
            return row, None
        if node == {}:
            node_name = checked_name(str(host.get("rollout_node_name")))
            return Row(host.name, name, "failed: kubernetes", f"no node {node_name}; set rollout_node_name", True), None
        for path in (user_path(host.get(hook)) for hook in _HOOKS if host.get(hook)):
            if not path.is_file():
                raise AscendError("invalid_layout", f"The task file {path} does not exist")
        if row.outcome == "ok":
            return row._replace(outcome="would change", detail="finishing an earlier rollout"), "resume"
        gone = vanishing_resources(plan)
        row = row._replace(detail=f"{row.detail}; no longer offers {', '.join(gone)}") if gone else row
        return row, "resume" if plan["impact"] == "none" and node and mark(node) else plan["impact"]

    def _schedule(self, batch: Any, max_failures: Any) -> dict[str, Any]:
        planned = [self._plan_row(host) for host in self.hosts()]
        rows = [pair[0] for pair in planned]
        work = {row.host: kind for row, kind in planned if kind}
        allowed = amount(max_failures, len(work), "rollout_max_failures")
        groups = batches(list(work), batch)
        invalid = [row.host for row in rows if row.outcome.partition("failed: ")[2] in LAYOUT_REASONS]
        notes = [
            f"Batch {number}{' (canary)' * (number == 1)}: {fold(hosts)}" for number, hosts in enumerate(groups, 1)
        ]
        if invalid:
            groups, notes = [], [f"No host is changed, since the layout is not valid for {fold(invalid)}"]
        started = [] if self._task.check_mode else groups
        return {
            "table": [*(render(rows) if work else ()), *notes] or ["No host needs a change"],
            "run": uuid.uuid4().hex,
            "rows": [list(row) for row in rows],
            "batches": started,
            "blocked": bool(invalid),
            "max_failures": allowed,
            "hosts": {
                host: {"batch": number, "work": work[host]} for number, hosts in enumerate(started, 1) for host in hosts
            },
        }

    def _last_gate(self, schedule: dict[str, Any]) -> dict[str, Any]:
        gate = self.task_vars.get("__rollout_gate") or {}
        return gate if gate.get("run") == schedule["run"] else {"batch": 0, "last_started": 0, "failures": 0}

    def _gate(self, schedule: dict[str, Any], batch: int) -> dict[str, Any]:
        last = self._last_gate(schedule)
        failures = last["failures"]
        if last["last_started"] == last["batch"] > 0:
            previous = self.hosts(schedule["batches"][last["batch"] - 1])
            failures += sum(_error(host, schedule) is not None for host in previous)
        proceed = failures <= schedule["max_failures"] and last["last_started"] == last["batch"] < batch
        title = f"Batch {batch} of {len(schedule['batches'])}, {failures} failed so far"
        return {
            "run": schedule["run"],
            "batch": batch,
            "last_started": batch if proceed else last["last_started"],
            "failures": failures,
            "proceed": proceed,
            "progress": f"{title}: {fold(schedule['batches'][batch - 1]) if proceed else 'not started'}",
        }

    def _summary(self, schedule: dict[str, Any]) -> dict[str, Any]:
        rows = {str(row[0]): Row(*row) for row in schedule["rows"]}
        if schedule["blocked"]:
            due = [row for row in rows.values() if row.outcome == "would change"]
            rows.update({row.host: row._replace(outcome="not started") for row in due})
        last_started = self._last_gate(schedule)["last_started"]
        failed = []
        for host in self.hosts(list(schedule["hosts"])):
            row, error = rows[host.name], _error(host, schedule)
            if schedule["hosts"][host.name]["batch"] > last_started:
                rows[host.name] = row._replace(outcome="not started")
            elif error is None:
                rows[host.name] = row._replace(outcome="changed")
            else:
                rows[host.name] = layout_row(host.name, row.layout, error, "")
                failed.append(host)
        notes = []
        try:
            cordoned = [
                host.name for host in failed if (self._kubernetes_node(host) or {}).get("spec", {}).get("unschedulable")
            ]
            notes += wrap(f"Still cordoned: {fold(cordoned)}", 120) if cordoned else []
        except AscendError as problem:
            notes.append(f"Failed hosts may still be cordoned: {problem}")
        if last_started < len(schedule["batches"]):
            notes.append("Stopped past rollout_max_failures. A rerun continues with the hosts that are left.")
        return as_result(list(rows.values()), notes)


def _error(host: Host, schedule: dict[str, Any]) -> dict[str, Any] | None:
    """How a host of a started batch failed. One that left no outcome was lost on the way."""
    outcome = host.registered("__rollout_outcome")
    if outcome.get("run") != schedule["run"]:
        return {"unreachable": True}
    return {**outcome["error"], "failed": True} if outcome["error"] else None
