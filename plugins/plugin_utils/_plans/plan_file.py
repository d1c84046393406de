"""plan.json: what a reviewed change may do to each chip. Every later release must read what this one writes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Collection, Mapping

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.permit import parse_permits
from ...module_utils._planning.values import shown
from .._fleet import store
from .._fleet.files import user_path
from .._fleet.table import fold
from .._fleet.variables import Variables

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipChange, ChipResult

SCHEMA_VERSION = 1
PLAN_VARIABLES = ("vnpu_plan", "vnpu_undo")
_WRITER = "plan"


def as_change(chip: ChipResult) -> ChipChange:
    before, after = (
        sorted(chip["kept"] + more, key=lambda vnpu: vnpu["id"]) for more in (chip["destroyed"], chip["created"])
    )
    return {"phy_id": chip["phy_id"], "model": chip["model"], "before": before, "after": after}


def dump(hosts: Mapping[str, list[ChipChange]]) -> str:
    """One chip a line, and no time, so that an unchanged plan is an unchanged file."""
    entries = ",".join(
        f'\n {json.dumps(name)}: {{"chips": [' + ",".join(f"\n  {json.dumps(chip)}" for chip in hosts[name]) + "\n ]}"
        for name in sorted(hosts)
    )
    return f'{{"schema_version": {SCHEMA_VERSION}, "playbook": "{_WRITER}", "hosts": {{{entries}\n}}}}\n'


@dataclass(frozen=True)
class SavedPlan:
    path: Path
    hosts: Mapping[str, list[ChipChange]]
    undo: bool = False

    @classmethod
    def load(cls, path: Path, undo: bool = False) -> SavedPlan:
        """All of it is checked, so that a damaged file changes no node."""
        hosts, checked = {}, set()
        for name, entry in store.read_versioned(path, SCHEMA_VERSION, _WRITER)["hosts"].items():
            chips = entry.get("chips") if isinstance(entry, dict) else None
            if not isinstance(chips, list) or not chips:
                raise store.unusable(path, f"is damaged: {shown(name)} has no chips")
            key = repr(chips)
            try:
                if key not in checked:
                    parse_permits(chips)
            except AscendError as error:
                raise store.unusable(path, f"cannot be used for {shown(name)}. {error}") from None
            hosts[name] = chips
            checked.add(key)
        return cls(path, hosts, undo)

    @property
    def name(self) -> str:
        """In the table's column of layouts."""
        return "(undo)" if self.undo else "(plan)"

    def chips(self, host: str) -> list[ChipChange]:
        chips = self.hosts.get(host, [])
        return [{**chip, "before": chip["after"], "after": chip["before"]} for chip in chips] if self.undo else chips

    def require_hosts(self, targeted: Collection[str], in_part: bool) -> None:
        """A run must not pass that leaves the plan undone, unless the user chose a part of the fleet."""
        missing = self.hosts.keys() - targeted
        if missing and (not in_part or len(missing) == len(self.hosts)):
            raise AscendError(
                Reason.INVALID_FILE,
                f"{self.path} changes {fold(missing)[:300]}, which this run does not target. "
                "Use the inventory that it was made for, or name some of its hosts with --limit",
            )


def chosen_plan(variables: Variables) -> SavedPlan | None:
    """The plan that vnpu_plan or vnpu_undo names."""
    given = {name: variables.get(name) for name in PLAN_VARIABLES}
    given = {name: value for name, value in given.items() if value is not None}
    if len(given) > 1:
        raise AscendError(Reason.INVALID_OPTION, "Set vnpu_plan or vnpu_undo, not both")
    for name, value in given.items():
        # An empty one, as from an unset shell variable, must not apply inventory's unreviewed layouts.
        if not isinstance(value, str) or not value.strip():
            raise AscendError(Reason.INVALID_OPTION, f"{name} must be the path of a plan.json, not {shown(value)}")
        return SavedPlan.load(user_path(value), undo=name == "vnpu_undo")
    return None
