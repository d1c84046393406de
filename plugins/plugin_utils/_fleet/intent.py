"""What inventory wants of one host."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypedDict

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.layout import Rule, parse_layout
from ...module_utils._planning.policy import POLICY_OPTIONS, Policy
from . import layouts
from .variables import Variables

POLICY_VARIABLES = {**{name: f"vnpu_{name}" for name in POLICY_OPTIONS}, "expect_chips": "ascend_expect_chips"}


class SavedIntent(TypedDict):
    layout: str
    rules: list[Any] | None
    options: dict[str, Any]
    has_named_layouts: bool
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

    def save(self) -> SavedIntent:
        problem = [self.problem.reason.value, str(self.problem)] if self.problem else None
        return {
            "layout": self.layout,
            "rules": self.rules,
            "options": self.options,
            "has_named_layouts": self.has_named_layouts,
            "problem": problem,
        }

    @classmethod
    def load(cls, host: str, saved: SavedIntent) -> Intent:
        problem = AscendError(Reason(saved["problem"][0]), saved["problem"][1]) if saved["problem"] else None
        return cls(
            host,
            saved["layout"],
            saved["rules"],
            Policy.from_options(saved["options"]),
            problem,
            saved["options"],
            saved["has_named_layouts"],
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


def read_policy(variables: Variables) -> dict[str, Any]:
    return variables.options(POLICY_VARIABLES, POLICY_OPTIONS)


def read_intent(host: str, variables: Variables, unused_too: bool = False) -> Intent:
    """With `unused_too`, the layouts that the host does not use must be valid as well."""
    name, rules = layouts.UNKNOWN, None
    try:
        layout = variables.get("vnpu_layout", Reason.INVALID_LAYOUT)
        by_name = layouts.is_name(layout)
        name = layouts.NONE if layout is None else str(layout).strip() if by_name else layouts.INLINE
        named = variables.get("vnpu_layouts", Reason.INVALID_LAYOUT) if by_name or unused_too else None
        if unused_too:
            _parse_all(named)
        if layout is not None:
            name, rules = layouts.resolve(layout, named)
            parsed(rules)
        options = read_policy(variables)
    except AscendError as error:
        return Intent(host, name, problem=error)
    return Intent(host, name, rules, Policy.from_options(options), None, options, bool(named))
