"""Asking one chip for values, any of which may be missing, a sentinel, or behind a call that hangs."""

from __future__ import annotations

from typing import Any, Callable

from .._dcmi.codes import DriverError
from .._dcmi.driver import Address, Driver, known
from .._node.faults import attempt


class Probe:
    def __init__(self, driver: Driver, address: Address, errors: list[DriverError]) -> None:
        self.driver, self.address, self.errors = driver, address, errors
        self.key, self.card = address.key, address.key[:1]
        self._hung: set[str] = set()

    def read(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return attempt(self.errors, function, *arguments)

    def number(self, name: str, *arguments: int) -> int | None:
        value = self._ask(self.driver.number, name, self.key, *arguments)
        return None if value is None else known(value)

    def text(self, name: str, key: tuple[int, ...], *arguments: int) -> str | None:
        return meaningful(self._ask(self.driver.string, name, key, *arguments))

    def _ask(self, method: Callable[..., Any], name: str, *arguments: Any) -> Any:
        """A function that has hung is not tried with other arguments: a second time-out would cost the whole chip."""
        if name in self._hung:
            return None
        before = len(self.errors)
        value = self.read(method, name, *arguments)
        if any(error.timed_out for error in self.errors[before:]):
            self._hung.add(name)
        return value


def meaningful(text: str | None) -> str | None:
    return None if text in ("", "NA") else text
