"""Editing /etc/vnpu.cfg as the driver would: under its lock, and never half written."""

from __future__ import annotations

import contextlib
import fcntl
import os
from typing import Collection, Iterator

from .._errors import AscendError
from .._node.boot_file import BootFile, boot_path, read_boot_file
from .._node.survey import Survey
from .._planning.boot_text import BootText, command
from .._planning.model import Plan, Vnpu
from .lock import locked

_VENDOR_LOCK = "run/vnpu_cfg_lock/vnpu_cfg_lock_flag"
_VENDOR_WAIT_SECONDS = 6


@contextlib.contextmanager
def _editing(root: str) -> Iterator[tuple[BootFile, BootText]]:
    try:
        with locked(os.path.join(root, _VENDOR_LOCK), fcntl.lockf, _VENDOR_WAIT_SECONDS):
            current = read_boot_file(root)
            if current.text is None:
                raise AscendError("boot_file", str(current.problem))
            yield current, current.text
    except BlockingIOError:
        raise AscendError("boot_file", f"Another process keeps /{_VENDOR_LOCK} locked; run again") from None
    except OSError as error:
        raise AscendError("boot_file", f"{boot_path(root)} cannot be written: {error}") from None


def _write(root: str, current: BootFile, content: bytes | None) -> None:
    if content == current.content and not current.from_backup:
        return
    path = boot_path(root)
    if content is None:
        os.unlink(path)
        return
    draft = f"{path}.npufleet"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fchown(file.fileno(), os.geteuid(), os.getegid())
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    if current.from_backup:
        os.unlink(f"{path}.bak")


def rescue_backup(root: str) -> None:
    """Where a kill left only the backup, the driver's next call would start an empty file and lose every line."""
    if read_boot_file(root).from_backup:
        with _editing(root) as edit:
            _write(root, edit[0], edit[0].content)


def tidy(root: str) -> None:
    """Put the file in the driver's own form, since some others make its create and destroy calls fail."""
    text = read_boot_file(root).text
    if text and not text.well_formed:
        with _editing(root) as (current, text):
            _write(root, current, text.render().encode())


def save(survey: Survey, plan: Plan) -> None:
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


def put_back(root: str, before: BootFile, ids: Collection[int]) -> None:
    """Give these vNPU ids the lines that they had before, and the file its very bytes if nothing else differs."""
    now = read_boot_file(root)
    if before.text is None or (now.content, now.from_backup) == (before.content, before.from_backup):
        return
    with _editing(root) as (current, text):
        commands = {line: typed for line, typed in text.commands.items() if line.id not in ids}
        commands.update({line: typed for line, typed in before.text.commands.items() if line.id in ids})
        restored = before.text._replace(commands=commands)
        _write(root, current, before.content if restored == before.text else restored.render().encode())
