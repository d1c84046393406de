"""One host's variables, as Ansible resolves them, in plain types."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._errors import AscendError, Reason

MAX_DEPTH = 12
MAX_VALUES = 200_000
MAX_TEXT = 1 << 20


def plain(value: Any, name: str, reason: Reason = Reason.INVALID_OPTION) -> Any:
    """A user's value in built-in types. YAML's aliases can make one endless, so its size is limited."""
    seen = 0

    def convert(value: Any, depth: int) -> Any:
        nonlocal seen
        seen += 1
        if depth > MAX_DEPTH:
            raise AscendError(reason, f"{name} contains itself, or is nested deeper than the limit of {MAX_DEPTH}")
        if seen > MAX_VALUES:
            raise AscendError(reason, f"{name} has more than the limit of {MAX_VALUES:,} values")
        if isinstance(value, Mapping):
            return {convert(str(key), depth): convert(each, depth + 1) for key, each in value.items()}
        if isinstance(value, (list, tuple)):
            return [convert(each, depth + 1) for each in value]
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, (int, float)):
            return value + 0
        return str.__str__(str(value))  # Ansible's own kinds of text survive a mere str()

    return convert(value, 0)


def structured(value: Any, name: str, reason: Reason = Reason.INVALID_OPTION) -> Any:
    """INI inventories and `-e name=value` deliver a list or a mapping as text."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    if len(value) > MAX_TEXT:
        raise AscendError(reason, f"{name} is longer than the limit of {MAX_TEXT:,} characters")
    try:
        return plain(yaml.safe_load(value), name, reason)
    except RecursionError:
        raise AscendError(reason, f"{name} is nested deeper than the limit of {MAX_DEPTH}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise AscendError(reason, f"{name} is text that is not valid YAML: {error}") from None


class Variables:
    def __init__(self, values: Mapping[str, Any], resolve: Callable[[Any], Any] = lambda value: value) -> None:
        """`values` are a task's variables, with its templar to `resolve` them, or a host's `hostvars`."""
        self.values, self._resolve = values, resolve

    def get(self, name: str, reason: Reason = Reason.INVALID_OPTION) -> Any:
        """None if it is not set."""
        if name not in self.values:
            return None
        try:
            return plain(self._resolve(self.values[name]), name, reason)
        except (AnsibleError, RecursionError) as error:
            raise AscendError(reason, f"{name} cannot be templated: {error}") from None

    def options(self, names: Mapping[str, str], spec: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """The options that are set, checked as a module would. `names` gives each option's variable."""
        given = {name: structured(self.get(name), name) for name in names.values() if name in self.values}
        if not given:
            return {}
        specs = {name: spec[option] for option, name in names.items() if name in given}
        for name, value in given.items():
            if value in (None, "") and specs[name].get("default") not in (None, []):
                raise AscendError(Reason.INVALID_OPTION, f"{name} is empty; give it a value, or leave it out")
        checked = ArgumentSpecValidator(specs).validate(
            {key: each for key, each in given.items() if each not in (None, "")}
        )
        if checked.error_messages:
            raise AscendError(Reason.INVALID_OPTION, checked.error_messages[0])
        return {option: checked.validated_parameters[name] for option, name in names.items() if name in given}
