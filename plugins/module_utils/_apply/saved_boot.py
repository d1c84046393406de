"""/etc/vnpu.cfg as a saved file.

On a full disk the driver's own rewrite empties it, even with a code of success. So a change holds the lines in memory,
with room set aside to write them.
"""

from __future__ import annotations

import errno
import os
from typing import Callable, Collection

from .._dcmi.codes import DriverError
from .._errors import AscendError, Reason
from .._node.boot_file import SPARE_COPIES, BootFile, boot_path, boot_write_problem, read_boot_file
from .._node.faults import attempt
from .._node.survey import Survey
from .._planning.boot_review import destroys_saved
from .._planning.boot_text import END, START, BootText, command
from .._planning.model import BootLine, Plan, Vnpu
from .._planning.policy import Policy
from .boot_writer import rescue_backup, rewrite
from .calls import Stuck
from .saved_file import SavedFile, reserve

_FILE_PROBLEM = -8005  # what the calls about recovery make of any trouble with the file or its lock


def _driver_has_recovery(survey: Survey) -> bool:
    """Not for check mode: the getter creates a missing boot file."""
    try:
        survey.driver.number("get_vnpu_config_recover_mode", ())
    except DriverError as error:
        if error.code is None and not error.unsupported:
            raise
        return survey.expects_recovery and not error.unsupported
    return True


def _cut_short(file: BootFile) -> bool:
    content = file.content
    return content == b"" or (content is not None and START.encode() in content and END.encode() not in content)


def _saved(survey: Survey, text: BootText, plan: Plan) -> BootText:
    """The lines that the plan owns become those of the live vNPUs, each once. All others stay."""
    ours = {}
    for each in plan.chips:
        reading = survey.chips[each.chip.phy_id]
        planned = {vnpu.id for vnpu in each.after if each.owns(vnpu.id)}
        for live in (live for live in reading.vnpus or () if live.id in planned):
            line = each.chip.boot_line(Vnpu(live.id, live.template, live.vgroup, 0))
            ours[line] = command(line, *reading.address.key)
    owned = plan.stale_lines(frozenset(text.commands)) | plan.wanted_lines
    commands = {**{line: typed for line, typed in text.commands.items() if line not in owned}, **ours}
    return text._replace(recover=text.recover or bool(ours), commands=commands).once(ours)


def _listed(lines: Collection[BootLine]) -> str:
    return ", ".join(f"{vnpu_id} ({template})" for vnpu_id, template in sorted(line[1:3] for line in lines))


class SavedBootFile(SavedFile):
    def __init__(self, survey: Survey, policy: Policy) -> None:
        super().__init__(survey, policy)
        self._root, self._path, self._before = survey.root, boot_path(survey.root), survey.boot_file
        self._had_backup = os.path.lexists(f"{self._path}.bak")
        self._was_live = {vnpu[:2] for chip in survey.chips.values() for vnpu in chip.vnpus or ()}
        self._has_recovery: bool | None = None
        self._kept_in_step = self._driver_writes = self._destroys = False
        self._spares: list[int] = []

    def _rewrite(self, edit: Callable[[BootFile], bytes | None]) -> None:
        rewrite(self._root, edit, self._spares)

    def _tidy(self) -> None:
        """Put the file in the driver's own form, since some others make its create and destroy calls fail."""
        if self._before.text and not self._before.text.well_formed:
            self._rewrite(lambda current: current.understood().encode())

    def prepare(self) -> None:
        # Even without persist: the driver would replace the backup with an empty file.
        rescue_backup(self._root)
        if self.policy.persist:
            self._tidy()
            self._has_recovery = _driver_has_recovery(self.survey)
            replayed = self.survey.restored_by == "unit" or bool(self._before.saved_lines())
            self._kept_in_step = self._has_recovery or replayed

    def before_calls(self, plan: Plan) -> None:
        if self._has_recovery is None:
            if self._before.driver_saves is None:
                self._tidy()
            self._has_recovery = _driver_has_recovery(self.survey)
        # A driver without recovery still removes the line of a vNPU that it destroys.
        edits = self._has_recovery or destroys_saved(plan, self._before.saved_lines())
        self._driver_writes = edits and self._before.driver_saves is not False
        if not self._driver_writes and not self._kept_in_step:
            return
        size, problem = len(self._before.understood().encode()) + 1, boot_write_problem(self._root)
        if problem:
            raise AscendError(Reason.BOOT_FILE, problem)
        try:
            while len(self._spares) < SPARE_COPIES:
                self._spares.append(reserve(os.path.dirname(self._path), size))
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EISDIR):  # no nameless files here
                raise AscendError(Reason.BOOT_FILE, f"{self._path} cannot be written: {error}") from None
        self._destroys = any(each.destroyed for each in plan.chips)

    def _driver_can_write(self) -> bool:
        """Switching recovery on where it is on has the driver write the file anew, and touches no vNPU."""
        if not (self._has_recovery and read_boot_file(self._root).driver_saves):
            return True
        try:
            self.survey.driver.call("set_vnpu_config_recover_mode", (), 1)
        except DriverError as error:
            if error.timed_out:
                raise Stuck(Reason.TIMEOUT, str(error)) from None
            if error.code is None and not error.unsupported:
                raise
            return error.code != _FILE_PROBLEM
        return not _cut_short(read_boot_file(self._root))

    def _whole(self, current: BootFile) -> BootText:
        """The file's text, with what a failed rewrite took from it, and with its comments where they were."""
        before, now = self._before.understood(), BootText() if _cut_short(current) else current.understood()
        present = {line.id for line in now.commands}
        lost = {
            line: typed for line, typed in before.commands.items() if line.id not in present and not self._gone(line)
        }
        rows = before.rows if set(now.comments) <= set(before.comments) else now.rows
        return before._replace(commands={**now.commands, **lost}, rows=rows)

    def _gone(self, line: BootLine) -> bool:
        """Whether its vNPU was destroyed, by this run or by hand."""
        chip = self.survey.chips.get(line.phy_id)
        if chip is None or line[1:3] not in self._was_live:
            return False
        known = chip.vnpus
        if any(vnpu[:2] == line[1:3] for vnpu in known or ()):
            chip.vnpus = attempt([], chip.read_vnpus, self.survey.driver, line.id)
            chip.vnpus = known if chip.vnpus is None else chip.vnpus
        return chip.vnpus is not None and all(vnpu[:2] != line[1:3] for vnpu in chip.vnpus)

    def write(self, plan: Plan) -> None:
        def edit(current: BootFile) -> bytes | None:
            text, found = self._whole(current), current.text or BootText()
            if self._kept_in_step:
                text = _saved(self.survey, text, plan)
            intact = not _cut_short(current) and (text.commands, text.comments) == (found.commands, found.comments)
            return current.content if intact and not (self._kept_in_step and text.commands) else text.encode()

        if self._kept_in_step or self._driver_writes:
            self._rewrite(edit)
        self.survey.boot_file = read_boot_file(self._root)

    def before_undo(self) -> None:
        """A driver that cannot save a vNPU destroys it again. With recovery off, until put_back, it does not try."""
        file = read_boot_file(self._root)
        gone = self._was_live - {vnpu[:2] for chip in self.survey.chips.values() for vnpu in chip.vnpus or ()}
        if self._driver_writes and (
            _cut_short(file)
            or boot_write_problem(self._root)
            or any(line[1:3] in gone for line in file.saved_lines())
            or (self._destroys and gone and not self._driver_can_write())
        ):
            self._rewrite(lambda current: self._whole(current)._replace(recover=False).encode())

    def put_back(self, restored: Collection[int]) -> None:
        """Give these ids the lines that they had, and the file its very bytes if nothing else differs."""

        def edit(current: BootFile) -> bytes | None:
            before, text = self._before.understood(), self._whole(current)
            commands = {line: typed for line, typed in text.commands.items() if line.id not in restored}
            commands.update({line: typed for line, typed in before.commands.items() if line.id in restored})
            text = text._replace(commands=commands)
            return self._before.content if text == before else text.encode()

        try:
            if self._before.text and self.changed():
                self._rewrite(edit)
            if not self._had_backup and os.path.isfile(f"{self._path}.bak"):
                os.unlink(f"{self._path}.bak")
        finally:
            self.survey.boot_file = read_boot_file(self._root)

    def changed(self) -> bool:
        return read_boot_file(self._root) != self._before

    def difference(self) -> str:
        before, file = self._before.understood(), read_boot_file(self._root)
        if file.text is None:
            return f"{self._path} is no longer understood"
        lacking, new = before.commands.keys() - file.text.commands, file.text.commands.keys() - before.commands
        parts = {
            f"lacks the line of vNPU {_listed(lacking)}": bool(lacking),
            f"has a new line for vNPU {_listed(new)}": bool(new),
            f"has recovery {'off' if before.recover else 'on'}": file.text.recover != before.recover,
            "is left only as vnpu.cfg.bak": file.from_backup,
        }
        return f"{self._path} {' and '.join(part for part in parts if parts[part]) or 'has its lines in another form'}"

    def close(self) -> None:
        while self._spares:
            os.close(self._spares.pop())
