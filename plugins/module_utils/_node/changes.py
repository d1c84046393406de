"""Whether a node's vNPUs are being changed, so that a reading shows a state that nobody wants."""

from __future__ import annotations

import fcntl
import os

from .._planning.boot_text import BootText
from .boot_file import read_boot_file
from .processes import Agents

# Not the vendor's lock file: libdcmi would release our hold on that one.
NODE_LOCK = "run/npufleet-ascend.lock"


def replay_is_done(root: str, text: BootText) -> bool:
    return all(os.path.exists(f"{root}/dev/vdavinci{line.id}") for line in text.commands)


def _is_locked(root: str) -> bool:
    try:
        with open(os.path.join(root, NODE_LOCK), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def is_changing(root: str, agents: Agents) -> bool:
    """By a module, by the restore program or by the vendor's replay."""
    text = read_boot_file(root).text if agents.replay_pids else None
    return _is_locked(root) or (text is not None and not replay_is_done(root, text))
