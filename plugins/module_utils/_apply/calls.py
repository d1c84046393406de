"""One create or destroy. Return codes are hints; what counts is what reads back."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Callable, Collection, Iterator, Sequence

from .._dcmi.codes import CHIP_BUSY, INVALID_PARAMETER, DriverError
from .._errors import AscendError, Reason
from .._node.boot_file import read_boot_file
from .._node.chip import ChipReading
from .._node.holders import vnpu_is_dynamic
from .._node.survey import Survey
from .._planning.busy import blocking, in_use
from .._planning.model import Vnpu
from .boot_writer import rescue_backup

if TYPE_CHECKING:
    from .._planning.shapes import Holder


class Stuck(AscendError):
    """A changing call has not returned. It may yet act, so nothing more can be known or safely done."""


class Refused(DriverError):
    """A changing call has failed, and reading back shows that it did nothing."""


class Journal:
    """The calls made on one chip, noted before they are made."""

    def __init__(self, chip: ChipReading, before: tuple[Vnpu, ...]) -> None:
        self.chip, self.before = chip, before
        self.creates: set[tuple[int, str]] = set()
        self.destroys: set[int] = set()
        self.destroyed: set[int] = set()  # of those, the ones that the driver did not refuse


class Calls:
    def __init__(self, survey: Survey, override: Collection[Reason], warnings: list[str]) -> None:
        self._survey, self._driver = survey, survey.driver
        self._override, self._warnings = override, warnings
        self.taken: list[Holder] = []  # who lost a device under `override`

    def require_idle(self, chip: ChipReading, destroyed: Sequence[int], only: int | None = None) -> None:
        self._survey.look_again([chip], only)
        for vnpu_id in destroyed:
            if vnpu_is_dynamic(self._survey.root, chip.holders, vnpu_id):
                raise AscendError(Reason.OTHER_MANAGER, f"vNPU {vnpu_id} now belongs to the vendor's container runtime")
        holders = blocking(chip.holders, destroyed, self._override)
        if holders:
            raise in_use(holders)

    @contextlib.contextmanager
    def _taking(self, chip: ChipReading, destroyed: Sequence[int]) -> Iterator[None]:
        """Notes who loses a device by a destroy or a first split, unless that is known to have had no effect."""
        named = {each["pid"] for each in self.taken}
        holders = [
            each for each in blocking(chip.holders, destroyed, ()) if each["vnpu_id"] or each["pid"] not in named
        ]
        known, self.taken = self.taken, self.taken + holders
        try:
            yield
        except Refused:
            self.taken = known
            raise

    def destroy(self, journal: Journal, vnpu_id: int) -> None:
        chip = journal.chip
        journal.destroys.add(vnpu_id)
        try:
            with self._taking(chip, [vnpu_id]):
                clean = self._act(
                    chip,
                    f"Destroying vNPU {vnpu_id}",
                    lambda: self._driver.destroy_vnpu(chip.address, vnpu_id),
                    lambda live: all(vnpu.id != vnpu_id for vnpu in live),
                )
            journal.destroyed.add(vnpu_id)
        except DriverError as error:
            # The same code stands for a busy vNPU and for several other causes.
            if error.code == INVALID_PARAMETER and any(v.id == vnpu_id and v.flagged for v in chip.vnpus or ()):
                self._survey.look_again([chip])
                raise self._busy(chip, [vnpu_id], error) from None
            raise
        if not clean and chip.traits.recovery:
            file = read_boot_file(self._survey.root)
            if file.driver_saves and any(line.id == vnpu_id for line in file.saved_lines()):
                problem = f"The driver cannot write /etc/vnpu.cfg: it destroyed vNPU {vnpu_id} and left its line"
                raise AscendError(Reason.BOOT_FILE, problem)

    def create(self, journal: Journal, vnpu: Vnpu) -> None:
        chip = journal.chip
        journal.creates.add((vnpu.id, vnpu.template))

        def call() -> None:
            vgroup = vnpu.vgroup if chip.traits.vgroups else None
            used = self._driver.create_vnpu(chip.address, vnpu.template, vnpu.id, vgroup)
            journal.creates.add((used or vnpu.id, vnpu.template))

        try:
            with contextlib.nullcontext() if journal.before else self._taking(chip, []):
                self._act(chip, f"Creating {vnpu}", call, lambda live: any(each[:2] == vnpu[:2] for each in live))
        except DriverError as error:
            if error.code == CHIP_BUSY:
                if not chip.vnpus:
                    self._survey.called_busy.add(chip.address.phy_id)
                self._survey.look_again([chip])
                raise self._busy(chip, [], error) from None
            if error.unsupported:
                hint = "This build of the driver cannot split this chip. Get one that can, or leave the chip whole"
                raise AscendError(Reason.UNSUPPORTED, f"{error}. {hint}") from None
            raise

    def _act(self, chip: ChipReading, doing: str, call: Callable[[], Any], took_effect: Callable[[Any], bool]) -> bool:
        """False if the call took effect in spite of an error."""
        try:
            call()
        except DriverError as error:
            message = f"{doing} on chip {chip.address.phy_id}: {error}"
            with contextlib.suppress(Exception):
                rescue_backup(self._survey.root)
            if error.timed_out:
                raise Stuck(Reason.TIMEOUT, message) from None
            if error.code is None:
                raise DriverError(message, None, error.reason) from None
            if not took_effect(chip.read_vnpus(self._driver)):
                raise Refused(message, error.code, error.reason) from None
            self._warnings.append(f"{message}; it took effect all the same")
            return False
        return True

    def _busy(self, chip: ChipReading, destroyed: list[int], error: DriverError) -> AscendError:
        holders = blocking(chip.holders, destroyed, ())
        return AscendError(
            Reason.IN_USE, f"{error}. {in_use(holders) if holders else 'The chip is in use'}", holders=holders
        )
