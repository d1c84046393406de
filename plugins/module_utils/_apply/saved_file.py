"""A file that follows a node's vNPUs. A transaction knows its files through this interface alone."""

from __future__ import annotations

import contextlib
import os
from abc import ABC, abstractmethod
from typing import Collection

from .._node.survey import Survey
from .._planning.model import Plan
from .._planning.policy import Policy


class SavedFile(ABC):
    """Made before a change, so that it knows what the file was. Its methods raise AscendError."""

    def __init__(self, survey: Survey, policy: Policy) -> None:
        self.survey, self.policy = survey, policy

    def prepare(self) -> None:  # noqa: B027 - most files need nothing
        """Before the first call to the driver."""

    @abstractmethod
    def write(self, plan: Plan) -> None:
        """After the last call, with the plan as it was carried out."""

    @abstractmethod
    def put_back(self, restored: Collection[int]) -> None:
        """After an undo. `restored` are the ids of the vNPUs that were touched and are as before again."""

    @abstractmethod
    def changed(self) -> bool:
        """Whether the file now differs from what it was."""


def replace_file(path: str, content: bytes, mode: int) -> None:
    """In one step, and safe from a power cut."""
    draft = f"{path}.npufleet"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fchown(file.fileno(), os.geteuid(), os.getegid())
            os.fchmod(file.fileno(), mode)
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
