"""Telling a user why a module did not even start: the node's Python is too old for it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from typing import Any

from ansible.release import __version__

# The last ansible-core that runs on nodes with each old Python.
_LAST_CORE = {(3, 7): (2, 17), (3, 8): (2, 19)}


def explain_old_python(action: Any, result: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
    """`result`, with a plain message if it is a failure that the Python's version explains."""
    if not result.get("failed") or "module_stderr" not in result:
        return result
    python = action._templar.template(task_vars.get("ansible_python_interpreter") or "auto")
    if python.startswith("auto"):
        facts = {**task_vars.get("ansible_facts", {}), **result.get("ansible_facts", {})}
        python = facts.get("discovered_interpreter_python") or "python3"
    probe = action._low_level_execute_command(" ".join(map(shlex.quote, [*shlex.split(python), "-V"])))
    found = re.search(r"Python (\d+)\.(\d+)", probe["stdout"] + probe["stderr"])
    if not found:
        return result
    version = int(found[1]), int(found[2])
    core = tuple(map(int, __version__.split(".")[:2]))
    if version < min(_LAST_CORE):
        advice = "this collection needs 3.7 or later. Install a newer Python"
    elif core > _LAST_CORE.get(version, core):
        last = ".".join(map(str, _LAST_CORE[version]))
        advice = (
            f"ansible-core {__version__} does not run on that. Use ansible-core {last} on the controller "
            f"(pip install 'ansible-core=={last}.*'), or install a newer Python"
        )
    else:
        return result
    message = f"{python} on this node is {found[0]}, and {advice} on the node and set ansible_python_interpreter"
    return {"failed": True, "changed": False, "reason": "unsupported", "msg": message, "python_too_old": True}
