"""The file that marks a node as unfinished. It holds the host's plan, so that a rerun's hooks see the whole change."""

from __future__ import annotations

import base64
import json
import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._node.survey import UNFINISHED_MARK
from ...module_utils._planning.model import Impact
from .._fleet.actions import HostAction

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, LayoutResult, Slice
    from .._fleet.results import HostResult


def _among(vnpu: Slice, others: list[Slice]) -> bool:
    return any((vnpu["id"], vnpu["template"]) == (each["id"], each["template"]) for each in others)


def _whole_change(earlier: ChipResult | None, now: ChipResult) -> ChipResult:
    """A vNPU that an earlier attempt made, or was about to destroy, still counts as new."""
    if earlier is None or not now["managed"]:  # as one that is deferred now, whose workloads the hooks must leave
        return now
    new = [vnpu for vnpu in now["kept"] if _among(vnpu, earlier["created"] + earlier["destroyed"])]
    gone = [vnpu for vnpu in earlier["destroyed"] if not _among(vnpu, now["destroyed"])]
    created, destroyed = (
        sorted(each, key=lambda vnpu: vnpu["id"]) for each in (now["created"] + new, now["destroyed"] + gone)
    )
    return {
        **now,
        "kept": [vnpu for vnpu in now["kept"] if vnpu not in new],
        "created": created,
        "destroyed": destroyed,
    }


def resumed_plan(saved: bytes, now: LayoutResult) -> LayoutResult:
    """`now`, with what the plan in a mark had done or was to do. Without a readable one, every vNPU counts as new."""
    try:
        earlier = json.loads(saved)
        chips = {chip["phy_id"]: chip for chip in earlier["chips"]}
        impact = max(Impact(earlier["impact"]), Impact(now["impact"]), key=list(Impact).index)
        return {
            **now,
            "impact": impact.value,
            "chips": [_whole_change(chips.get(chip["phy_id"]), chip) for chip in now["chips"]],
        }
    except (KeyError, TypeError, ValueError):
        unknown = [_whole_change({**chip, "created": chip["kept"]}, chip) for chip in now["chips"]]
        return {**now, "chips": unknown}


def earlier_steps(saved: bytes) -> set[str]:
    """Those of the attempt that wrote the mark."""
    try:
        return set(json.loads(saved)["steps"])
    except (KeyError, TypeError, ValueError):
        return set()


class Mark:
    """Its methods raise AscendError, with `lost` for a host that cannot be reached."""

    def __init__(self, action: HostAction, root: str) -> None:
        self._action, self._path = action, posixpath.join(root, UNFINISHED_MARK)

    def _run(self, module: str, **arguments: Any) -> HostResult:
        result = self._action.run_module(f"ansible.builtin.{module}", path=self._path, **arguments)
        if result.get("failed") or result.get("unreachable"):
            problem = f"{self._path} marks an unfinished rollout, and cannot be used: {result.get('msg')}"
            raise AscendError(Reason.PERMISSION, problem, lost=bool(result.get("unreachable")))
        return result

    def read(self) -> bytes:
        return base64.b64decode(cast("dict[str, str]", self._run("slurp"))["content"])

    def write(self, plan: LayoutResult, steps: Iterable[str]) -> None:
        line = json.dumps({**plan, "steps": sorted(steps)})
        self._run("lineinfile", line=line, regexp="^", create=True, mode="0644")

    def remove(self) -> None:
        self._run("file", state="absent")
