"""An initialised libdcmi: calls by their V1 name on either generation, in a child that is replaced when it dies."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any

from .._cffi.backend import import_backend
from .._errors import Reason
from .child import Child
from .codes import DriverError
from .library import find_library
from .tables import TABLES

# Other releases of the library write longer structs than they declare.
_SLACK_BYTES = 256
# After this many time-outs of one function, or on one chip, it is not asked again.
_STRIKES = 2
_INITS = {"v1": "dcmi_init", "v2": "dcmiv2_init"}
_V2_NAMES = {
    "get_card_list": "get_device_list",
    "get_device_phyid_from_logicid": "get_chip_phy_id_by_dev_id",
    "get_device_chip_info_v2": "get_device_chip_info",
    "get_device_die_v2": "get_device_die_id",
    "get_device_pcie_info_v2": "get_device_pcie_info",
    "get_device_component_count": "get_device_component_cnt",
    "get_device_errorcode_v2": "get_device_error_code_list",
    "get_device_errorcode_string": "get_device_error_info",
    "get_device_resource_info": "get_device_proc_mem_info",
}
_DECLARED = {entry[4:].decode() for entry in TABLES["_globals"][::2]}


class Buffer:
    """Zeroed memory for `count` values of a C type. `at` points to the first, and is valid only while this lives."""

    def __init__(self, ffi: Any, c_type: str, count: int) -> None:
        self.size: int = ffi.sizeof(c_type) * count
        self.memory = bytearray(self.size + _SLACK_BYTES)
        self._view = ffi.from_buffer(self.memory)
        self.at = ffi.cast(f"{c_type} *", self._view)


class Session:
    def __init__(self, root: str, timeout: float, api: str = "v1") -> None:
        """`api` is the generation to try first."""
        self._library = find_library(root)
        self._ffi = import_backend(root).FFI("dcmi", **TABLES)
        self._timeout = timeout
        self._strikes: Counter[Any] = Counter()
        self._given_up: DriverError | None = None
        began = time.monotonic()
        self.api = self._start(api)
        self.start_seconds = time.monotonic() - began

    def _start(self, first: str) -> str:
        self._child = Child(self._ffi, self._library, self._timeout)
        errors = []
        # A refused init wipes a good one, and costs as much, so the other is tried only when the first is refused.
        for api in sorted(_INITS, key=lambda each: each != first):
            try:
                self._send(_INITS[api], [])
                return api
            except DriverError as error:
                errors.append(error)
                if not error.unsupported:
                    break
        self.close()
        raise next((error for error in errors if not error.unsupported), errors[0])

    def close(self) -> None:
        if self._child.alive:
            self._child.close()

    def buffer(self, c_type: str, count: int = 1) -> Buffer:
        return Buffer(self._ffi, c_type, count)

    def text(self, characters: Any) -> str:
        return str(self._ffi.string(characters).decode(errors="replace").strip())

    def has(self, name: str) -> bool:
        try:
            self._run(self._symbol(name), None)
        except DriverError as error:
            if not error.unsupported:
                raise
            return False
        return True

    def call(self, name: str, chip: tuple[int, ...], *arguments: int | Buffer) -> None:
        """Call a function whose parameters start with `chip`, which is empty for node-wide ones."""
        function = self._symbol(name)
        suspects = [(function, *(each for each in arguments if isinstance(each, int))), chip or function]
        if any(self._strikes[each] >= _STRIKES for each in suspects):
            raise DriverError(f"{function} was not called, after {_STRIKES} time-outs", reason=Reason.TIMEOUT)
        try:
            self._run(function, [*chip, *(each.memory if isinstance(each, Buffer) else each for each in arguments)])
        except DriverError as error:
            if error.timed_out:
                self._strikes.update(suspects)
            raise

    def number(self, name: str, chip: tuple[int, ...], *arguments: int, c_type: str = "unsigned int") -> int:
        """Call a function whose last parameter receives a number."""
        result = self.buffer(c_type)
        self.call(name, chip, *arguments, result)
        return int(result.at[0])

    def struct(self, name: str, chip: tuple[int, ...], tag: str, *arguments: int) -> Buffer:
        """Call a function whose last parameter receives a struct."""
        result = self.buffer(f"struct {tag}")
        self.call(name, chip, *arguments, result)
        return result

    def string(self, name: str, chip: tuple[int, ...], *arguments: int) -> str:
        """Call a function whose last parameters are a text buffer and its size."""
        result = self.buffer("char", 256)
        self.call(name, chip, *arguments, result, result.size)
        return self.text(result.at)

    def _symbol(self, name: str) -> str:
        return f"dcmi_{name}" if self.api == "v1" else f"dcmiv2_{_V2_NAMES.get(name, name)}"

    def _run(self, function: str, arguments: list[int | bytearray] | None) -> None:
        if not self._child.alive and not self._given_up:
            try:
                self._start(self.api)
            except DriverError as error:
                self._given_up = DriverError(
                    str(error), reason=Reason.TIMEOUT if error.timed_out else Reason.DRIVER_ERROR
                )
        if self._given_up:
            raise self._given_up
        self._send(function, arguments)

    def _send(self, function: str, arguments: list[int | bytearray] | None) -> None:
        code = self._child.call(function, arguments) if function in _DECLARED else None
        if code is None:
            raise DriverError(f"this driver has no {function}", reason=Reason.UNSUPPORTED)
        if code:
            raise DriverError.returned(function, code)
