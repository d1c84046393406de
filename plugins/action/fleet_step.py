# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar, cast

from ..module_utils._errors import AscendError, Reason
from ..plugin_utils._capacity.run import run_capacity
from ..plugin_utils._export.effect import Sources
from ..plugin_utils._fleet import store
from ..plugin_utils._fleet.actions import FleetAction
from ..plugin_utils._fleet.files import named_path
from ..plugin_utils._fleet.outcomes import Summary
from ..plugin_utils._fleet.targets import choose_targets
from ..plugin_utils._fleet.variables import Variables, structured
from ..plugin_utils._plans.run import live_plans, saved_plans, write_plan
from ..plugin_utils._rollout.naming import Inventory
from ..plugin_utils._rollout.progress import Progress
from ..plugin_utils._rollout.schedule import Schedule, make_schedule


class ActionModule(FleetAction):
    """Each step is the method of that name, which reads the variables of the role that it belongs to."""

    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "step": {
            "type": "str",
            "required": True,
            "choices": ["targets", "plan", "capacity", "schedule", "gate", "close"],
        },
        "results": {"type": "str"},
    }

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        summary: Summary = getattr(self, f"_{arguments['step']}")(arguments["results"])
        return summary

    def _path(self, variable: str) -> Path:
        return named_path(self.variables.get(variable), variable)

    def _targets(self, _results: str | None) -> Summary:
        return choose_targets(self.variables, self.task_vars["hostvars"], self.hosts)

    def _plan(self, results: str | None) -> Summary:
        self.check_spelling("plan")
        if self._task.get_play().serial:
            raise AscendError(Reason.INVALID_OPTION, "A plan covers all hosts at once; take `serial` off the play")
        if self.variables.get("vnpu_undo"):
            raise AscendError(
                Reason.INVALID_OPTION, "plan does not take vnpu_undo. To see what an undo would do, run apply --check"
            )
        if results and not self.variables.get("plan_facts"):
            plans = live_plans(self.records(results))
        else:
            plans = saved_plans(self.intents(results, "plan"), store.load(self._path("plan_facts")))
        return write_plan(plans, self._path("plan_dir"), self.check_mode)

    def _capacity(self, results: str | None) -> Summary:
        self.check_spelling("capacity")
        limit = self.variables.options({"limit": "capacity_time_limit"}, {"limit": {"type": "float"}})
        if not limit.get("limit"):
            raise AscendError(Reason.INVALID_OPTION, "capacity_time_limit must be a number of seconds above 0")
        return run_capacity(
            self.intents(results, "capacity"),
            store.load(self._path("capacity_facts")),
            self.task_vars["groups"],
            self._demand(),
            self._path("capacity_dir"),
            self.check_mode,
            limit["limit"],
            Sources.of(self.task_vars),
        )

    def _demand(self) -> Any:
        """One for the whole run: the play's, or the one that inventory gives its hosts."""
        name, hostvars = "capacity_wanted", self.task_vars["hostvars"]
        own = self.variables.get(name)
        if own != Variables(hostvars[self.task_vars["inventory_hostname"]]).get(name):
            return structured(own, name)
        first_host, wanted = None, None
        for host in self.hosts:
            its = Variables(hostvars[host]).get(name)
            if its is not None and first_host is None:
                first_host, wanted = host, its
            elif its is not None and its != wanted:
                problem = f"{first_host} and {host} have different {name}; set it once, for all hosts"
                raise AscendError(Reason.INVALID_OPTION, problem)
        return structured(wanted, name)

    def _schedule(self, results: str) -> Summary:
        limits = self.variables.get("rollout_batch"), self.variables.get("rollout_max_failures")
        closed_later = "__ascend_playbook" in self.task_vars
        order = {host: place for place, host in enumerate(self.task_vars["ansible_play_batch"])}  # the play's `order`
        records = sorted(self.records(results), key=lambda record: order.get(record.host, len(order)))
        inventory = Inventory(self.task_vars["groups"].get("ascend", ()), self.task_vars["hostvars"])
        return make_schedule(records, inventory, *limits, self._loader.load_from_file, closed_later, self.check_mode)

    def _progress(self) -> Progress:
        schedule = cast(Schedule, self.task_vars["__rollout_schedule"])
        return Progress(schedule, self.registered("__rollout_gate"), self.registered_on)

    def _gate(self, _results: str | None) -> Summary:
        return self._progress().gate(int(self.task_vars["__rollout_batch"]))

    def _close(self, results: str) -> Summary:
        left_alone = self.variables.get("__rollout_left_alone") or {}
        return self._progress().close(
            self.records(results), self.task_vars["ansible_play_hosts"], left_alone, self.check_mode
        )
