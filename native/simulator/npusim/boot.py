"""A reboot, and the vendor's replay of saved vNPUs and chip sharing after it."""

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
        live.holder_count = live.settings.vdevice_mode = live.settings.multi_die_policy = 0
    with suppress(FileNotFoundError):
        (root / _PENDING).unlink()
    processes.publish(root)


def forget_chip(root: Path, chip: Any) -> None:
    for slot in range(len(chip.vnpus)):
        with suppress(FileNotFoundError):
            (root / f"dev/vdavinci{100 + 16 * chip.data.phy_id + slot}").unlink()
    chip.vnpus, chip.groups = type(chip.vnpus)(), type(chip.groups)()
    chip.sriov = chip.data.vm_split = False
    if chip.data.device_share == 1:
        chip.data.device_share = 0


def _saved_lines(path: Path, word: str, mode: str | None = None) -> list[str]:
    """Whatever lies between the exact markers, provided that the file has the line `mode`."""
    start, end = f"[{word}-config start]", f"[{word}-config end]"
    if path.is_symlink() or not path.is_file():
        return []
    lines = path.read_bytes().decode(errors="replace").split("\n")
    if start not in lines or (mode and mode not in lines):
        return []
    lines = lines[lines.index(start) + 1 :]
    return lines[: lines.index(end)] if end in lines else []


def _replay_sharing(root: Path, family: str) -> None:
    """On an A3 the script wants lines without a chip, which the library does not write. It does not know the 950."""
    chip = {"310P": " -c ([01])", "910B": " -c ([01])", "A3": "()"}.get(family)
    for line in _saved_lines(root / "etc/device_share.cfg", "device-share", "device-share-recover:enable"):
        entry = chip and re.fullmatch(f"npu-smi set -t device-share -i ([0-7]){chip} -d 1", line)
        if entry:
            with suppress(SimulatorError):
                control.share(root, int(entry[1]), int(entry[2] or 0))


def start_replay(root: Path) -> None:
    """Starts the vendor's script for each chip. It has read the file, and created nothing yet."""
    with state.locked(root) as live:
        pids, family = [], live.family.decode()
        for chip in state.chips(live):
            if chip.data.state != b"gone":
                pids.append(processes.new_pid(live))
                argv = ["/bin/bash", f"/{tree.REPLAY_SCRIPT}", str(chip.data.phy_id)]
                processes.spawn(root, pids[-1], argv, "host", None, {})
    _replay_sharing(root, family)
    lines = [line for line in _saved_lines(root / tree.BOOT_FILE, "vnpu") if _ENTRY.match(line)]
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
