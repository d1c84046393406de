"""Carrying out a plan, and taking back what was done."""

from __future__ import annotations

from typing import Any, Callable, Collection, Iterable, Sequence, Tuple

from .._dcmi.codes import INVALID_PARAMETER, DriverError
from .._errors import AscendError, Reason
from .._node.chip import ChipReading
from .._node.survey import Survey
from .._planning.model import ChipPlan, Impact, Plan, Vnpu
from .calls import Calls, Journal, Stuck
from .saved_file import SavedFile

Identity = Tuple[int, str, Any]  # id, template and, on a 310P, vGroup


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


class Change:
    def __init__(
        self, survey: Survey, files: Sequence[SavedFile], override: Collection[Reason], warnings: list[str]
    ) -> None:
        self._survey, self._driver = survey, survey.driver
        self.files, self.calls = files, Calls(survey, override, warnings)
        self._journals: list[Journal] = []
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
            self.calls.require_idle(chip, [vnpu.id for vnpu in plan.destroyed])
        else:
            chip.read_vnpus(self._driver)
        if _identities(chip, chip.vnpus) != _identities(chip, plan.chip.vnpus):
            raise AscendError(
                Reason.OTHER_MANAGER,
                f"Something else changed the vNPUs of {plan.chip} during this run. Stop it, and run again",
            )
        journal = Journal(chip, plan.chip.vnpus or ())
        self._journals.append(journal)
        for position, vnpu in enumerate(plan.destroyed):
            if position:
                self.calls.require_idle(chip, [each.id for each in plan.destroyed[position:]], vnpu.id)
            self.calls.destroy(journal, vnpu.id)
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

    def _create_by_either_name(self, journal: Journal, plan: ChipPlan, vnpu: Vnpu) -> Vnpu:
        other = plan.chip.board.other_names.get(vnpu.template) if plan.any_name and plan.chip.board else None
        if other and self._accepted.get(vnpu.template) == other:
            vnpu, other = vnpu._replace(template=other), None
        try:
            self.calls.create(journal, vnpu)
            self._accepted.setdefault(vnpu.template, vnpu.template)
            return vnpu
        except DriverError as error:
            if not other or error.code != INVALID_PARAMETER or vnpu.template in self._accepted:
                raise
        self.calls.create(journal, vnpu._replace(template=other))
        self._accepted[vnpu.template] = other
        return vnpu._replace(template=other)

    def undo(self) -> list[str]:
        """Take back this run's own calls. Gives what is still not as before; raises Stuck if a call hangs."""
        problems: list[str] = []
        restored: set[int] = set()
        for file in self.files if self.begun else ():
            try:
                file.before_undo()
            except Exception as error:  # the steps that this makes fail will say so
                if isinstance(error, Stuck):
                    raise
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

    def _undo_chip(self, journal: Journal) -> list[str]:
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
        steps = Journal(chip, journal.before)
        if not step(chip.read_vnpus, self._driver):
            return causes
        now = _identities(chip, chip.vnpus)
        for each in sorted(now - _identities(chip, journal.before), reverse=True):
            if each[:2] in journal.creates and step(self.calls.require_idle, chip, [each[0]], each[0]):
                step(self.calls.destroy, steps, each[0])
        gone = [vnpu for vnpu in journal.before if vnpu.id in journal.destroys and not _identities(chip, [vnpu]) <= now]
        if gone and step(chip.read_vnpus, self._driver) and (chip.vnpus or step(self.calls.require_idle, chip, [])):
            for vnpu in sorted(gone, key=lambda vnpu: -vnpu.ai_cores):
                step(self.calls.create, steps, vnpu)
        step(chip.read_vnpus, self._driver)
        return causes
