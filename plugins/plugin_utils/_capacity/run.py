"""From saved facts and demand to host variables."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

from .._fleet.entries import Entry
from .._fleet.intent import Intent
from .._fleet.outcomes import Summary


def run_capacity(
    intents: Sequence[Intent],
    entries: Mapping[str, Entry],
    groups: Mapping[str, Sequence[str]],
    wanted: Any,
    folder: Path,
    check_mode: bool,
    time_limit: float,
) -> Summary:
    raise NotImplementedError
