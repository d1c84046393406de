"""The text of /etc/vnpu.cfg, which the driver replays at boot."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._errors import AscendError, Reason
from .model import BootLine

START, END = "[vnpu-config start]", "[vnpu-config end]"
_MODE = re.compile(r"vnpu_config_recover:\s*(enable|disable)")
_COMMAND = re.compile(
    r"([0-9]{1,5}):([0-9]{1,5}):npu-smi set -t create-vnpu -i -?[0-9]+ -c [0-9]+ -f (\w+) -v \2(?: -g ([0-9]{1,10}))?",
    re.ASCII,
)


class BootText(NamedTuple):
    recover: bool = True  # as the driver reads it
    commands: dict[BootLine, str] = {}  # noqa: RUF012 - never changed in place
    comments: tuple[str, ...] = ()
    # False for forms that are clear to a person, but to which the driver silently saves nothing.
    well_formed: bool = True
    replayed: bool = True  # whether the boot script finds the commands

    def render(self) -> str:
        mode = f"vnpu_config_recover:{'enable' if self.recover else 'disable'}"
        commands = [self.commands[line] for line in sorted(self.commands, key=lambda line: line[:3])]
        return "\n".join([mode, START, *self.comments, *commands, END, ""])


def command(line: BootLine, card_id: int, device_id: int) -> str:
    text = f"{line.phy_id}:{line.id}:npu-smi set -t create-vnpu -i {card_id} -c {device_id}"
    return f"{text} -f {line.template} -v {line.id}" + ("" if line.vgroup is None else f" -g {line.vgroup}")


def _refuse(problem: str) -> AscendError:
    return AscendError(
        Reason.BOOT_FILE,
        f"/etc/vnpu.cfg {problem}. It is left as it is: repair it, or remove it to have it written anew",
    )


def parse(text: str) -> BootText:
    raw = text.split("\n")
    modes, comments = [], []
    markers: list[str] = []
    commands: dict[BootLine, str] = {}
    for number, typed in enumerate(raw, 1):
        line = " ".join(typed.lstrip("\ufeff").split())
        found = _COMMAND.fullmatch(line)
        if found and markers == [START]:
            commands[BootLine(int(found[1]), int(found[2]), found[3], int(found[4]) if found[4] else None)] = line
        elif line in (START, END):
            markers.append(line)
        elif _MODE.fullmatch(line):
            modes.append(line)
        elif line.startswith("#"):
            comments.append(line)
        elif line:
            where = "a command outside its markers" if found else "text that is not understood"
            raise _refuse(f"has {where} on line {number}: {line[:80]!r}")
    if len(modes) != 1:
        raise _refuse(f"must have one vnpu_config_recover line, and has {len(modes)}")
    if markers != [START, END]:
        raise _refuse(f"must have one {START} line and, after it, one {END} line")
    replayed = START in raw and all(each in raw for each in commands.values())
    well_formed = replayed and raw[0] == modes[0] and " " not in modes[0] and END in raw[:-1]
    return BootText(modes[0].endswith(":enable"), commands, tuple(comments), well_formed, replayed)
