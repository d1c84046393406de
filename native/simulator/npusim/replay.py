"""The boot-time replay of /etc/vnpu.cfg."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from . import control
from .errors import SimulatorError
from .tree import BOOT_FILE


def _saved_lines(path: Path) -> list[str]:
    """Whatever lies between the exact markers; the mode line plays no part."""
    if path.is_symlink() or not path.is_file():
        return []
    lines = path.read_bytes().decode(errors="replace").split("\n")
    if "[vnpu-config start]" not in lines:
        return []
    lines = lines[lines.index("[vnpu-config start]") + 1 :]
    return lines[: lines.index("[vnpu-config end]")] if "[vnpu-config end]" in lines else []


def replay(root: Path) -> None:
    """Creates each saved vNPU on the chip with its line's physical id. A line that fails is skipped."""
    for line in _saved_lines(root / BOOT_FILE):
        entry = re.match(r"([0-9]{1,9}):[0-9]+:.* -f (\S+)(?: -v ([0-9]{1,9}))?(?: -g ([0-9]{1,9}))?", line)
        if entry:
            phy_id, template, *wishes = entry.groups()
            id, vgroup = (None if wish is None else int(wish) for wish in wishes)
            with suppress(SimulatorError):
                control.create(root, int(phy_id), template, id, vgroup, replaying=True)
