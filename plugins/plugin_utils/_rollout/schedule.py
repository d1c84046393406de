"""Cutting the hosts that differ into a canary and batches."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._planning.values import invalid, shown


def amount(value: Any, total: int, variable: str) -> int:
    """A number of hosts, or a percentage of `total`, rounded down."""
    found = re.fullmatch(r"([0-9]{1,9})\s*(%?)", str(value).strip())
    if not found or (found[2] and int(found[1]) > 100):
        raise invalid(f"{variable} must be a number of hosts or a percentage such as 10%, not {shown(value)}")
    return int(found[1]) * total // 100 if found[2] else int(found[1])


def batches(hosts: list[str], batch: Any) -> list[list[str]]:
    if not amount(batch, 100, "rollout_batch"):
        raise invalid("rollout_batch must be more than 0")
    size = max(1, amount(batch, len(hosts), "rollout_batch"))
    return [hosts[:1], *(hosts[start : start + size] for start in range(1, len(hosts), size))] if hosts else []
