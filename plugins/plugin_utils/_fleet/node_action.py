"""The base of actions that run a module on every node of a fleet."""

from __future__ import annotations

import gc
import re
from pathlib import Path
from typing import Any

from ansible.plugins.action.normal import ActionModule as NormalAction

from ...module_utils import _startup
from .python import explain_old_python

_ENTRY_POINT = re.compile(rb"\nif __name__ == .__main__.:\n")
# The wrapper's process is short-lived and has no use for the garbage collector.
_PRELUDE = b"\nexec(%a, {})" % (Path(_startup.__file__).read_text() + "quicken()\ngc.disable()\n")


def _quickened(payload: bytes) -> bytes:
    """Ansible's wrapper imports its own large module_utils before any line of ours runs, so `quicken` goes first."""
    return _ENTRY_POINT.sub(lambda entry: _PRELUDE + entry[0], payload, count=1)


class NodeAction(NormalAction):
    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        gc.freeze()  # this worker is a fork of the controller, whose objects a collection would copy page by page
        return explain_old_python(self, super().run(tmp, task_vars), task_vars or {})

    # The wrapper reaches the node through the first of these with pipelining, and through the second without.

    def _low_level_execute_command(self, cmd: str, *arguments: Any, **options: Any) -> Any:
        if isinstance(options.get("in_data"), bytes):
            options["in_data"] = _quickened(options["in_data"])
        return super()._low_level_execute_command(cmd, *arguments, **options)

    def _transfer_data(self, remote_path: Any, data: Any) -> Any:
        return super()._transfer_data(remote_path, _quickened(data) if isinstance(data, bytes) else data)
