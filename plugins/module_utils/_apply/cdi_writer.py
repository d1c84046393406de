"""The CDI spec as a saved file."""

from __future__ import annotations

import os
from typing import Collection

from .._errors import AscendError, Reason
from .._files import read_text
from .._node.cdi_spec import render_spec, spec_path
from .._node.survey import Survey
from .._planning.model import Plan
from .._planning.policy import Policy
from .saved_file import SavedFile, replace_file


class SavedCdiSpec(SavedFile):
    def __init__(self, survey: Survey, policy: Policy) -> None:
        super().__init__(survey, policy)
        self._path = spec_path(survey.root)
        self._before = self._read()

    def _read(self) -> str | None:
        return read_text(self._path) if os.path.lexists(self._path) else None

    def _write(self, text: str | None) -> None:
        if text == self._read():
            return
        try:
            if text is None:
                os.unlink(self._path)
            else:
                os.makedirs(os.path.dirname(self._path), 0o755, exist_ok=True)
                replace_file(self._path, text.encode(), 0o644)
        except OSError as error:
            raise AscendError(Reason.CDI_FILE, f"{self._path} cannot be written: {error}") from None

    def write(self, plan: Plan) -> None:
        wanted = self._before is not None if self.policy.cdi is None else self.policy.cdi
        self._write(render_spec(self.survey.facts()["chips"]) if wanted else None)

    def put_back(self, restored: Collection[int]) -> None:
        self._write(self._before)

    def changed(self) -> bool:
        return self._read() != self._before
