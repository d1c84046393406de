"""Carrying out a plan, and taking back what was done. Return codes are hints; what counts is what reads back."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Callable, Collection, Iterable, Iterator, Sequence, Tuple

from .._dcmi.codes import CHIP_BUSY, INVALID_PARAMETER, DriverError
from .._errors import AscendError, Reason
from .._node.chip import ChipReading
from .._node.holders import vnpu_is_dynamic
from .._node.survey import Survey
from .._planning.busy import blocking, in_use
from .._planning.model import ChipPlan, Impact, Plan, Vnpu
from .boot_writer import rescue_backup
from .saved_file import SavedFile

if TYPE_CHECKING:
    from .._planning.shapes import Holder

Identity = Tuple[int, str, Any]  # id, template and, on a 310P, vGroup


class Stuck(AscendError):
    """A changing call has not returned. It may yet act, so nothing more can be known or safely done."""


class Refused(DriverError):
    """A changing call has failed, and reading back shows that it did nothing."""


def explained(error: Exception) -> AscendError:
    if isinstance(error, AscendError):
        return error
    return AscendError(Reason.ERROR, f"Unexpected {type(error).__name__}: {error}")


def _identities(chip: ChipReading, vnpus: Iterable[Any] | None) -> set[Identity]:
    return {(vnpu.id, vnpu.template, vnpu.vgroup if chip.traits.vgroups else None) for vnpu in vnpus or ()}


def _listed(identities: Iterable[tuple[Any, ...]]) -> str:
    return ", ".join(f"{each[0]} ({each[1]})" for each in sorted(identities, key=lambda each: each[:2])) or "no vNPU"


def _left_over(file: SavedFile, error: AscendError) -> list[str]:
    try:
        return [f"{file.difference()} ({error})"] if file.changed() else []
    except Exception:
        return [f"a saved file may not be as it was ({error})"]


class _Journal:
    """The calls made on one chip, noted before they are made."""

    def __init__(self, chip: ChipReading, before: tuple[Vnpu, ...]) -> None:
        self.chip, self.before = chip, before
        self.creates: set[tuple[int, str]] = set()
        self.destroys: set[int] = set()
        self.destroyed: set[int] = set()  # of those, the ones that the driver did not refuse


class Change:
    def __init__(
        self, survey: Survey, files: Sequence[SavedFile], override: Collection[Reason], warnings: list[str]
    ) -> None:
        self._survey, self._driver = survey, survey.driver
        self._override, self._warnings = override, warnings
        self.files = files
        self.taken: list[Holder] = []  # who lost a device under `override`
        self._journals: list[_Journal] = []
        self._accepted: dict[str, str] = {}  # a template, to the other name under which the driver took it

    @property
    def begun(self) -> bool:
        return any(journal.creates or journal.destroys for journal in self._journals)

    @property
    def destroyed(self) -> list[int]:
        return sorted(vnpu_id for journal in self._journals for vnpu_id in journal.destroyed)

    def apply(self, plan: Plan) -> Plan:
        """The plan as carried out. Chips that lose nothing go first, since they are the easiest to put back."""
        for file in self.files if plan.impact is not Impact.NONE else ():
            file.before_calls(plan)
        for file in self.files:
            file.withdraw(plan)
        done = {}
        for each in sorted((each for each in plan.chips if each.changes), key=lambda each: bool(each.destroyed)):
            done[each.chip.phy_id] = self._apply_chip(each)
        return plan._replace(chips=tuple(done.get(each.chip.phy_id, each) for each in plan.chips))

    def _apply_chip(self, plan: ChipPlan) -> ChipPlan:
        chip = self._survey.chips[plan.chip.phy_id]
        if plan.disrupts:
            self._require_idle(chip, [vnpu.id for vnpu in plan.destroyed])
        else:
            chip.read_vnpus(self._driver)
        if _identities(chip, chip.vnpus) != _identities(chip, plan.chip.vnpus):
            raise AscendError(
                Reason.OTHER_MANAGER,
                f"Something else changed the vNPUs of {plan.chip} during this run. Stop it, and run again",
            )
        journal = _Journal(chip, plan.chip.vnpus or ())
        self._journals.append(journal)
        for position, vnpu in enumerate(plan.destroyed):
            if position:
                self._require_idle(chip, [each.id for each in plan.destroyed[position:]], vnpu.id)
            self._destroy(journal, vnpu.id)
        plan = plan._replace(created=tuple(self._create_by_either_name(journal, plan, vnpu) for vnpu in plan.created))
        live = {vnpu.id: vnpu for vnpu in chip.read_vnpus(self._driver)}
        found = {(vnpu.id, vnpu.template) for vnpu in live.values()}
        expected = {(vnpu.id, vnpu.template) for vnpu in plan.after}
        if found != expected:
            raise AscendError(
                Reason.DRIVER_ERROR,
                f"The driver reported success, but {plan.chip} reads back as {_listed(found)}, not {_listed(expected)}",
            )
        for vnpu in plan.created:
            if vnpu.vgroup is not None and live[vnpu.id].vgroup not in (vnpu.vgroup, None):
                raise AscendError(
                    Reason.DRIVER_ERROR,
                    f"The driver put {vnpu} on {plan.chip} in vGroup {live[vnpu.id].vgroup}, not {vnpu.vgroup}",
                )
        return plan

    def _require_idle(self, chip: ChipReading, destroyed: Sequence[int], only: int | None = None) -> None:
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

    def _destroy(self, journal: _Journal, vnpu_id: int) -> None:
        chip = journal.chip
        journal.destroys.add(vnpu_id)
        try:
            with self._taking(chip, [vnpu_id]):
                self._act(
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

    def _create(self, journal: _Journal, vnpu: Vnpu) -> None:
        chip = journal.chip
        journal.creates.add((vnpu.id, vnpu.template))

        def create() -> None:
            vgroup = vnpu.vgroup if chip.traits.vgroups else None
            used = self._driver.create_vnpu(chip.address, vnpu.template, vnpu.id, vgroup)
            journal.creates.add((used or vnpu.id, vnpu.template))

        try:
            with contextlib.nullcontext() if journal.before else self._taking(chip, []):
                self._act(chip, f"Creating {vnpu}", create, lambda live: any(each[:2] == vnpu[:2] for each in live))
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

    def _create_by_either_name(self, journal: _Journal, plan: ChipPlan, vnpu: Vnpu) -> Vnpu:
        other = plan.chip.board.other_names.get(vnpu.template) if plan.any_name and plan.chip.board else None
        if other and self._accepted.get(vnpu.template) == other:
            vnpu, other = vnpu._replace(template=other), None
        try:
            self._create(journal, vnpu)
            self._accepted.setdefault(vnpu.template, vnpu.template)
            return vnpu
        except DriverError as error:
            if not other or error.code != INVALID_PARAMETER or vnpu.template in self._accepted:
                raise
        self._create(journal, vnpu._replace(template=other))
        self._accepted[vnpu.template] = other
        return vnpu._replace(template=other)

    def _act(self, chip: ChipReading, doing: str, call: Callable[[], Any], took_effect: Callable[[Any], bool]) -> None:
        try:
            call()
        except DriverError as error:
            message = f"{doing} on chip {chip.address.phy_id}: {error}"
            with contextlib.suppress(AscendError):
                rescue_backup(self._survey.root)
            if error.timed_out:
                raise Stuck(Reason.TIMEOUT, message) from None
            if error.code is None:
                raise DriverError(message, None, error.reason) from None
            if not took_effect(chip.read_vnpus(self._driver)):
                raise Refused(message, error.code, error.reason) from None
            self._warnings.append(f"{message}; it took effect all the same")

    def _busy(self, chip: ChipReading, destroyed: list[int], error: DriverError) -> AscendError:
        holders = blocking(chip.holders, destroyed, ())
        return AscendError(
            Reason.IN_USE, f"{error}. {in_use(holders) if holders else 'The chip is in use'}", holders=holders
        )

    def undo(self) -> list[str]:
        """Take back this run's own calls. Gives what is still not as before; raises Stuck if a call hangs."""
        problems: list[str] = []
        restored: set[int] = set()
        for file in self.files if self.begun else ():
            with contextlib.suppress(Exception):  # the steps that this makes fail will say so
                file.before_undo()
        for journal in (each for each in reversed(self._journals) if each.creates or each.destroys):
            chip = journal.chip
            causes = self._undo_chip(journal)
            if chip.vnpus is None:
                problems.append(f"chip {chip.address.phy_id} cannot be read: {'; '.join(causes)}")
                continue
            touched = journal.destroys | {each[0] for each in journal.creates}
            before, now = _identities(chip, journal.before), _identities(chip, chip.vnpus)
            lost = {each for each in before - now if each[0] in journal.destroys}
            left = {each for each in now - before if each[:2] in journal.creates}
            restored |= touched - {each[0] for each in before ^ now}
            if lost or left:
                parts = [
                    f"{verb} vNPU {_listed(which)}" for verb, which in (("lacks", lost), ("has the new", left)) if which
                ]
                problems.append(
                    f"chip {chip.address.phy_id} {' and '.join(parts)} ({'; '.join(causes) or 'no error given'})"
                )
        for file in self.files:
            try:
                file.put_back(restored)
            except Exception as error:
                problems += _left_over(file, explained(error))
        return problems

    def _undo_chip(self, journal: _Journal) -> list[str]:
        """One step that fails does not stop the others. Gives their errors."""
        chip, causes = journal.chip, []

        def step(action: Callable[..., Any], *arguments: Any) -> bool:
            try:
                action(*arguments)
                return True
            except Stuck:
                raise
            except Exception as error:
                causes.append(str(explained(error)))
                return False

        # A journal of its own, so that these calls do not pass for the run's.
        steps = _Journal(chip, journal.before)
        if not step(chip.read_vnpus, self._driver):
            return causes
        now = _identities(chip, chip.vnpus)
        for each in sorted(now - _identities(chip, journal.before), reverse=True):
            if each[:2] in journal.creates and step(self._require_idle, chip, [each[0]], each[0]):
                step(self._destroy, steps, each[0])
        gone = [vnpu for vnpu in journal.before if vnpu.id in journal.destroys and not _identities(chip, [vnpu]) <= now]
        if gone and step(chip.read_vnpus, self._driver) and (chip.vnpus or step(self._require_idle, chip, [])):
            for vnpu in sorted(gone, key=lambda vnpu: -vnpu.ai_cores):
                step(self._create, steps, vnpu)
        step(chip.read_vnpus, self._driver)
        return causes
