"""What a user allows and wants besides the layout. The defaults here are those of every module and role."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

from .._errors import Reason, Word
from .model import Impact


class OnBusy(Word):
    FAIL = "fail"
    DEFER = "defer"


class Policy(NamedTuple):
    persist: bool = True
    max_impact: Impact = Impact.DISRUPTIVE
    override: frozenset[Reason] = frozenset()
    on_busy: OnBusy = OnBusy.FAIL
    cdi: bool | None = None  # None: keep the spec current if there is one
    cdi_library_path: bool | None = None  # None: as in the present spec
    expect_chips: int | None = None

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Policy:
        """From options that Ansible has checked against POLICY_OPTIONS. One that is absent or null has its default."""
        policy = cls(**{name: options[name] for name in cls._fields if options.get(name) is not None})
        return policy._replace(
            max_impact=Impact(policy.max_impact),
            override=frozenset(map(Reason, policy.override)),
            on_busy=OnBusy(policy.on_busy),
        )


_DEFAULT = Policy()
POLICY_OPTIONS: dict[str, dict[str, Any]] = {
    "persist": {"type": "bool", "default": _DEFAULT.persist},
    "max_impact": {"type": "str", "choices": [each.value for each in Impact], "default": _DEFAULT.max_impact.value},
    "override": {
        "type": "list",
        "elements": "str",
        "choices": [Reason.IN_USE.value, Reason.OTHER_MANAGER.value],
        "default": [],
    },
    "on_busy": {"type": "str", "choices": [each.value for each in OnBusy], "default": _DEFAULT.on_busy.value},
    "cdi": {"type": "bool"},
    "cdi_library_path": {"type": "bool"},
    "expect_chips": {"type": "int"},
}
