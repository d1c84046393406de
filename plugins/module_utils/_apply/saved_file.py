"""A file that follows a node's vNPUs. A transaction knows its files through this interface alone."""

from __future__ import annotations

import contextlib
import os
from abc import ABC, abstractmethod
from typing import Collection

from .._node.survey import Survey
from .._planning.model import Plan
from .._planning.policy import Policy

_O_TMPFILE = 0o20000000 | os.O_DIRECTORY  # which some builds of Python lack


class SavedFile(ABC):
    """Made before a change, so that it knows what the file was. Whatever its methods raise undoes the change."""

    def __init__(self, survey: Survey, policy: Policy) -> None:
        self.survey, self.policy = survey, policy

    def prepare(self) -> None:  # noqa: B027 - most files need nothing
        """Before the first call to the driver."""

    def before_calls(self, plan: Plan) -> None:  # noqa: B027
        """Before the first create or destroy, if the plan has one."""

    def withdraw(self, plan: Plan) -> None:  # noqa: B027
        """Just before the plan is carried out: stop promising what it removes, since the run may be killed."""

    def before_undo(self) -> None:  # noqa: B027
        """Before creates and destroys are taken back."""

    def close(self) -> None:  # noqa: B027
        """When the change has ended, in whatever way."""

    @abstractmethod
    def write(self, plan: Plan) -> None:
        """After the last call, with the plan as it was carried out."""

    @abstractmethod
    def put_back(self, restored: Collection[int]) -> None:
        """After an undo. `restored` are the ids of the vNPUs that were touched and are as before again."""

    @abstractmethod
    def changed(self) -> bool:
        """Whether the file now differs from what it was."""

    def difference(self) -> str:
        """How it differs, for a file that could not be put back."""
        return "a saved file is not as it was"


def reserve(folder: str, size: int) -> int:
    """A nameless file that holds room for replace_file, and that no kill can leave behind."""
    spare = os.open(folder, _O_TMPFILE | os.O_WRONLY, 0o600)
    try:
        os.posix_fallocate(spare, 0, size)
    except OSError:
        os.close(spare)
        raise
    return spare


def replace_file(path: str, content: bytes, mode: int, spare: int | None = None) -> None:
    """In one step, and safe from a power cut. With a `spare` from reserve, which it closes, on a full disk too."""
    draft = f"{path}.npufleet"
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW
        with open(os.open(draft, flags, mode) if spare is None else spare, "wb") as file:
            file.write(content)
            file.truncate()
            os.fchown(file.fileno(), os.geteuid(), os.getegid())
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
            if spare is not None:
                # Only with a folder's descriptor does os.link follow the link in /proc.
                os.link(f"/proc/self/fd/{spare}", os.path.basename(draft), dst_dir_fd=folder)
        os.replace(draft, path)
        os.fsync(folder)
    except Exception:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
    finally:
        os.close(folder)
