"""Reading /etc/vnpu.cfg, without the driver: its getter creates the file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import AscendError, Reason
from .._files import read_text, rename_problem, write_problem
from .._planning.boot_text import BootText, driver_mode, parse
from .restorer import restored_by

if TYPE_CHECKING:
    from .._planning.shapes import BootFileFacts, LineFacts

VENDOR_LOCK = "run/vnpu_cfg_lock/vnpu_cfg_lock_flag"
SPARE_COPIES = 3  # set aside during a change: to save, to pause the driver's saving, and to put back
_MAX_BYTES = 1 << 20


class BootFile(NamedTuple):
    content: bytes | None  # None where there is no file, or none that may be read
    text: BootText | None  # None where there is a problem
    problem: str | None = None
    from_backup: bool = False  # a kill in the driver's rewrite left only vnpu.cfg.bak
    driver_saves: bool | None = True  # the mode as the driver reads it, even with a problem; None if it finds none

    def understood(self) -> BootText:
        if self.text is None:
            raise AscendError(Reason.BOOT_FILE, str(self.problem))
        return self.text

    def saved_lines(self) -> dict[Any, str]:
        """The lines that a reboot would replay."""
        return self.text.commands if self.text and self.text.replayed and not self.from_backup else {}

    def as_facts(self, root: str) -> BootFileFacts:
        lines = sorted(self.text.commands, key=lambda line: line[:3]) if self.text else []
        listed: list[LineFacts] = [
            {"phy_id": line.phy_id, "id": line.id, "template": line.template, "vgroup": line.vgroup} for line in lines
        ]
        return {
            "problem": self.problem,
            "write_problem": boot_write_problem(root),
            "well_formed": bool(self.text and self.text.well_formed and not self.from_backup),
            "lines": listed if self.text else None,
            "doubled_ids": sorted({line.id for line in self.text.doubled}) if self.text else [],
            "restored_by": restored_by(root),
        }


def boot_path(root: str) -> str:
    return os.path.join(root, "etc/vnpu.cfg")


def boot_write_problem(root: str) -> str | None:
    """The driver takes its lock, renames the file to vnpu.cfg.bak, and writes a new one."""
    path, lock = boot_path(root), os.path.join(root, VENDOR_LOCK)
    if os.path.isdir(f"{path}.bak"):
        return f"{path}.bak is a folder, and the driver needs that name for its backup. Remove it"
    if not os.path.exists(lock):
        if write_problem(lock, copies=1):
            return f"The driver's lock {lock} cannot be made: its folder is full or read-only"
    elif os.path.isdir(lock) or not os.access(lock, os.W_OK):
        return f"The driver's lock {lock} cannot be opened for writing"
    return write_problem(path, SPARE_COPIES + 2) or rename_problem(f"{path}.bak")


def _read(path: str) -> bytes | None:
    if not os.path.lexists(path):
        return None
    status = os.lstat(path)
    if not os.path.isfile(path) or os.path.islink(path):
        raise AscendError(
            Reason.BOOT_FILE, f"{path} is not a plain file, so the driver ignores it at boot. Make it one"
        )
    if status.st_uid not in (0, os.geteuid()) or status.st_gid not in (0, os.getegid()):
        raise AscendError(Reason.BOOT_FILE, f"The driver ignores {path} at boot. Check it, then `chown root:root` it")
    if status.st_size > _MAX_BYTES:
        raise AscendError(Reason.BOOT_FILE, f"{path} is larger than the limit of {_MAX_BYTES} bytes")
    with open(path, "rb") as file:
        return file.read()


def read_boot_file(root: str) -> BootFile:
    path = boot_path(root)
    found = backup = None
    try:
        content = _read(path)
        backup = None if content else _read(f"{path}.bak")
        found = content or backup
        if not found:
            return BootFile(content, BootText())  # the driver takes it for recovery on and nothing saved
        return BootFile(found, parse(found), None, bool(backup), driver_mode(found.decode(errors="replace")))
    except AscendError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{path} cannot be read: {error.strerror}"
    return BootFile(found, None, problem, bool(backup), driver_mode(read_text(path)) if os.path.isfile(path) else None)
