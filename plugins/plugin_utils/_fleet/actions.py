"""The bases of our actions: for a step on the controller, for one host's step, and for the whole fleet's."""

from __future__ import annotations

import difflib
import gc
import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import callback_loader
from ansible.utils.display import Display

from ...module_utils._errors import AscendError, Reason
from .intent import Intent, read_intent
from .outcomes import Summary
from .python import explain_old_python
from .records import Record
from .results import from_registered, last_run
from .spelling import check_spelling, check_task_spelling
from .table import as_result
from .variables import Variables

if TYPE_CHECKING:
    from .results import HostResult


class RanOnce(AscendError):
    """`run_once` on a role has given every host the record of one."""


def show_refused_diff(host: str, result: HostResult) -> None:
    """Ansible shows the diff only of a task that has changed something, and a busy host's is the one to see."""
    if result.get("failed") and result.get("diff"):
        before, after = (result["diff"][side].splitlines(keepends=True) for side in ("before", "after"))
        Display().display("".join(difflib.unified_diff(before, after, f"before: {host}", f"after: {host} (refused)")))


class ControllerAction(ActionBase):
    """Opens no connection, and so never escalates."""

    _requires_connection = False
    ARGUMENTS: ClassVar[dict[str, Any]] = {}

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        gc.freeze()  # this worker is a fork of the controller, whose objects a collection would copy page by page
        self.task_vars = task_vars or {}
        self.variables = Variables(self.task_vars, self._templar.template)
        self.check_mode = bool(self._task.check_mode)
        arguments = self.validate_argument_spec(self.ARGUMENTS)[1]
        try:
            return {"changed": False, **self.perform(arguments)}
        except AscendError as error:
            return error.as_result()
        except OSError as error:
            return AscendError(Reason.INVALID_FILE, str(error)).as_result()

    def perform(self, arguments: dict[str, Any]) -> Mapping[str, Any]:
        raise NotImplementedError

    def registered(self, variable: str) -> HostResult:
        return from_registered(self.task_vars.get(variable))


class HostAction(ControllerAction):
    """One host's step. It sees the variables that Ansible gives the host, and may run modules on it."""

    _requires_connection = True

    @property
    def host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    def intent(self, role: str, unused_too: bool = False) -> Intent:
        intent = read_intent(self.host, self.variables, unused_too)
        return _spelt_right(intent, partial(check_task_spelling, self.task_vars, role))

    def node_options(self, role: str) -> dict[str, Any]:
        """The role's own, else those for all roles. A template in its defaults would cost each host 10 ms."""
        options = {}
        for option in ("root", "timeout"):
            own = self.variables.get(f"{role}_{option}")
            options[option] = self.variables.get(f"ascend_{option}") if own is None else own
        return {option: value for option, value in options.items() if value is not None}

    def survey(self, role: str, **arguments: Any) -> HostResult:
        """The host's facts and its intent. `arguments` are those of npu_facts."""
        result = self.run_module("npufleet.ascend.npu_facts", **arguments)
        # The rest of ansible_facts is the interpreter that Ansible has discovered.
        facts = result.get("ansible_facts", {}).pop("ascend", None)
        return {**result, "facts": facts, "intent": self.intent(role).save()}

    def run_module(self, name: str, **arguments: Any) -> HostResult:
        try:
            result = self._execute_module(module_name=name, module_args=arguments, task_vars=self.task_vars)
            result = explain_old_python(self, result, self.task_vars)
        except AnsibleConnectionFailure as error:
            return {"changed": False, "unreachable": True, "msg": str(error)}
        result.pop("invocation", None)
        return cast("HostResult", result)


class FleetAction(ControllerAction):
    """Runs once for all hosts of the play, those that have failed or are unreachable included."""

    BYPASS_HOST_LOOP = True

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        result = {"run": uuid.uuid4().hex, **as_result(self.summarize(arguments))}
        # JSON keeps the lines of a list aligned, and YAML those of a text.
        return {**result, "table": "\n".join(result["table"])} if _result_format() == "yaml" else result

    def summarize(self, arguments: dict[str, Any]) -> Summary:
        raise NotImplementedError

    def check_spelling(self, role: str) -> None:
        """Before a file is written to a place that a misspelt variable has chosen."""
        check_task_spelling(self.task_vars, role)

    @property
    def hosts(self) -> list[str]:
        return [str(name) for name in self.task_vars["ansible_play_hosts_all"]]

    def registered_on(self, host: str, variable: str) -> HostResult:
        return from_registered(self.task_vars["hostvars"].raw_get(host).get(variable))

    def _results(self, variable: str) -> Iterator[tuple[str, HostResult]]:
        """A host of the play that has no result of this call was left out by a condition, or awaits its `serial`."""
        present, without = set(self.task_vars["ansible_play_hosts"]), []
        in_other_batches = present.difference(self.task_vars["ansible_play_batch"])
        for host in self.hosts:
            values = self.task_vars["hostvars"].raw_get(host)
            result = from_registered(values.get(variable))
            if result and (result.get("since", last_run(values)) == last_run(values) or host in in_other_batches):
                yield host, result
            else:
                without.append(host)
        skipped = present if len(without) < len(self.hosts) else ()
        for host in without:
            yield host, {"skipped": True} if host in skipped else {}

    def each_record(self, variable: str) -> Iterator[Record]:
        for host, result in self._results(variable):
            intent = Intent.load(result["intent"]) if "intent" in result else self._inventory_intent(host)
            if intent.host != host:
                problem = f"{host} has the result of {intent.host}. Each host needs its own, so take `run_once` off"
                raise RanOnce(Reason.INVALID_OPTION, problem)
            yield Record(intent, result)

    def records(self, variable: str) -> list[Record]:
        return list(self.each_record(variable))

    def intents(self, variable: str | None, role: str, unused_too: bool = False) -> list[Intent]:
        """From each host's step or, without `variable`, from inventory alone, which is ten times quicker."""
        if variable:
            return [record.intent for record in self.records(variable) if not record.result.get("skipped")]
        first = str(self.task_vars["inventory_hostname"])
        if read_intent(first, self.variables, unused_too).save() != self._inventory_intent(first, unused_too).save():
            raise AscendError(
                Reason.INVALID_OPTION,
                f"The play sets vnpu_ variables, which this task cannot see on other hosts. Use the role {role}",
            )
        intents = []
        for host in self.hosts:
            values = self.task_vars["hostvars"][host]
            intent = read_intent(host, Variables(values), unused_too)
            intents.append(_spelt_right(intent, partial(check_spelling, values, role, values.__contains__)))
        return intents

    def _inventory_intent(self, host: str, unused_too: bool = False) -> Intent:
        return read_intent(host, Variables(self.task_vars["hostvars"][host]), unused_too)


def _spelt_right(intent: Intent, check: Callable[[], None]) -> Intent:
    try:
        check()
    except AscendError as error:
        return Intent(intent.host, intent.layout, problem=error)
    return intent


def _result_format() -> str:
    callback_loader.get("default", class_only=True)  # which declares the setting
    return str(constants.config.get_config_value("result_format", plugin_type="callback", plugin_name="default"))
