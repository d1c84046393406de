"""Python's view of a node's state file, laid out by src/state.h."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping

from .build import HOME
from .errors import SimulatorError

DRIVER_FOLDER = "usr/local/Ascend/driver/lib64/driver"
STATE_FILE = f"{DRIVER_FOLDER}/npusim.state"
CALLS_FILE = f"{DRIVER_FOLDER}/npusim.calls"
UNSUPPORTED = -(2**63)


def _read_structs() -> dict[str, Any]:
    text = (HOME / "src/state.h").read_text()
    limits = dict(re.findall(r"#define (\w+) (\d+)", text))
    types: dict[str, Any] = {"int64_t": ctypes.c_int64, "char": ctypes.c_char}
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", text, re.MULTILINE | re.DOTALL):
        fields = [
            (member, types[kind] * int(limits.get(length, length)) if length else types[kind])
            for kind, member, length in re.findall(r"(\w+) (\w+)(?:\[(\w+)\])?;", body)
        ]
        types[name] = type(name, (ctypes.Structure,), {"_fields_": fields})
    return types


STRUCTS = _read_structs()
SIZE = ctypes.sizeof(STRUCTS["state"])


def members(struct: str) -> list[str]:
    return [name for name, _type in STRUCTS[struct]._fields_]


@contextmanager
def locked(root: Path) -> Iterator[Any]:
    """The node's `struct state`; changes to it reach every process at once."""
    with (root / STATE_FILE).open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield STRUCTS["state"].from_buffer(mmap.mmap(file.fileno(), SIZE))
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # the mapping would keep it past the close


def _number(name: str, value: object) -> int:
    if value is None:
        return UNSUPPORTED
    if isinstance(value, int) and -(2**63) < value < 2**63:
        return value
    if isinstance(value, str) and re.fullmatch(r"0[xX][0-9a-fA-F]{1,15}", value):
        return int(value, 16)
    raise SimulatorError(f"{name} must be a whole number, not {value!r}")


def store(record: Any, values: Mapping[str, Any]) -> None:
    """Sets members of a struct, all or none. A null is an empty string, or a reading that the chip does not support."""
    kinds = dict(record._fields_)
    converted: dict[str, Any] = {}
    for name, value in values.items():
        kind = kinds[name]
        if kind is ctypes.c_int64:
            converted[name] = _number(name, value)
        elif kind._type_ is ctypes.c_char:
            if not isinstance(value, (str, type(None))) or len((value or "").encode()) >= kind._length_:
                raise SimulatorError(f"{name} must be text of less than {kind._length_} bytes, not {value!r}")
            converted[name] = (value or "").encode()
        elif isinstance(value, (list, tuple)) and len(value) <= kind._length_:
            converted[name] = kind(*(_number(name, item) for item in value))
        else:
            raise SimulatorError(f"{name} must be a list of at most {kind._length_} numbers, not {value!r}")
    for name, value in converted.items():
        setattr(record, name, value)


def chips(state: Any) -> list[Any]:
    return state.chips[: state.chip_count]


def chip(state: Any, phy_id: int) -> Any:
    for candidate in chips(state):
        if candidate.data.phy_id == phy_id:
            return candidate
    raise SimulatorError(f"the node has no chip {phy_id}; it has {[each.data.phy_id for each in chips(state)]}")


def vnpus(state: Any) -> list[dict[str, Any]]:
    found = [
        {
            "id": 100 + 16 * each.data.phy_id + slot,
            "phy_id": each.data.phy_id,
            "template": vnpu.template.decode(),
            "vgroup": None if vnpu.vgroup == 0xFFFFFFFF else vnpu.vgroup,
            "serial": vnpu.serial,
        }
        for each in chips(state)
        for slot, vnpu in enumerate(each.vnpus)
        if vnpu.serial
    ]
    return sorted(found, key=lambda vnpu: vnpu["id"])


def holders(state: Any) -> list[Any]:
    return [holder for holder in state.holders[: state.holder_count] if holder.pid]
