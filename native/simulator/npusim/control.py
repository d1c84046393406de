"""Acts on a node through the library's own code, as an operator with npu-smi would."""

from __future__ import annotations

import ctypes
import threading
from functools import lru_cache
from pathlib import Path

from .build import built
from .errors import SimulatorError

AUTOMATIC = 0xFFFFFFFF
_one_at_a_time = threading.Lock()  # the library keeps its node in globals


@lru_cache(maxsize=None)
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(built("libcontrol.so")))


def _call(what: str, function: str, root: Path, *arguments: int | bytes) -> int:
    with _one_at_a_time:
        result = _library()[function](bytes(root), *arguments)
    if result < 0:
        raise SimulatorError(f"the driver refuses to {what}: code {result}", result)
    return result


def create(root: Path, phy_id: int, template: str, id: int | None, vgroup: int | None, replaying: bool = False) -> int:
    wishes = [AUTOMATIC if wish is None else wish for wish in (id, vgroup)]
    what = f"create {template} on chip {phy_id}"
    return _call(what, "npusim_create", root, phy_id, template.encode(), *wishes, replaying)


def destroy(root: Path, phy_id: int, id: int) -> None:
    _call(f"destroy vNPU {id}", "npusim_destroy", root, phy_id, id)


def share(root: Path, card: int, device: int) -> None:
    _call(f"share device {device} of card {card}", "npusim_share", root, card, device)


def publish_claims(root: Path) -> None:
    _call("list its namespaces", "npusim_publish", root)
