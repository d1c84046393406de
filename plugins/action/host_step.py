# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from ..module_utils._errors import AscendError, Reason
from ..module_utils._planning.policy import OnBusy
from ..plugin_utils._fleet.actions import HostAction
from ..plugin_utils._fleet.applying import Applier, apply_host, planned_only
from ..plugin_utils._fleet.results import last_run
from ..plugin_utils._rollout.host import HostRollout

if TYPE_CHECKING:
    from ..plugin_utils._fleet.results import HostResult

_ROLLOUT_STEPS = {
    "rollout_plan": HostRollout.plan,
    "replan": HostRollout.replan,
    "begin": HostRollout.begin,
    "cordon": HostRollout.cordon,
    "reread": HostRollout.reread,
    "change": HostRollout.change,
    "evict_and_change": HostRollout.evict_and_change,
    "finish": HostRollout.finish,
}
_OFFLINE_ROLES = ("validate", "plan", "capacity")
_SURVEYS = {"report": ["min", "cann"], "export": ["min"]}


class ActionModule(HostAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "step": {
            "type": "str",
            "required": True,
            "choices": ["apply", *_SURVEYS, *_OFFLINE_ROLES, *_ROLLOUT_STEPS],
        }
    }

    def perform(self, arguments: dict[str, Any]) -> HostResult:
        step, brief = arguments["step"], "__ascend_playbook" in self.task_vars
        if step in _OFFLINE_ROLES and (step != "plan" or self.variables.get("plan_facts")):
            return self._dated({"intent": self.intent(step, unused_too=step == "validate").save()})
        if self._task.delegate_to not in (None, self.host):
            problem = f"`delegate_to` would take {self._task.delegate_to} for {self.host}. Take it off the role"
            raise AscendError(Reason.INVALID_OPTION, problem)
        if step == "apply":
            return apply_host(self, brief)
        if step == "plan":
            applier = Applier(self, "plan", follows_plans=False)
            return self._dated(applier.recorded(planned_only(applier.run(on_busy=OnBusy.FAIL.value))))
        if step in _SURVEYS:
            return self._dated(self.survey(step, gather_subset=_SURVEYS[step], **self.node_options(step)))
        self._require_lockstep()
        result = _ROLLOUT_STEPS[step](HostRollout(self, brief))
        return self._dated(result) if step == "rollout_plan" else result  # later steps carry the schedule's id

    def _dated(self, result: HostResult) -> HostResult:
        return {**result, "since": last_run(self.task_vars)}

    def _require_lockstep(self) -> None:
        play = self._task.get_play()
        if play.serial:
            problem = "plans on every host and makes its own batches; take `serial` off the play"
        elif str(play.strategy).endswith(("free", "host_pinned")):
            problem = f"needs its hosts to keep step; give the play `strategy: linear`, not {play.strategy}"
        else:
            return
        raise AscendError(Reason.INVALID_OPTION, f"The rollout role {problem}")
