"""Calls that may fail without costing the rest of a reading, and their failures as facts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Sequence

from .._dcmi.codes import DriverCrash, DriverError
from .._errors import AscendError

if TYPE_CHECKING:
    from .._planning.shapes import Fault, Step


def attempt(errors: list[DriverError], read: Callable[..., Any], *arguments: Any) -> Any:
    """The value read, or None: with an entry in `errors` unless the chip simply does not have it."""
    try:
        return read(*arguments)
    except DriverError as error:
        if not error.unsupported:
            errors.append(error)
        return None


def messages(errors: Sequence[AscendError]) -> list[str]:
    return list(dict.fromkeys(map(str, errors)))


def as_fault(step: Step, error: AscendError, phy_id: int | None = None) -> Fault:
    crashed = isinstance(error, DriverCrash)
    return {"step": step, "phy_id": phy_id, "reason": error.reason.value, "crashed": crashed, "text": str(error)}
