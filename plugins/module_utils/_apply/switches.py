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

    @property
    def due(self) -> bool:
        return not self.matches(self.before, self.wanted)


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


def _timed_out(error: Exception) -> bool:
    return isinstance(error, DriverError) and error.timed_out


def _put_back(switches: Sequence[Switch], touched: int) -> list[str]:
    """One call can move several switches, so all are read again at the end."""
    problems: dict[str, str] = {}
    for position, switch in enumerate([*reversed(switches[:touched]), *switches]):
        try:
            if switch.name not in problems and not switch.matches(switch.read(), switch.before):
                if position >= touched:
                    raise DriverError("it moved with another")
                _set(switch, switch.before)
        except Exception as error:
            problems[switch.name] = f"{switch.name} may no longer be {_shown(switch.before)} ({error})"
            if _timed_out(error):
                return [*problems.values(), "no more calls were made"]
    return list(problems.values())


def describe(switches: Sequence[Switch]) -> dict[str, str]:
    return {
        "before": "".join(f"{switch.name}: {_shown(switch.before)}\n" for switch in switches),
        "after": "".join(f"{switch.name}: {_shown(switch.wanted)}\n" for switch in switches),
    }


def _reason(error: Exception) -> Reason:
    if isinstance(error, DriverError) and error.code == CHIP_BUSY:
        return Reason.IN_USE
    if isinstance(error, AscendError):
        return error.reason
    return Reason.BOOT_FILE if isinstance(error, OSError) else Reason.ERROR


def set_all(switches: Sequence[Switch], result: dict[str, Any]) -> None:
    for touched, switch in enumerate(switches, 1):
        try:
            if switch.due:
                _set(switch, switch.wanted)
        except Exception as error:
            problems = ["no more calls were made"] if _timed_out(error) else _put_back(switches, touched)
            result.update(changed=bool(problems), rolled_back=not problems)
            outcome = f"was NOT put back: {'; '.join(problems)}" if problems else "was put back as it was"
            raise AscendError(_reason(error), f"Setting {switch.name}: {error}. The node {outcome}") from None
