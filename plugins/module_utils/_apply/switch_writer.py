"""Editing the file of a lasting switch, under the driver's own lock."""

from __future__ import annotations

import fcntl
import os

from .._node.switch_files import Key, SwitchFile
from .lock import locked
from .saved_file import replace_file

_LOCK_SECONDS = 10


def save_switches(root: str, file: SwitchFile, turned_on: frozenset[Key]) -> None:
    lock = os.path.join(root, f"run/{file.name}_cfg_lock/{file.name}_cfg_lock_flag")
    with locked(lock, fcntl.lockf, _LOCK_SECONDS):
        saved = file.read(root)
        if saved.recover and (saved.doubled or saved.turned_on != turned_on):
            replace_file(file.path(root), file.rewritten(root, turned_on), 0o600)
