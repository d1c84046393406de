"""Holders as they are now: what could not be read, or may be stale, is read again before it counts."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Callable, Sequence

from .._node.chip import ChipReading
from .._node.survey import Survey
from .._planning.busy import in_use

if TYPE_CHECKING:
    from .._planning.shapes import Holder

# The kernel drops the flag of a container that has exited a moment after someone looks.
_STALE_FLAG_WAITS = (0, 0.3, 0.8)


def settle(survey: Survey, chips: Sequence[ChipReading], blockers: Callable[[], list[Holder]]) -> bool:
    """Gives whether anything was read again."""
    unread = [chip for chip in chips if chip.errors]
    if unread:
        survey.look_again(unread)
    looked = bool(unread)
    for seconds in _STALE_FLAG_WAITS:
        if all(holder["command"] for holder in blockers()):
            break
        time.sleep(seconds)
        survey.look_again(chips)
        looked = True
    return looked


def require_idle(survey: Survey, chips: Sequence[ChipReading], blockers: Callable[[], list[Holder]]) -> None:
    settle(survey, chips, blockers)
    if blockers():
        raise in_use(blockers())
