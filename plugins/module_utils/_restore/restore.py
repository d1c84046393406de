"""One run of the restore program: wait for the driver, create what is missing, and leave the saved files true."""

from __future__ import annotations

import json
import os
import time
from typing import Any, Callable

from .._apply.cdi_writer import SavedCdiSpec, store_spec
from .._apply.change import explained
from .._apply.lock import after_boot_replay
from .._apply.switch_restore import has_saved_switches, restore_switches
from .._dcmi.library import find_library
from .._errors import AscendError, Reason
from .._node.cdi_spec import as_spec, read_spec
from .._node.opening import open_driver
from .._node.processes import Agents, find_agents
from .._node.survey import Survey
from .._planning.cdi_review import device_id
from .._planning.model import BootLine, Plan
from .._planning.policy import Policy
from .limits import LATE_CHIP_WAIT, PAUSE, START_WAIT
from .recreate import largest_first, may_pass, recreate
from .saved_lines import SavedLines

_DRIVER_MAY_COME = (Reason.NO_DRIVER, Reason.DRIVER_ERROR, Reason.TIMEOUT)


class Restore:
    """The caller holds the node's lock."""

    def __init__(self, root: str, timeout: float, saved: SavedLines, say: Callable[[str], None]) -> None:
        self._root, self._timeout, self._saved, self._say = root, timeout, saved, say
        self.problems: list[str] = []  # those that concern no one line
        self._regardless(saved.make_usable)
        self.problems += [saved.problem] if saved.problem else []
        self.missing: dict[BootLine, AscendError | None] = dict.fromkeys(saved.lines)  # why, once tried
        self._switch_problems: list[str] = []  # of the last round
        self._spec_is_true = self._waited_for_replay = self._switches_wait = False

    def run(self) -> None:
        find_library(self._root)  # waiting would not bring one
        self._first_round()
        deadline = time.monotonic() + LATE_CHIP_WAIT * self._timeout
        # The driver lists chips once in each session, so one that is still starting shows only in a later one.
        while None in self.missing.values() or (self._may_gain() and time.monotonic() < deadline):
            time.sleep(PAUSE * self._timeout)
            self._round()

    def finish(self) -> None:
        """However `run` has ended."""
        self.problems += self._switch_problems
        self._regardless(self._saved.leave_each_once)
        if not self._spec_is_true:
            self._regardless(self._drop_absent_devices)

    def _regardless(self, step: Callable[..., Any], *arguments: Any) -> None:
        try:
            step(*arguments)
        except Exception as error:
            self.problems.append(str(explained(error)))

    def _worth_trying(self) -> list[BootLine]:
        return [line for line, error in self.missing.items() if error is None or may_pass(error)]

    def _may_gain(self) -> bool:
        return bool(self._worth_trying()) or self._switches_wait

    def _first_round(self) -> None:
        deadline = time.monotonic() + START_WAIT * self._timeout
        while True:
            try:
                return self._round()
            except AscendError as error:
                if error.reason not in _DRIVER_MAY_COME or time.monotonic() > deadline:
                    raise
                self._say(f"Waiting for the driver: {error}")
            time.sleep(PAUSE * self._timeout)

    def _agents(self) -> Agents:
        """A replay that does not end is no reason to give up: an id can be taken only once, by either of us."""
        try:
            return after_boot_replay(self._root, 0 if self._waited_for_replay else START_WAIT * self._timeout)
        except AscendError:
            self._waited_for_replay = True
            self._say("The driver's own replay has not ended; going on beside it")
            return find_agents(self._root)

    def _round(self) -> None:
        with open_driver(self._root, self._timeout) as driver:
            if driver is None:
                raise AscendError(Reason.NO_DRIVER, "This host shows no Ascend hardware")
            # The kernel starts the vendor's replay when a chip comes up, so not before the driver answers.
            survey = Survey(self._root, driver, self._agents())
            self._spec_is_true = False
            self._regardless(self._restore_switches, survey)
            self._restore_vnpus(survey)
            self._regardless(SavedCdiSpec(survey, Policy()).write, Plan(()))
            self._spec_is_true = True

    def _restore_switches(self, survey: Survey) -> None:
        self._switch_problems = []
        for restored, text in restore_switches(survey):
            (self._say if restored else self._switch_problems.append)(text)
        self._switches_wait = has_saved_switches(self._root) and bool(survey.facts()["lost_chips"]["count"])
        if self._switches_wait:
            self._switch_problems.append("Sharing is not restored on the chips that the driver does not list")

    def _restore_vnpus(self, survey: Survey) -> None:
        """A call that hangs gives its chip up and ends the round, since a session soon stops making such calls."""
        for line in largest_first(survey, self._worth_trying()):
            error = self._restore(survey, line)
            if error is None:
                del self.missing[line]
            elif error.reason is Reason.TIMEOUT:
                self.missing.update({each: error for each in self.missing if each.phy_id == line.phy_id})
                return
            else:
                self.missing[line] = error

    def _restore(self, survey: Survey, line: BootLine) -> AscendError | None:
        warnings: list[str] = []
        try:
            if recreate(survey, line, warnings):
                self._say("; ".join([f"Created vNPU {line.id} ({line.template}) on chip {line.phy_id}", *warnings]))
        except Exception as error:
            return explained(error)
        return None

    def _drop_absent_devices(self) -> None:
        """Without the driver, only /dev shows which vNPUs did not come back."""
        spec = read_spec(self._root)
        if not spec:
            return
        ids = {line.id for line in self.missing if not os.path.exists(f"{self._root}/dev/vdavinci{line.id}")}
        absent = {name for name in spec.names if device_id(name) in ids}
        if absent:
            document = json.loads(spec.content)
            devices = [device for device in document["devices"] if str(device["name"]) not in absent]
            store_spec(self._root, as_spec(self._root, {**document, "devices": devices}))
