"""Reading /etc/vnpu.cfg, without the driver: its getter creates the file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import AscendError, Reason
from .._files import write_problem
from .._planning.boot_text import BootText, parse
from .restorer import restored_by

if TYPE_CHECKING:
    from .._planning.shapes import BootFileFacts, LineFacts

_MAX_BYTES = 1 << 20


class BootFile(NamedTuple):
    content: bytes | None  # None where there is no file
    text: BootText | None  # None where there is a problem
    problem: str | None = None
    from_backup: bool = False  # a kill in the driver's rewrite left only vnpu.cfg.bak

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
            "write_problem": write_problem(boot_path(root)),
            "well_formed": bool(self.text and self.text.well_formed and not self.from_backup),
            "lines": listed if self.text else None,
            "doubled_ids": [],
            "restored_by": restored_by(root),
        }


def boot_path(root: str) -> str:
    return os.path.join(root, "etc/vnpu.cfg")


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
    try:
        content = _read(path)
        backup = None if content else _read(f"{path}.bak")
        found = content or backup
        # The driver takes a missing or empty file for recovery on and nothing saved.
        text = parse(found.decode(errors="replace")) if found else BootText()
        return BootFile(backup or content, text, from_backup=bool(backup))
    except AscendError as error:
        return BootFile(None, None, str(error))
    except OSError as error:
        return BootFile(None, None, f"{path} cannot be read: {error.strerror}")
