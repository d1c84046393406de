"""What became of each host, in the words of the closing table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._errors import AscendError, Reason, Word


class Outcome(Word):
    OK = "ok"
    CHANGED = "changed"
    WOULD_CHANGE = "would change"
    DEFERRED = "deferred"
    LEFT_ALONE = "left alone"
    FAILED = "failed"
    UNREACHABLE = "unreachable"
    NOT_RUN = "not run"
    NOT_STARTED = "not started"
    UNFINISHED = "unfinished"
    # Of audit and report.
    SICK = "sick"
    DRIFTED = "drifted"
    NO_LAYOUT = "no layout"
    # Of the playbooks that contact no node.
    PARSED = "parsed"
    NO_FACTS = "no saved facts"
    # Of those that write a file for a host.
    WRITTEN = "written"
    WOULD_WRITE = "would write"
    LEFT_OUT = "left out"

    @classmethod
    def of_writing(cls, differs: bool, check_mode: bool) -> Outcome:
        return cls.OK if not differs else cls.WOULD_WRITE if check_mode else cls.WRITTEN


@dataclass(frozen=True)
class Row:
    host: str
    layout: str
    outcome: Outcome | Reason  # a reason alone is a finding of audit
    detail: str = ""
    fails: bool = False  # whether the run is to fail for this host
    reason: Reason | None = None

    @classmethod
    def failed(cls, host: str, layout: str, error: AscendError) -> Row:
        return cls(host, layout, Outcome.FAILED, str(error), True, error.reason)

    def noting(self, *details: object) -> Row:
        """With those of `details` that are not empty after its own."""
        return replace(self, detail="; ".join(str(detail) for detail in (self.detail, *details) if detail))

    def save(self) -> list[Any]:
        return [self.host, self.layout, self.outcome.value, self.detail, self.fails, self.reason and self.reason.value]

    @classmethod
    def load(cls, saved: list[Any]) -> Row:
        host, layout, outcome, detail, fails, reason = saved
        return cls(host, layout, Outcome(outcome), detail, fails, reason and Reason(reason))

    @property
    def label(self) -> str:
        return f"{self.outcome}: {self.reason}" if self.reason else str(self.outcome)


@dataclass(frozen=True)
class Summary:
    """What a step for the whole fleet gives back."""

    rows: Sequence[Row]
    notes: Sequence[str] = ()  # lines below the table
    changed: bool = False
    error: AscendError | None = None  # fails the run, whatever became of each host
    returned: dict[str, Any] = field(default_factory=dict)  # further keys of the task's result
