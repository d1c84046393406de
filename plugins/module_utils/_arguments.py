"""What the modules share: their common options, and the way from a result or an error to Ansible."""

from __future__ import annotations

import os
from typing import Any, Callable, NamedTuple

from ansible.module_utils.basic import AnsibleModule

from ._errors import AscendError
from ._planning.policy import POLICY_OPTIONS, Policy

ROOT: dict[str, Any] = {"root": {"type": "path", "default": "/"}}
NODE: dict[str, Any] = {**ROOT, "timeout": {"type": "float", "default": 180}}
_MAX_TIMEOUT = 86400


class Request(NamedTuple):
    root: str
    timeout: float
    check_mode: bool
    diff_mode: bool
    policy: Policy
    warnings: list[str]  # those of the result


def policy_options(*names: str) -> dict[str, Any]:
    return {name: POLICY_OPTIONS[name] for name in names}


def run(module: AnsibleModule, work: Callable[[Request, dict[str, Any]], None]) -> None:
    """Exit with the result that `work` has filled in, as far as it got."""
    root, timeout = os.path.realpath(module.params["root"] or "/"), module.params.get("timeout", _MAX_TIMEOUT)
    result: dict[str, Any] = {"changed": False, "warnings": []}
    try:
        if not 0 < (timeout or 0) <= _MAX_TIMEOUT:
            module.fail_json(msg=f"timeout must be above 0 and at most {_MAX_TIMEOUT} seconds, not {timeout}")
        policy = Policy.from_options(module.params)
        work(Request(root, timeout, module.check_mode, module._diff, policy, result["warnings"]), result)
    except AscendError as error:
        result.update(error.as_result())
    for warning in result.pop("warnings"):
        module.warn(warning)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)
