"""A reboot, and the vendor's replay of /etc/vnpu.cfg after it."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import control, processes, state, tree
from .errors import SimulatorError

REPLAYS = ("none", "done", "running")
_PENDING = "run/npusim.replay"
_ENTRY = re.compile(r"([0-9]{1,9}):[0-9]+:.* -f (\S+)(?: -v ([0-9]{1,9}))?(?: -g ([0-9]{1,9}))?")


def power_cycle(root: Path) -> None:
    """Forgets all that lives in memory."""
    with state.locked(root) as live:
        for chip in state.chips(live):
            forget_chip(root, chip)
        for pid in filter(str.isdigit, os.listdir(root / "proc")):
            processes.reap(root, int(pid))
        live.holders = type(live.holders)()
        live.holder_count = live.settings.vdevice_mode = 0
    with suppress(FileNotFoundError):
        (root / _PENDING).unlink()
    processes.publish(root)


def forget_chip(root: Path, chip: Any) -> None:
    for slot in range(len(chip.vnpus)):
        with suppress(FileNotFoundError):
            (root / f"dev/vdavinci{100 + 16 * chip.data.phy_id + slot}").unlink()
    chip.vnpus, chip.groups = type(chip.vnpus)(), type(chip.groups)()
    chip.sriov = chip.data.vm_split = False


def _saved_lines(path: Path) -> list[str]:
    """Whatever lies between the exact markers; the mode line plays no part."""
    if path.is_symlink() or not path.is_file():
        return []
    lines = path.read_bytes().decode(errors="replace").split("\n")
    if "[vnpu-config start]" not in lines:
        return []
    lines = lines[lines.index("[vnpu-config start]") + 1 :]
    return lines[: lines.index("[vnpu-config end]")] if "[vnpu-config end]" in lines else []


def start_replay(root: Path) -> None:
    """Starts the vendor's script for each chip. It has read the file, and created nothing yet."""
    with state.locked(root) as live:
        pids = []
        for chip in state.chips(live):
            if chip.data.state != b"gone":
                pids.append(processes.new_pid(live))
                argv = ["/bin/bash", f"/{tree.REPLAY_SCRIPT}", str(chip.data.phy_id)]
                processes.spawn(root, pids[-1], argv, "host", None, {})
    lines = [line for line in _saved_lines(root / tree.BOOT_FILE) if _ENTRY.match(line)]
    (root / _PENDING).write_text(json.dumps({"pids": pids, "lines": lines}))


def continue_replay(root: Path, count: int | None) -> None:
    """Replays the next lines, skipping one that fails. With no count it replays all, and the scripts exit."""
    if not (root / _PENDING).exists():
        raise SimulatorError("no replay is running; start one with a reboot")
    pending = json.loads((root / _PENDING).read_text())
    for entry in filter(None, map(_ENTRY.match, pending["lines"][:count])):
        phy_id, template, *wishes = entry.groups()
        id, vgroup = (None if wish is None else int(wish) for wish in wishes)
        with suppress(SimulatorError):
            control.create(root, int(phy_id), template, id, vgroup, replaying=True)
    if count is None:
        (root / _PENDING).unlink()
        for pid in pending["pids"]:
            processes.reap(root, pid)
    else:
        (root / _PENDING).write_text(json.dumps({**pending, "lines": pending["lines"][count:]}))
