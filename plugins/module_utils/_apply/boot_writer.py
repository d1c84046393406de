"""Editing /etc/vnpu.cfg as the driver would: under its lock, and never half written."""

from __future__ import annotations

import contextlib
import fcntl
import os
from typing import Collection, Iterator

from .._dcmi.codes import DriverError
from .._errors import AscendError, Reason
from .._node.boot_file import BootFile, boot_path, read_boot_file
from .._node.survey import Survey
from .._planning.boot_text import BootText, command
from .._planning.model import Plan, Vnpu
from .._planning.policy import Policy
from .lock import locked
from .saved_file import SavedFile, replace_file

_VENDOR_LOCK = "run/vnpu_cfg_lock/vnpu_cfg_lock_flag"
_VENDOR_WAIT_SECONDS = 6


@contextlib.contextmanager
def _editing(root: str) -> Iterator[tuple[BootFile, BootText]]:
    try:
        with locked(os.path.join(root, _VENDOR_LOCK), fcntl.lockf, _VENDOR_WAIT_SECONDS):
            current = read_boot_file(root)
            if current.text is None:
                raise AscendError(Reason.BOOT_FILE, str(current.problem))
            yield current, current.text
    except BlockingIOError:
        raise AscendError(Reason.BOOT_FILE, f"Another process keeps /{_VENDOR_LOCK} locked; run again") from None
    except OSError as error:
        raise AscendError(Reason.BOOT_FILE, f"{boot_path(root)} cannot be written: {error}") from None


def _write(root: str, current: BootFile, content: bytes | None) -> None:
    if content == current.content and not current.from_backup:
        return
    path = boot_path(root)
    if content is None:
        os.unlink(path)
        return
    replace_file(path, content, 0o600)
    if current.from_backup:
        os.unlink(f"{path}.bak")


def rescue_backup(root: str) -> None:
    """Where a kill left only the backup, the driver's next call would start an empty file and lose every line."""
    if read_boot_file(root).from_backup:
        with _editing(root) as edit:
            _write(root, edit[0], edit[0].content)


def _tidy(root: str) -> None:
    """Put the file in the driver's own form, since some others make its create and destroy calls fail."""
    text = read_boot_file(root).text
    if text and not text.well_formed:
        with _editing(root) as (current, text):
            _write(root, current, text.render().encode())


def _save(survey: Survey, plan: Plan) -> None:
    """Make the lines that the plan owns those of the live vNPUs, and keep all others."""
    ours = {}
    for each in plan.chips:
        reading = survey.chips[each.chip.phy_id]
        planned = {vnpu.id for vnpu in each.after if each.owns(vnpu.id)}
        for live in (live for live in reading.vnpus or () if live.id in planned):
            line = each.chip.boot_line(Vnpu(live.id, live.template, live.vgroup, 0))
            ours[line] = command(line, *reading.address.key)
    with _editing(survey.root) as (current, text):
        owned = plan.stale_lines(frozenset(text.commands)) | plan.wanted_lines
        commands = {**{line: typed for line, typed in text.commands.items() if line not in owned}, **ours}
        if commands or text.commands:
            mended = text._replace(recover=text.recover or bool(ours), commands=commands)
            _write(survey.root, current, mended.render().encode())


def _put_back(root: str, before: BootFile, ids: Collection[int]) -> None:
    """Give these vNPU ids the lines that they had before, and the file its very bytes if nothing else differs."""
    now = read_boot_file(root)
    if before.text is None or (now.content, now.from_backup) == (before.content, before.from_backup):
        return
    with _editing(root) as (current, text):
        commands = {line: typed for line, typed in text.commands.items() if line.id not in ids}
        commands.update({line: typed for line, typed in before.text.commands.items() if line.id in ids})
        restored = before.text._replace(commands=commands)
        _write(root, current, before.content if restored == before.text else restored.render().encode())


def _driver_has_recovery(survey: Survey) -> bool:
    """Not for check mode: the getter creates a missing boot file."""
    try:
        survey.driver.number("get_vnpu_config_recover_mode", ())
    except DriverError as error:
        if error.code is None and not error.unsupported:
            raise
        return survey.expects_recovery and not error.unsupported
    return True


class SavedBootFile(SavedFile):
    def __init__(self, survey: Survey, policy: Policy) -> None:
        super().__init__(survey, policy)
        self._before = survey.boot_file
        self._kept_in_step = False

    def prepare(self) -> None:
        # Even without persist: the driver would replace the backup with an empty file.
        rescue_backup(self.survey.root)
        if self.policy.persist:
            _tidy(self.survey.root)
            self._kept_in_step = _driver_has_recovery(self.survey)

    def write(self, plan: Plan) -> None:
        if self._kept_in_step:
            _save(self.survey, plan)
        self.survey.boot_file = read_boot_file(self.survey.root)

    def put_back(self, restored: Collection[int]) -> None:
        try:
            _put_back(self.survey.root, self._before, restored)
        except AscendError as error:
            problem = f"the boot file has other lines for vNPU {sorted(restored)} than before ({error})"
            raise AscendError(error.reason, problem) from None
        finally:
            self.survey.boot_file = read_boot_file(self.survey.root)

    def changed(self) -> bool:
        return read_boot_file(self.survey.root) != self._before
