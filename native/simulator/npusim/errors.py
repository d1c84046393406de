"""The simulator's one exception."""

from __future__ import annotations

from typing import Collection


class SimulatorError(Exception):
    """A request that the simulator refuses. `code` is the driver's, if the refusal was."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


def require_one_of(what: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise SimulatorError(f"unknown {what} {value!r}; choose from {', '.join(map(str, choices))}")
