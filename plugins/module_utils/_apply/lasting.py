"""Chip sharing and the die policy: switches that the driver forgets at boot unless it has saved them."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, Sequence

from .._dcmi.codes import DriverError
from .._dcmi.groups import read_groups
from .._errors import AscendError, Reason
from .._files import write_problem
from .._node.chip import ChipReading
from .._node.faults import attempt
from .._node.survey import Survey
from .._node.switch_files import Key, SwitchFile
from .switch_writer import save_switches
from .switches import Switch


class Setting(NamedTuple):
    on: bool
    saved: bool | None  # None where that is left to the driver
    words: tuple[str, str]  # for off and on

    def __str__(self) -> str:
        return self.words[self.on] + ("" if self.saved in (None, self.on) else f" (saved: {self.words[not self.on]})")


def switched_with(survey: Survey, chip: ChipReading) -> list[ChipReading]:
    """The chips that one call switches. A dead die's call would reach the node's first chip instead."""
    card = chip.address.card_id
    if survey.may_have_moved(chip):
        raise AscendError(
            Reason.CHIP_UNAVAILABLE,
            f"Sharing is saved by position, and chip {chip.address.phy_id} may have taken that of a chip which the "
            "driver has lost. Repair the card first",
        )
    if not chip.traits.dies or card is None:
        return [chip]
    dies = [each for each in survey.chips.values() if each.address.card_id == card]
    if survey.driver.number("get_device_num_in_card", (card,)) > len(dies):
        raise AscendError(
            Reason.CHIP_UNAVAILABLE,
            f"Chip {chip.address.phy_id} is shared together with the other die of its card, which the driver has lost",
        )
    return dies


def turn(survey: Survey, file: SwitchFile, key: Key, on: bool, to_save: frozenset[Key] | None) -> None:
    """The library doubles a line that it has, and takes a Duo's two lines for one where the card's id is long."""
    survey.driver.call(f"set_{file.switch}", key, int(on))
    if to_save is not None:
        save_switches(survey.root, file, to_save)


class Lasting:
    """The switches of one file, as the driver lets this caller use them."""

    def __init__(self, survey: Survey, file: SwitchFile, persist: bool) -> None:
        self._survey, self.file = survey, file
        errors: list[DriverError] = []
        self.saved = attempt(errors, file.read_if_kept, survey.driver, survey.root)
        self._refusal = next(iter(errors), None)
        if self._refusal and self._refusal.reason is not Reason.PERMISSION:
            raise self._refusal
        self.persists = bool(persist and self.saved)

    def _read(self, key: Key) -> Setting:
        on = bool(self._survey.driver.number(f"get_{self.file.switch}", key))
        return Setting(on, self.file.read(self._survey.root).saves(key) if self.persists else None, self.file.words)

    def _write(self, key: Key, together: frozenset[Key], value: Setting) -> None:
        if self._read(key) == value:  # set with the other die
            return
        before = self.file.read(self._survey.root).turned_on if self.persists else frozenset()
        to_save = before | together if value.saved else before - together - {key[:1]}
        turn(self._survey, self.file, key, value.on, to_save if self.persists else None)

    def switch(self, name: str, key: Key, on: bool, together: Sequence[Key]) -> Switch:
        try:
            before = self._read(key)
        except AscendError as error:
            raise AscendError(error.reason, f"Reading {name}: {error}") from None
        wanted = Setting(on, on if self.persists else None, self.file.words)
        return Switch(name, before, wanted, partial(self._read, key), partial(self._write, key, frozenset(together)))

    def recovery(self, on: bool) -> list[Switch]:
        """To go before the others, since only a later call saves a value. Off is the default, and needs no line."""
        if not (self.persists and on):
            return []
        root, call = self._survey.root, partial(self._survey.driver.call, f"set_{self.file.recovery}", ())
        return [
            Switch(f"{self.file.name}_recover", self.saved.recover, True, lambda: self.file.read(root).recover, call)
        ]

    def check_changeable(self, on: bool) -> None:
        """What the driver would refuse, or lose on the way."""
        if not self._survey.driver.has(f"set_{self.file.switch}"):
            raise AscendError(Reason.UNSUPPORTED, f"This driver cannot set {self.file.name}. Upgrade it")
        refusal = self._refusal or (None if self.saved else self._guest_refusal())
        if refusal:
            raise AscendError(Reason.PERMISSION, f"This caller may not set {self.file.name}: {refusal}")
        problem = write_problem(self.file.path(self._survey.root))
        if problem and self.saved and (self.saved.recover or (self.persists and on)):
            raise AscendError(Reason.BOOT_FILE, problem)

    def _guest_refusal(self) -> DriverError | None:
        """Without the recovery's getter, only other calls show a VM or a container. Newer drivers allow the latter."""
        driver, errors = self._survey.driver, list(self._survey.mode_errors)
        if driver.has(f"get_{self.file.recovery}") and attempt([], driver.number, "get_all_device_count", ()) is None:
            return None
        attempt(errors, read_groups, driver, next(iter(self._survey.chips.values())).address)
        return next((error for error in errors if error.reason is Reason.PERMISSION), None)
