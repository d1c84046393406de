"""plan.json: what a reviewed change may do to each chip. Every later release must read what this one writes."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.catalog import TEMPLATE_NAMES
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
PREVIOUS = "previous.json"
_WRITER = "plan"
_MEANT_AS_PLAN = re.compile(r"(vnpu|rollout|ascend|apply)_(plan|undo)(_(file|path|json|plan))?")


def as_change(chip: ChipResult) -> ChipChange:
    before, after = (
        sorted(chip["kept"] + more, key=lambda vnpu: vnpu["id"]) for more in (chip["destroyed"], chip["created"])
    )
    return {"phy_id": chip["phy_id"], "model": chip["model"], "before": before, "after": after}


def _check_host(chips: Any) -> None:
    for permit in parse_permits(chips):
        # A vNPU that stays may be of a template that only the driver knows.
        for want in (want for want in set(permit.after) - set(permit.before) if want.template not in TEMPLATE_NAMES):
            raise AscendError(Reason.INVALID_FILE, f"The plan is damaged: there is no template {shown(want.template)}")


@dataclass(frozen=True)
class SavedPlan:
    path: Path
    hosts: Mapping[str, list[ChipChange]]  # without a chip for one that only has a rollout to finish
    not_planned: Sequence[str] = ()  # hosts that it should have covered
    undo: bool = False

    @classmethod
    def load(cls, path: Path, undo: bool = False) -> SavedPlan:
        """All of it is checked, so that a damaged file changes no node."""
        saved, checked = store.read_versioned(path, SCHEMA_VERSION, _WRITER), set()
        hosts: dict[str, Any] = {}
        for name, entry in saved["hosts"].items():
            hosts[name] = entry.get("chips") if isinstance(entry, dict) else None
            key = repr(hosts[name])
            try:
                if key not in checked:
                    _check_host(hosts[name])
            except AscendError as error:
                raise store.unusable(path, f"cannot be used for {shown(name)}. {error}") from None
            checked.add(key)
        if not isinstance(saved.get("not_planned"), list):
            raise store.unusable(path, "is damaged: it has no list not_planned")
        return cls(path, hosts, [str(name) for name in saved["not_planned"]], undo)

    def dump(self) -> str:
        """One chip a line, and no time, so that an unchanged plan is an unchanged file."""
        hosts = ",".join(
            f'\n {json.dumps(name)}: {{"chips": [' + ",".join(f"\n  {json.dumps(chip)}" for chip in chips) + "\n ]}"
            for name, chips in sorted(self.hosts.items())
        )
        head = f'"schema_version": {SCHEMA_VERSION}, "playbook": "{_WRITER}"'
        return f'{{{head}, "not_planned": {json.dumps(sorted(self.not_planned))}, "hosts": {{{hosts}\n}}}}\n'

    @property
    def name(self) -> str:
        """In the table's column of layouts."""
        return "(undo)" if self.undo else "(plan)"

    def chips(self, host: str) -> list[ChipChange]:
        chips = self.hosts.get(host, [])
        return [{**chip, "before": chip["after"], "after": chip["before"]} for chip in chips] if self.undo else chips

    def require_hosts(self, targeted: Collection[str], in_part: bool) -> None:
        """A run must not pass that leaves the plan undone, unless the user chose a part of the fleet."""
        if self.not_planned and not self.hosts:
            problem = f"changes nothing, since {fold(self.not_planned)[:300]} could not be planned"
            raise AscendError(Reason.INVALID_FILE, f"{self.path} {problem}. See plan.md, and plan again")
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
        plan = SavedPlan.load(user_path(value), undo=name == "vnpu_undo")
        previous = plan.path.with_name(PREVIOUS)
        if plan.undo and not (plan.hosts or plan.not_planned) and previous != plan.path and previous.exists():
            problem = f"changes nothing, so there is nothing to undo. The plan that it replaced is {previous}"
            raise AscendError(Reason.INVALID_FILE, f"{plan.path} {problem}")
        return plan
    for name in filter(_MEANT_AS_PLAN.fullmatch, map(str, variables.values)):
        if str(variables.get(name)).endswith(".json"):
            meant = "vnpu_undo" if "undo" in name else "vnpu_plan"
            raise AscendError(
                Reason.INVALID_OPTION, f"{name} is not a variable of this collection; did you mean {meant}?"
            )
    return None
