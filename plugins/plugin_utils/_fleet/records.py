"""One record a host: what its own step leaves in a registered result, and the step for the fleet reads."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...module_utils._errors import AscendError, Reason
from .intent import Intent
from .outcomes import Outcome, Row

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, Facts, LayoutResult
    from .results import HostResult


@dataclass(frozen=True)
class Record:
    intent: Intent
    result: HostResult  # empty if the host's step did not run

    @property
    def host(self) -> str:
        return self.intent.host

    @property
    def facts(self) -> Facts | None:
        """Of fleet_survey or of npu_facts."""
        return self.result.get("facts") or self.result.get("ansible_facts", {}).get("ascend")

    @property
    def reason(self) -> Reason | None:
        named = self.result.get("reason")
        if named and named in list(Reason):
            return Reason(named)
        return Reason.ERROR if named or self.result.get("failed") else None

    def row(self, outcome: Outcome | Reason, detail: str = "", fails: bool = False) -> Row:
        return Row(self.host, self.intent.layout, outcome, detail, fails)

    def failed(self, error: AscendError) -> Row:
        return Row.failed(self.host, self.intent.layout, error)

    def failure(self) -> Row | None:
        """The row of a host whose step failed."""
        if not self.result:
            return self.row(Outcome.NOT_RUN, "it had failed, or could not be reached, earlier in the play", True)
        if self.result.get("unreachable") or self.result.get("lost"):
            return self.row(Outcome.UNREACHABLE, fails=True)
        return self.failed(AscendError(self.reason, str(self.result.get("msg", "")))) if self.reason else None

    def layout_row(self, changed: Outcome) -> Row:
        """For a result of vnpu_layout. `changed` is the outcome of a host that changes."""
        result, failure = self.result, self.failure()
        if failure and failure.reason is Reason.UNFINISHED:
            return self.row(Outcome.UNFINISHED, failure.detail, True)
        if failure or self.result.get("skipped"):
            return failure or self.row(Outcome.LEFT_ALONE)
        if "impact" not in result:
            return self.failed(AscendError(Reason.ERROR, str(result.get("msg", "no result of vnpu_layout"))))
        change, lost = describe_change(result) if result["changed"] else "", result.get("lost_chips")
        if result.get("deferred"):
            busy = f"chip {', '.join(str(each['phy_id']) for each in result['deferred'])} busy"
            row = self.row(Outcome.DEFERRED, f"{busy}; {changed} on the others: {change}" if change else busy)
        elif change:
            row = self.row(changed, change)
        else:
            row = self.row(Outcome.SICK if lost else Outcome.OK, "" if result["chips"] else "no Ascend hardware")
        return row.noting(lost and f"the driver has lost {lost} of the chips that this run leaves alone")


def changing(result: LayoutResult) -> list[ChipResult]:
    return [chip for chip in result.get("chips", ()) if chip["created"] or chip["destroyed"]]


def describe_change(result: LayoutResult) -> str:
    """Such as "disruptive: +4 vir02, -2 vir04". Free of ids, so that equal hosts read the same."""
    created = Counter(vnpu["template"] for chip in result["chips"] for vnpu in chip["created"])
    destroyed = Counter(vnpu["template"] for chip in result["chips"] for vnpu in chip["destroyed"])
    parts = [f"+{count} {name}" for name, count in sorted(created.items())]
    parts += [f"-{count} {name}" for name, count in sorted(destroyed.items())]
    return f"{result['impact']}: {', '.join(parts)}" if parts else "saved files only"
