"""Who will bring the saved vNPUs back after a reboot."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from .._files import read_text

if TYPE_CHECKING:
    from typing import Literal

UNIT = "npufleet-ascend-restore.service"
UNIT_FILE = f"etc/systemd/system/{UNIT}"
UNIT_LINK = f"etc/systemd/system/multi-user.target.wants/{UNIT}"
PROGRAM = "opt/npufleet/restore.pyz"
_BOOT_SCRIPT = "usr/bin/device_boot_init.sh"  # the kernel starts it for each chip
_ONLY_NAMES_IT = r"\s*((if|elif|then|else|do|!)\s+)*(echo|printf|log\w*|test|chmod|chown|ls|\[\[?|:)\s"


def _calls(script: str, replay: str) -> bool:
    if replay not in script:
        return False
    commands = re.split(r"[;&|\n]", re.sub(r"(?m)(^|[\s;])#.*", "\n", script))
    return any(replay in command and not re.match(_ONLY_NAMES_IT, command) for command in commands)


def _unit_can_run(root: str) -> bool:
    """Its Python is there, and the program ends as a zip file does. A masked unit reads as empty."""
    start = re.search(r'(?m)^ExecStart=(?:"([^"]+)"|(\S+))', read_text(os.path.join(root, UNIT_FILE)))
    if not start or not os.access((start[1] or start[2]).replace("%%", "%"), os.X_OK):
        return False
    try:
        with open(os.path.join(root, PROGRAM), "rb") as program:
            program.seek(-22, os.SEEK_END)
            return program.read(4) == b"PK\5\6"
    except OSError:
        return False


def restored_by(root: str, replay: str = "vnpu_config_recover.sh") -> Literal["unit", "driver"] | None:
    """`replay` is the vendor's script for the file in question."""
    if os.path.lexists(os.path.join(root, UNIT_LINK)) and _unit_can_run(root):
        return "unit"
    return "driver" if _calls(read_text(os.path.join(root, _BOOT_SCRIPT)), replay) else None
