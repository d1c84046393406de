"""Editing /etc/vnpu.cfg as the driver would: under its lock, and never half written."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
from typing import Callable, Iterator

from .._errors import AscendError, Reason
from .._node.boot_file import VENDOR_LOCK, BootFile, boot_path, read_boot_file
from .lock import locked
from .saved_file import replace_file

_VENDOR_WAIT_SECONDS = 6


def rewrite(root: str, edit: Callable[[BootFile], bytes | None], spares: list[int] | None = None) -> None:
    """`edit` gives the new content, or None for no file. On a full disk one of `spares` is used up."""
    try:
        with locked(os.path.join(root, VENDOR_LOCK), fcntl.lockf, _VENDOR_WAIT_SECONDS):
            current = read_boot_file(root)
            if current.problem and current.content is None:
                raise AscendError(Reason.BOOT_FILE, current.problem)
            _write(boot_path(root), current, edit(current), spares)
    except BlockingIOError:
        raise AscendError(Reason.BOOT_FILE, f"Another process keeps /{VENDOR_LOCK} locked; run again") from None
    except OSError as error:
        raise AscendError(Reason.BOOT_FILE, f"{boot_path(root)} cannot be written: {error}") from None


def _write(path: str, current: BootFile, content: bytes | None, spares: list[int] | None) -> None:
    if current.from_backup:
        os.replace(f"{path}.bak", path)  # which takes no room
    if content == current.content:
        return
    if content is None:
        os.unlink(path)
        return
    try:
        replace_file(path, content, 0o600)
    except OSError as error:
        if not spares or error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        replace_file(path, content, 0o600, spares.pop())


def rescue_backup(root: str) -> None:
    """Where a kill left only the backup, the driver's next call would start an empty file and lose every line."""
    if read_boot_file(root).from_backup:
        rewrite(root, lambda current: current.content)


def drop_chip(root: str, phy_id: int) -> None:
    def edit(current: BootFile) -> bytes | None:
        text = current.understood()
        others = {line: typed for line, typed in text.commands.items() if line.phy_id != phy_id}
        return current.content if others == text.commands else text._replace(commands=others).encode()

    rewrite(root, edit)


@contextlib.contextmanager
def keeping_comments(root: str) -> Iterator[None]:
    """For a call that switches recovery off, which erases the comments between the markers."""
    before = read_boot_file(root).text
    try:
        yield
    finally:
        now = read_boot_file(root).text
        if before and now and now.comments != before.comments:
            rewrite(root, lambda current: current.understood()._replace(rows=before.rows).encode())
