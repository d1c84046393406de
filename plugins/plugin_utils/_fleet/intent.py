"""What inventory wants of one host."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypedDict

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.layout import Rule, parse_layout
from ...module_utils._planning.policy import POLICY_OPTIONS, Policy
from . import layouts
from .variables import Variables

POLICY_VARIABLES = {**{name: f"vnpu_{name}" for name in POLICY_OPTIONS}, "expect_chips": "ascend_expect_chips"}
REPORT_MISSING = "ascend_report_missing"
_REWRITTEN = "__ascend_rewritten"  # the roles capacity and export set it, from `mark_rewritten`


class SavedIntent(TypedDict):
    host: str
    layout: str
    rules: list[Any] | None
    options: dict[str, Any]
    has_named_layouts: bool
    report_missing: list[int]
    problem: list[str] | None  # the reason and the message


@dataclass(frozen=True)
class Intent:
    host: str
    layout: str = layouts.NONE  # its name
    rules: list[Any] | None = None  # as typed, and known to parse; None for a host without a layout
    policy: Policy = Policy()  # noqa: RUF009 - immutable
    problem: AscendError | None = None  # what is wrong with the host's variables
    options: dict[str, Any] = field(default_factory=dict)  # the policy, as options of vnpu_layout
    has_named_layouts: bool = False
    report_missing: Sequence[int] = ()  # chips whose absence the layout's `ignore` does not excuse

    def save(self) -> SavedIntent:
        problem = [self.problem.reason.value, str(self.problem)] if self.problem else None
        return {
            "host": self.host,
            "layout": self.layout,
            "rules": self.rules,
            "options": self.options,
            "has_named_layouts": self.has_named_layouts,
            "report_missing": list(self.report_missing),
            "problem": problem,
        }

    @classmethod
    def load(cls, saved: SavedIntent) -> Intent:
        problem = AscendError(Reason(saved["problem"][0]), saved["problem"][1]) if saved["problem"] else None
        return cls(
            saved["host"],
            saved["layout"],
            saved["rules"],
            Policy.from_options(saved["options"]),
            problem,
            saved["options"],
            saved["has_named_layouts"],
            saved["report_missing"],
        )


@lru_cache(maxsize=256)
def _parse(text: str) -> list[Rule]:
    return parse_layout(json.loads(text))


def parsed(rules: Any) -> list[Rule]:
    """Most hosts share a few layouts, so each is parsed once."""
    return _parse(json.dumps(rules))


def _parse_all(named: Any) -> None:
    for name, rules in layouts.named_layouts(named).items():
        try:
            parsed(rules)
        except AscendError as error:
            raise AscendError(error.reason, f"Layout {name}: {error}") from None


def _require_names(variables: Variables) -> None:
    """Rules under `vnpu_layouts` were meant for `vnpu_layout`, and the host must not pass as one without a layout."""
    try:
        named = variables.get("vnpu_layouts")
    except AscendError:
        return  # its templates may need variables that only the hosts with a layout have
    layouts.named_layouts(named)


def read_policy(variables: Variables) -> dict[str, Any]:
    return variables.options(POLICY_VARIABLES, POLICY_OPTIONS)


def _report_missing(variables: Variables) -> list[int]:
    return variables.options({"ids": REPORT_MISSING}, {"ids": {"type": "list", "elements": "int"}}).get("ids") or []


def _digest(rules: Any) -> str:
    return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()[:12]


def mark_rewritten(written: Mapping[str, Any]) -> dict[str, str]:
    """For a task's result, from each host's new rules. One text, since Ansible templates it anew for every host."""
    return {"rewritten": "".join(f"/{host}/{_digest(rules)};" for host, rules in written.items())}


def _require_current(host: str, variables: Variables, layout: Any) -> None:
    """Ansible reads host_vars once in a run, and does not notice that a task has replaced them."""
    _earlier, marked, rest = (variables.get(_REWRITTEN) or "").rpartition(f"/{host}/")
    if marked and not rest.startswith(_digest(layout)):
        raise AscendError(
            Reason.INVALID_OPTION,
            "capacity or export wrote a new layout for this host earlier in this run, and Ansible still has the old "
            "one. Run the later steps as a new command",
        )


def read_intent(host: str, variables: Variables, unused_too: bool = False) -> Intent:
    """With `unused_too`, the layouts that the host does not use must be valid as well."""
    name, rules = layouts.UNKNOWN, None
    try:
        layout = variables.get("vnpu_layout", Reason.INVALID_LAYOUT)
        by_name = layouts.is_name(layout)
        name = layouts.NONE if layout is None else str(layout).strip() if by_name else layouts.INLINE
        _require_current(host, variables, layout)
        named = variables.get("vnpu_layouts", Reason.INVALID_LAYOUT) if by_name or unused_too else None
        if unused_too:
            _parse_all(named)
        elif layout is None:
            _require_names(variables)
        if layout is not None:
            name, rules = layouts.resolve(layout, named)
            parsed(rules)
        options, report_missing = read_policy(variables), _report_missing(variables)
    except AscendError as error:
        return Intent(host, name, problem=error)
    return Intent(host, name, rules, Policy.from_options(options), None, options, bool(named), report_missing)
