"""What a review learns of each saved file: how it differs from what it should be, and why it cannot follow."""

from __future__ import annotations

from typing import NamedTuple

from .._errors import AscendError


class Drift(NamedTuple):
    path: str
    text: str
    vnpu_id: int | None = None  # the vNPU that it is about

    def __str__(self) -> str:
        return f"{self.path}: {self.text}"


class FileReview(NamedTuple):
    drift: tuple[Drift, ...] = ()
    refusal: AscendError | None = None
    warnings: tuple[str, ...] = ()
    before: str = ""  # lines for --diff, besides the drift
    after: str = ""
    unrestored: bool = False  # vNPUs should outlast a reboot, and nothing will bring them back
