"""The files in which the driver saves chip sharing and the die policy, to set them again at boot."""

from __future__ import annotations

import os
import re
from typing import Iterable, NamedTuple, Tuple

from .._dcmi.codes import DriverError
from .._dcmi.driver import Driver
from .._errors import AscendError, Reason
from .restorer import restored_by

Key = Tuple[int, ...]  # the ids in a line: card and chip, a 950's device or an A3's card, or none for the whole node
_MAX_BYTES = 1 << 20
_MALFORMED = 10  # what the getter returns for such a file
_REPLAYED_CARDS = range(8)


class SavedSwitches(NamedTuple):
    recover: bool
    turned_on: frozenset[Key]  # a replay skips the lines that turn a switch off, even where one comes later
    doubled: bool

    def saves(self, key: Key) -> bool:
        return self.recover and bool({key, key[:1]} & self.turned_on)


def as_options(key: Key) -> str:
    return "".join(f" -{option} {number}" for option, number in zip("ic", key))


class SwitchFile(NamedTuple):
    name: str
    switch: str  # as in the names of its getter and setter
    words: tuple[str, str]  # for off and on

    @property
    def recovery(self) -> str:
        return f"{self.name}_config_recover_mode"

    @property
    def word(self) -> str:
        return self.name.replace("_", "-")

    def path(self, root: str) -> str:
        return os.path.join(root, f"etc/{self.name}.cfg")

    @property
    def _markers(self) -> tuple[str, str]:
        return f"[{self.word}-config start]\n", f"[{self.word}-config end]\n"

    def _lines(self, turned_on: Iterable[Key]) -> str:
        return "".join(f"npu-smi set -t {self.word}{as_options(key)} -d 1\n" for key in sorted(turned_on))

    def fresh(self, recover: bool, turned_on: Iterable[Key]) -> str:
        start, end = self._markers
        return f"{self.word}-recover:{'enable' if recover else 'disable'}\n{start}{self._lines(turned_on)}{end}"

    def _parts(self, root: str) -> tuple[str, str, str]:
        """The text before, between and after the markers, with one character for each byte."""
        path, (start, end) = self.path(root), self._markers
        try:
            with open(path, "rb") as file:
                text = file.read(_MAX_BYTES + 1).decode("latin-1")
        except FileNotFoundError:
            text = ""
        except OSError as error:
            reason = Reason.PERMISSION if isinstance(error, PermissionError) else Reason.BOOT_FILE
            raise AscendError(reason, f"{path} cannot be read: {error.strerror}") from None
        head, _start, rest = (text or self.fresh(False, ())).partition(f"\n{start}")
        body, found, tail = rest.partition(end)
        mode = re.search(rf"(?m)^{self.word}-recover:(en|dis)able$", head)
        if not (mode and found) or len(text) > _MAX_BYTES or os.path.islink(path):
            raise AscendError(
                Reason.BOOT_FILE,
                f"{path} is not as the driver writes it: a plain file with the line {self.word}-recover:enable, "
                f"then {start.strip()} and {end.strip()}. Mend it or remove it",
            )
        return f"{head}\n{start}", body, end + tail

    def _entry(self, line: str) -> tuple[Key, bool] | None:
        found = re.fullmatch(rf"npu-smi +set +-t +{self.word}(?: +-i +(\d+))?(?: +-c +(\d+))? +-d +([01])\s*", line)
        return (tuple(int(each) for each in found.groups()[:2] if each), found[3] == "1") if found else None

    def read(self, root: str) -> SavedSwitches:
        head, body, _tail = self._parts(root)
        entries = list(filter(None, map(self._entry, body.split("\n"))))
        recover = f"{self.word}-recover:enable" in head.split("\n")
        return SavedSwitches(recover, frozenset(key for key, on in entries if on), len(dict(entries)) < len(entries))

    def read_if_kept(self, driver: Driver, root: str) -> SavedSwitches:
        """The getter fails where the driver keeps no such file, or not for this caller. It would fill an empty one."""
        if not (os.path.exists(self.path(root)) and not os.path.getsize(self.path(root))):
            try:
                driver.number(f"get_{self.recovery}", ())
            except DriverError as error:
                if error.code != _MALFORMED:
                    raise
        return self.read(root)

    def rewritten(self, root: str, turned_on: frozenset[Key]) -> bytes:
        """The file with one line for each of these, and its other text as it is."""
        head, body, tail = self._parts(root)
        lines = [f"{line}\n" for line in body.split("\n")[:-1] if not self._entry(line)]
        return "".join((head, *lines, self._lines(turned_on), tail)).encode("latin-1")


SHARE_FILE = SwitchFile("device_share", "device_share_enable", ("false", "true"))
POLICY_FILE = SwitchFile("multi_die_policy", "multi_die_policy", ("union", "independent"))


def is_replayed(root: str, key: Key, dies: bool) -> bool:
    """The vendor's script takes only some cards, and no line that the library writes for dies or their policy."""
    by = restored_by(root, "device_share_config_recover.sh")
    return by == "unit" or (by == "driver" and not dies and len(key) == 2 and key[0] in _REPLAYED_CARDS)
