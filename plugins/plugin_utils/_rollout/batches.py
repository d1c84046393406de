"""Cutting the hosts that are due into a canary and batches."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.values import shown


class Due(NamedTuple):
    host: str
    unfinished: bool  # an earlier rollout began it
    changes_vnpus: bool
    in_the_way: int  # workloads that must go first
    workloads: int


def amount(value: Any, total: int, variable: str) -> int:
    """A number of hosts, or a percentage of `total`, rounded down."""
    found = re.fullmatch(r"([0-9]{1,9})\s*(%?)", str(value).strip())
    if not found or (found[2] and int(found[1]) > 100):
        wanted = "a number of hosts or a percentage such as 10%"
        raise AscendError(Reason.INVALID_OPTION, f"{variable} must be {wanted}, not {shown(value)}")
    return int(found[1]) * total // 100 if found[2] else int(found[1])


def cut(due: Sequence[Due], batch: Any) -> list[list[str]]:
    """Unfinished hosts come first. Else the canary is one that tries the change out and disturbs the least."""
    if not amount(batch, 100, "rollout_batch"):
        raise AscendError(Reason.INVALID_OPTION, "rollout_batch must be more than 0")
    if not due:
        return []
    size = max(1, amount(batch, len(due), "rollout_batch"))
    canary = min(
        due, key=lambda each: (not each.unfinished, not each.changes_vnpus, each.in_the_way, each.workloads > 0)
    )
    batches = [[canary.host]]
    for unfinished in (True, False):
        hosts = [each.host for each in due if each is not canary and each.unfinished == unfinished]
        batches += [hosts[start : start + size] for start in range(0, len(hosts), size)]
    return batches


class Queue(NamedTuple):
    """What a host loops over to reach its batch.

    Ansible runs the includes of a loop one after another, each for all hosts that asked for it. Every host asks for the
    steps from the first up to its own, so their order is the same whoever asks first. Each costs the host a task, so
    batches are reached through waves, and a host waits through about twice the square root of their number.
    """

    waves: list[int]
    batches: list[int]  # those of its own wave


def queues(count: int) -> Iterator[Queue]:
    """For each of `count` batches. Batches and waves count from 1."""
    size = math.ceil(math.sqrt(count))
    for batch in range(1, count + 1):
        wave = (batch - 1) // size
        yield Queue(list(range(1, wave + 2)), list(range(wave * size + 1, batch + 1)))
