"""A misspelt variable is silently unset, and so would turn a safeguard off."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._errors import AscendError, Reason

# Every variable that a user may set. A test holds them to the roles' argument specs.
_BY_PREFIX = {
    "ascend": "hosts root timeout expect_chips report_missing",
    "vnpu": "layout layouts persist max_impact override on_busy cdi cdi_library_path plan undo root timeout",
    "rollout": "batch max_failures before_tasks verify_tasks after_tasks drain evict node_name kubectl drain_args "
    "wait_seconds plugin_namespace plugin_selector whole_resource root timeout",
    "report": "dir prune root timeout",
    "export": "dir root timeout",
    "validate": "facts",
    "plan": "dir facts root timeout",
    "capacity": "wanted facts dir time_limit",
    "prepare": "wheel_dir state restore_at_boot root",
}
VARIABLES = frozenset(f"{prefix}_{stem}" for prefix, stems in _BY_PREFIX.items() for stem in stems.split())
_SHARED = ("ascend", "vnpu")
# These are recognised behind the wrong prefix too, as in rollout_max_impact.
_SAFEGUARDS = re.compile(r"(?:ascend|vnpu|rollout)(_(?:max_impact|max_failures|on_busy|drain|evict|expect_chips|undo))")
_ALSO_MEANT = dict.fromkeys(("max_impact", "vnpu_impact"), "vnpu_max_impact")  # as the module's page names things
_NOT_USERS = ("_", "ansible_", "inventory_", "role_", "play_hosts", "playbook_dir", "group", "hostvars", "environment")
_NEAR = 0.87  # one slip in a name of eight letters


@cache
def _meant(name: str, role: str) -> str | None:
    typed = name.lower().replace("-", "_")
    if typed in _ALSO_MEANT:
        return _ALSO_MEANT[typed]
    ours = [each for each in VARIABLES if each.partition("_")[0] in (*_SHARED, role)]
    safeguard = _SAFEGUARDS.fullmatch(typed)
    if safeguard:
        return next((each for each in ours if each.endswith(safeguard[1])), None)
    # Users' own names often build on ours: vnpu_layout_day, vnpu_layout2, my_vnpu_layout.
    if any(each in typed and re.search(rf"_{each}|{each}[_0-9]", typed) for each in ours):
        return None
    near = difflib.get_close_matches(typed, [each for each in ours if abs(len(each) - len(typed)) <= 2], 1, _NEAR)
    return near[0] if near else None


def role_default(name: str) -> Any:
    path = Path(__file__).parents[3] / "roles" / name.partition("_")[0] / "defaults/main.yml"
    return yaml.safe_load(path.read_text()).get(name) if path.exists() else None


def check_spelling(names: Iterable[str], role: str, is_set: Callable[[str], bool]) -> None:
    """Refuse a near miss of a variable that `role` reads, unless that variable is set too."""
    for name in map(str, names):
        if name.startswith(_NOT_USERS) or name in VARIABLES:
            continue
        meant = _meant(name, role)
        if meant and not is_set(meant):
            raise AscendError(
                Reason.INVALID_OPTION,
                f"{name} is not a variable of this collection; did you mean {meant}? "
                f"If it is one of your own, rename it or set {meant} too",
            )


def check_task_spelling(task_vars: Mapping[str, Any], role: str) -> None:
    """For a task's variables, among which the defaults of our roles do not count as set."""

    def is_set(name: str) -> bool:
        if name in task_vars["hostvars"][task_vars["inventory_hostname"]]:
            return True
        return name in task_vars and task_vars[name] != role_default(name)

    check_spelling(task_vars, role, is_set)
