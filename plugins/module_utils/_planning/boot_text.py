"""The text of /etc/vnpu.cfg, which the driver replays at boot."""

from __future__ import annotations

import re
from collections import Counter
from typing import Collection, NamedTuple, Union

from .._errors import AscendError, Reason
from .model import BootLine

START, END, MODE = "[vnpu-config start]", "[vnpu-config end]", "vnpu_config_recover:"
_MODE = re.compile(rf"{MODE}\s*(enable|disable)")
_COMMAND = re.compile(
    r"([0-9]{1,5}):([0-9]{1,5}):npu-smi set -t create-vnpu -i -?[0-9]+ -c [0-9]+ -f (\w+) -v \2(?: -g ([0-9]{1,10}))?",
    re.ASCII,
)
_FRAME = (MODE, START, END)

Row = Union[BootLine, str]  # a command, a part of the frame, or a comment or blank line as it was typed


class BootText(NamedTuple):
    recover: bool = True  # as the driver reads it
    commands: dict[BootLine, str] = {}  # noqa: RUF012 - never changed in place
    rows: tuple[Row, ...] = _FRAME  # where things stand; `commands` decides which commands there are
    # False for forms that are clear to a person, but to which the driver silently saves nothing.
    well_formed: bool = True
    replayed: bool = True  # whether the boot script finds the commands

    @property
    def comments(self) -> list[str]:
        return [row for row in self.rows if isinstance(row, str) and row not in _FRAME]

    @property
    def doubled(self) -> list[BootLine]:
        counts = Counter(self.rows)
        return [line for line in self.commands if counts[line] > 1]

    def once(self, lines: Collection[BootLine]) -> BootText:
        """Without the copies of these lines."""
        first = {row: index for index, row in reversed(list(enumerate(self.rows)))}
        return self._replace(rows=tuple(row for i, row in enumerate(self.rows) if row not in lines or first[row] == i))

    def _placed(self) -> list[Row]:
        """A new command takes the place of its id's old one, or else the one that the driver would give it."""
        rows = list(self.rows)
        for line in sorted(set(self.commands).difference(rows), key=lambda line: line[:3]):
            later = (index for index, row in enumerate(rows) if not isinstance(row, str) and row[:2] >= line[:2])
            rows.insert(next(later, rows.index(END)), line)
        return [row for row in rows if isinstance(row, str) or row in self.commands]

    def render(self) -> str:
        mode = MODE + ("enable" if self.recover else "disable")
        lines = (row if isinstance(row, str) else self.commands[row] for row in self._placed())
        return "".join(f"{mode if line == MODE else line}\n" for line in lines)

    def encode(self) -> bytes:
        return self.render().encode(errors="surrogateescape")


def command(line: BootLine, card_id: int, device_id: int) -> str:
    text = f"{line.phy_id}:{line.id}:npu-smi set -t create-vnpu -i {card_id} -c {device_id}"
    return f"{text} -f {line.template} -v {line.id}" + ("" if line.vgroup is None else f" -g {line.vgroup}")


def driver_mode(text: str) -> bool | None:
    """Whether the driver takes recovery for on, whatever else the text holds. None where its calls fail."""
    return next((line.startswith(f"{MODE}enable") for line in text.split("\n") if line.startswith(MODE)), None)


def _refuse(problem: str) -> AscendError:
    return AscendError(
        Reason.BOOT_FILE,
        f"/etc/vnpu.cfg {problem}. It is left as it is: repair it, or remove it to have it written anew",
    )


def _plain(typed: str) -> str:
    return " ".join(typed.lstrip("\ufeff").split())


def parse_line(typed: str) -> BootLine | None:
    found = _COMMAND.fullmatch(_plain(typed))
    return BootLine(int(found[1]), int(found[2]), found[3], int(found[4]) if found[4] else None) if found else None


def parse(content: bytes) -> BootText:
    """A comment may be in any encoding."""
    raw = content.decode(errors="surrogateescape").split("\n")
    modes: list[str] = []
    markers: list[str] = []
    rows: list[Row] = []
    commands: dict[BootLine, str] = {}
    exact = True
    for number, typed in enumerate(raw if raw[-1] else raw[:-1], 1):
        line, entry = _plain(typed), parse_line(typed)
        if entry and markers == [START]:
            commands[entry] = line
            rows.append(entry)
            exact = exact and typed == line
        elif line in (START, END):
            markers.append(line)
            rows.append(line)
        elif _MODE.fullmatch(line):
            modes.append(line)
            rows.insert(rows.index(START) if START in markers else len(rows), MODE)
        elif line.startswith("#") or not line:
            rows.append(typed)
        else:
            where = "a command outside its markers" if entry else "text that is not understood"
            raise _refuse(f"has {where} on line {number}: {line[:80]!r}")
    if len(modes) != 1:
        raise _refuse(f"must have one vnpu_config_recover line, and has {len(modes)}")
    if markers != [START, END]:
        raise _refuse(f"must have one {START} line and, after it, one {END} line")
    replayed = exact and START in raw
    well_formed = replayed and modes[0] in raw[: raw.index(START)] and " " not in modes[0] and END in raw[:-1]
    return BootText(modes[0].endswith(":enable"), commands, tuple(rows), well_formed, replayed)
