"""Setting chip sharing and the die policy again at boot, from the driver's own files."""

from __future__ import annotations

from functools import partial
from typing import Iterator

from .._errors import AscendError
from .._node.survey import Survey
from .._node.switch_files import POLICY_FILE, SHARE_FILE, Key, SwitchFile, as_options
from .lasting import switched_with, turn


def has_saved_switches(root: str) -> bool:
    try:
        return any(saved.recover and saved.turned_on for saved in (SHARE_FILE.read(root), POLICY_FILE.read(root)))
    except AscendError:
        return True  # so that restore_switches says what is wrong


def _restore(survey: Survey, file: SwitchFile, names: dict[Key, str]) -> Iterator[tuple[bool, str]]:
    try:
        saved = file.read(survey.root)
    except AscendError as error:
        yield False, str(error)
        return
    for key in filter(saved.saves, names):
        read = partial(survey.driver.number, f"get_{file.switch}", key)
        try:
            if not read():
                for chip in (chip for chip in survey.chips.values() if chip.address.key == key):
                    switched_with(survey, chip)
                turn(survey, file, key, True, saved.turned_on)
                yield (True, f"{names[key]} is restored") if read() else (False, f"The driver did not set {names[key]}")
        except (AscendError, OSError) as error:
            yield False, f"{names[key]} is not restored: {error}"
    for key in sorted(saved.turned_on - {part for each in names for part in (each, each[:1])}) if saved.recover else ():
        yield False, f"{file.name} of{as_options(key)} is not restored: the driver lists no chip there"


def restore_switches(survey: Survey) -> Iterator[tuple[bool, str]]:
    """Turns on what is saved and off. Gives, for each, whether that worked and a line for the journal."""
    yield from _restore(survey, POLICY_FILE, {(): "multi_die_policy"})
    names = {chip.address.key: f"device_share of chip {phy_id}" for phy_id, chip in survey.chips.items()}
    yield from _restore(survey, SHARE_FILE, names)
