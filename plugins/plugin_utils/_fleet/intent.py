"""What inventory wants of one host."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...module_utils._errors import AscendError
from ...module_utils._planning.policy import Policy


@dataclass(frozen=True)
class Intent:
    host: str
    layout: str = "-"  # its name
    rules: list[Any] | None = None  # as typed, and known to parse; None for a host without a layout
    policy: Policy = Policy()  # noqa: RUF009 - immutable
    problem: AscendError | None = None  # what is wrong with the host's variables
