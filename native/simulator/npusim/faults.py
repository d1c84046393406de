"""Calls that misbehave. src/call.c plays them."""

from __future__ import annotations

from pathlib import Path

from . import build, state
from .errors import SimulatorError, require_one_of

FAULT_MODES = ("error", "error_after", "lie", "crash", "crash_after", "hang", "hang_after", "kill_parent", "run")


def add(root: Path, function: str, mode: str, code: int, nth: int | None, chip: int | None, then: str | None) -> None:
    require_one_of("fault mode", mode, FAULT_MODES)
    if function != "*" and function not in build.symbols():
        raise SimulatorError(f"the library has no function {function!r}")
    if (mode == "run") != bool(then):
        raise SimulatorError("the mode run needs a command in `then`, and no other mode takes one")
    if nth is not None and nth < 1:
        raise SimulatorError("calls are counted from 1")
    with state.locked(root) as live:
        if live.fault_count == len(live.faults):
            raise SimulatorError(f"a node holds at most {len(live.faults)} faults")
        phy_id = -1 if chip is None else state.chip(live, chip).data.phy_id
        values = {"function": function, "mode": mode, "code": code, "nth": nth or 0, "phy_id": phy_id, "then": then}
        state.store(live.faults[live.fault_count], {**values, "seen": 0})
        live.fault_count += 1
