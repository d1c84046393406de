# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, ClassVar

from ..module_utils._planning.values import invalid
from ..plugin_utils._export.capture import Capture, capture, is_capture
from ..plugin_utils._fleet.actions import FleetAction, user_path
from ..plugin_utils._fleet.layouts import plain
from ..plugin_utils._fleet.table import Row, as_result, failure

_NOTE = "A capture has PCI addresses, for rehearsing `pci` rules, and no host name, serial, die id or network address."


class ActionModule(FleetAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "results": {"type": "str", "required": True},
        "dest": {"type": "str", "required": True},
    }

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        rows = []
        kinds: dict[str, tuple[Capture, list[str]]] = {}
        for host in self.hosts():
            found = _capture_host(host.name, host.registered(arguments["results"]))
            if isinstance(found, Capture):
                kinds.setdefault(found.kind, (found, []))[1].append(host.name)
            else:
                rows.append(found)
        changed = False
        for path, (found, hosts) in zip(_targets(user_path(arguments["dest"]), len(kinds)), kinds.values()):
            differs = self.write(path, found.text)
            changed |= differs
            outcome = "ok" if not differs else "would write" if self._task.check_mode else "written"
            rows += [Row(host, "-", outcome, "; ".join([str(path), *found.gaps])) for host in hosts]
        return {**as_result(rows, [_NOTE] if kinds else []), "changed": changed}


def _capture_host(host: str, result: Any) -> Capture | Row:
    failed = failure(host, "-", result, "ansible_facts")
    if failed or result.get("skipped"):
        return failed or Row(host, "-", "left out", "its facts were not gathered")
    facts = plain(result["ansible_facts"]).get("ascend")
    if facts is None:
        raise invalid("results must name the registered result of npufleet.ascend.npu_facts")
    if facts["state"] == "no_hardware":
        return Row(host, "-", "left out", "no Ascend hardware")
    errors = facts["errors"] + [error for chip in facts["chips"] for error in chip["errors"]]
    return capture(facts) or Row(host, "-", "failed: unreadable", "; ".join(dict.fromkeys(errors)), True)


def _targets(dest: Path, count: int) -> list[Path]:
    paths = [dest if index == 0 else dest.parent / f"{dest.stem}-{index + 1}{dest.suffix}" for index in range(count)]
    for path in paths:
        if os.path.lexists(path) and not (path.is_file() and is_capture(path.read_bytes())):
            raise invalid(f"{path} exists and is not a capture, so nothing was written. Move it, or name another file")
    return paths
