"""Changing values that the driver can read back: all of them, or none."""

from __future__ import annotations

import operator
from typing import Any, Callable, NamedTuple, Sequence

from .._dcmi.codes import CHIP_BUSY, DriverError
from .._errors import AscendError, Reason


class Switch(NamedTuple):
    name: str
    before: Any
    wanted: Any
    read: Callable[[], Any]
    write: Callable[[Any], None]
    matches: Callable[[Any, Any], bool] = operator.eq  # of what was read, and what was asked for


def _shown(value: Any) -> str:
    return "absent" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _set(switch: Switch, value: Any) -> None:
    failure = DriverError("the driver reported success and did not do it")
    try:
        switch.write(value)
    except DriverError as error:
        if error.timed_out:
            raise
        failure = error
    if not switch.matches(switch.read(), value):
        raise failure


def _put_back(switches: Sequence[Switch]) -> list[str]:
    problems = []
    for switch in reversed(switches):
        try:
            if not switch.matches(switch.read(), switch.before):
                _set(switch, switch.before)
        except DriverError as error:
            problems.append(f"{switch.name} may no longer be {_shown(switch.before)} ({error})")
            if error.timed_out:
                return [*problems, "no more calls were made"]
    return problems


def describe(switches: Sequence[Switch]) -> dict[str, str]:
    return {
        "before": "".join(f"{switch.name}: {_shown(switch.before)}\n" for switch in switches),
        "after": "".join(f"{switch.name}: {_shown(switch.wanted)}\n" for switch in switches),
    }


def set_all(switches: Sequence[Switch], result: dict[str, Any]) -> None:
    for position, switch in enumerate(switches, 1):
        try:
            _set(switch, switch.wanted)
        except DriverError as error:
            problems = ["no more calls were made"] if error.timed_out else _put_back(switches[:position])
            result.update(changed=bool(problems), rolled_back=not problems)
            outcome = f"was NOT put back: {'; '.join(problems)}" if problems else "was put back as it was"
            reason = Reason.IN_USE if error.code == CHIP_BUSY else error.reason
            raise AscendError(reason, f"Setting {switch.name}: {error}. The node {outcome}") from None
