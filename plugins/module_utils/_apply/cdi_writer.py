"""The CDI spec as a saved file. At no moment does it offer a name that could give a container another device."""

from __future__ import annotations

import contextlib
import os
from typing import Collection

from .._errors import AscendError, Reason
from .._node.cdi_spec import Spec, is_current, read_spec, spec_paths, wanted_spec
from .._node.survey import Survey
from .._planning.cdi_review import CDI_PATH
from .._planning.model import Plan
from .._planning.policy import Policy
from .saved_file import SavedFile, replace_file


def _place(spec: Spec) -> None:
    folder = os.path.dirname(spec.path)
    if not os.path.isdir(folder):
        os.makedirs(folder)
        os.chmod(folder, 0o755)  # whatever the umask: engines that are not root read it too
    if spec.link is None:
        replace_file(spec.path, spec.content, spec.mode)
        return
    with contextlib.suppress(FileNotFoundError):
        os.unlink(spec.path)
    os.symlink(spec.link, spec.path)


def store_spec(root: str, spec: Spec | None) -> None:
    if spec == read_spec(root):
        return
    paths = spec_paths(root)
    try:
        if spec:
            _place(spec)
        for path in (path for path in paths if os.path.lexists(path) and not (spec and spec.path == path)):
            os.unlink(path)
    except OSError as error:
        raise AscendError(Reason.CDI_FILE, f"{paths[0]} cannot be written: {error}") from None


class SavedCdiSpec(SavedFile):
    def __init__(self, survey: Survey, policy: Policy) -> None:
        super().__init__(survey, policy)
        self._before = self._while_changing = read_spec(survey.root)
        self._had_folder = os.path.isdir(os.path.dirname(spec_paths(survey.root)[0]))
        self._had_library_path = bool(self._before and self._before.library_path)
        self._at_start = self._wanted(self._had_library_path) if self._before else None

    def _wanted(self, library_path: bool, without: Collection[int] = ()) -> Spec:
        root = self.survey.root
        return wanted_spec(root, self.survey.facts()["chips"], read_spec(root), library_path, without)

    def _update(self, wanted: Spec) -> None:
        present = read_spec(self.survey.root)
        if not present or not is_current(present, wanted):
            store_spec(self.survey.root, wanted)

    def withdraw(self, plan: Plan) -> None:
        """Ids are used again at once, so a name goes before its vNPU does. Names that were stale go too."""
        if self._before and any(each.changes for each in plan.chips):
            going = {vnpu.id for each in plan.chips for vnpu in each.destroyed}
            going.update(each.chip.phy_id for each in plan.chips if each.created)
            self._update(self._wanted(self._had_library_path, going))
            self._while_changing = read_spec(self.survey.root)

    def before_undo(self) -> None:
        store_spec(self.survey.root, self._while_changing)

    def write(self, plan: Plan) -> None:
        if self.policy.cdi or (self._before and self.policy.cdi is None):
            chosen = self.policy.cdi_library_path
            self._update(self._wanted(self._had_library_path if chosen is None else chosen))
        else:
            store_spec(self.survey.root, None)

    def put_back(self, restored: Collection[int]) -> None:
        """The old bytes, unless the node is not as it was: then they could name a vNPU that has another size now."""
        now = self._wanted(self._had_library_path) if self._before else None
        store_spec(self.survey.root, self._before if now == self._at_start else now)
        if not self._had_folder:
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(spec_paths(self.survey.root)[0]))

    def changed(self) -> bool:
        return read_spec(self.survey.root) != self._before

    def difference(self) -> str:
        return f"{CDI_PATH} is not as it was"
