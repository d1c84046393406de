"""The base of actions that work on the controller. They open no connection, and so never escalate."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any, ClassVar, Iterator, Mapping

from ansible import constants
from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import callback_loader

from ...module_utils._errors import AscendError
from ...module_utils._planning.model import Impact
from ...module_utils._planning.values import invalid, shown
from .layouts import INLINE, resolve

_FLEET_WIDE = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")


class Host:
    """One host's variables, each templated only when asked for."""

    def __init__(self, name: str, variables: Mapping[str, Any], templar: Any) -> None:
        self.name, self._variables, self._templar = name, variables, templar

    def registered(self, variable: str) -> Any:
        """A task's result, untemplated: it is large, and holds text from the node."""
        return self._variables.get(variable) or {}

    def get(self, variable: str, default: Any = None) -> Any:
        if self._variables.get(variable) is None:
            return default
        self._templar.available_variables = self._variables
        try:
            return self._templar.template(self._variables[variable])
        except AnsibleError as error:
            raise invalid(f"{variable} cannot be templated: {error}") from None

    def layout(self) -> tuple[str, Any]:
        """The layout's name and rules, or ("-", None) for a host that is left alone."""
        layout = self.get("vnpu_layout")
        if layout is None:
            return "-", None
        name, rules = resolve(layout, None if isinstance(layout, list) else self.get("vnpu_layouts"))
        if rules is None:
            raise invalid(f"Layout {name} is empty; a layout that changes nothing is `[]`")
        return name, rules

    def layout_name(self) -> str:
        try:
            layout = self.get("vnpu_layout", "-")
        except AscendError:
            return "?"
        return str(layout).strip() if isinstance(layout, (str, int)) and "{" not in str(layout) else INLINE

    def plan_options(self) -> tuple[bool, str]:
        persist, max_impact = self.get("vnpu_persist", True), self.get("vnpu_max_impact", "disruptive")
        if max_impact not in list(Impact):
            raise invalid(f"vnpu_max_impact must be one of {', '.join(Impact)}, not {shown(max_impact)}")
        try:
            return boolean(persist), max_impact
        except TypeError:
            raise invalid(f"vnpu_persist must be true or false, not {shown(persist)}") from None


class ControllerAction(ActionBase):
    _requires_connection = False
    ARGUMENTS: ClassVar[dict[str, Any]] = {}

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.task_vars = task_vars or {}
        arguments = self.validate_argument_spec(self.ARGUMENTS)[1]
        try:
            return {"changed": False, **self.perform(arguments)}
        except AscendError as error:
            return error.as_result()
        except OSError as error:
            return {"failed": True, "msg": str(error)}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def write(self, path: Path, text: str) -> bool:
        """Replace a file in one step, unless in check mode. Gives whether it differed."""
        content = text.encode(errors="replace")
        if path.is_file() and path.read_bytes() == content:
            return False
        if not self._task.check_mode:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
                Path(folder, "draft").write_bytes(content)
                os.replace(Path(folder, "draft"), path)
        return True


class FleetAction(ControllerAction):
    """Runs once for all hosts of the play, those that have failed or are unreachable included."""

    BYPASS_HOST_LOOP = True

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        # JSON keeps the lines of a list aligned, and YAML those of a text.
        if "table" in result and _result_format() == "yaml":
            result["table"] = "\n".join(result["table"])
        return result

    def hosts(self, names: list[str] | None = None) -> Iterator[Host]:
        """Each host with the variables that this task would have there, in Ansible's own order of precedence."""
        manager, play = self._task.get_variable_manager(), self._task.get_play()
        shared = {name: self.task_vars[name] for name in _FLEET_WIDE}
        templar = self._templar.copy_with_new_env()
        for name in map(str, self.task_vars["ansible_play_hosts_all"] if names is None else names):
            # Left to itself, Ansible lists the whole play anew for each host, which takes quadratic time.
            host = manager._inventory.get_host(name)
            variables = manager.get_vars(play=play, host=host, task=self._task, _hosts=[name], _hosts_all=[name])
            yield Host(name, {**variables, **shared}, templar)


def _result_format() -> str:
    callback_loader.get("default", class_only=True)  # which declares the setting
    return str(constants.config.get_config_value("result_format", plugin_type="callback", plugin_name="default"))


def user_path(path: str) -> Path:
    """Relative to where the user ran Ansible, not to the collection's playbook."""
    return Path(path).expanduser().absolute()
