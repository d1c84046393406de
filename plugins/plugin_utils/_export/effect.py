"""Whether Ansible will obey the host variables that export or capacity has written."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._fleet.files import user_path


class Sources(NamedTuple):
    """Where this run gets `vnpu_layout` from."""

    inventories: list[Path]  # the folders whose host_vars every playbook reads
    playbook: Path  # and the one whose host_vars this playbook reads
    outranked: bool  # by a variable of the play

    @classmethod
    def of(cls, task_vars: Mapping[str, Any]) -> Sources:
        paths = [user_path(str(source)) for source in task_vars.get("ansible_inventory_sources") or ()]
        inventory = task_vars["hostvars"].raw_get(task_vars["inventory_hostname"])
        return cls(
            [(path if path.is_dir() else path.parent).resolve() for path in paths if path.exists()],
            Path(task_vars["playbook_dir"]).resolve(),
            task_vars.get("vnpu_layout") != inventory.get("vnpu_layout"),
        )

    def reads(self, folder: Path) -> bool:
        own = (folder / "host_vars").resolve()
        return any((each / "host_vars").resolve() == own for each in (*self.inventories, self.playbook))

    def notes(self, folder: Path, variable: str, next_step: str) -> list[str]:
        if not self.reads(folder):
            example = "".join(f", {path}" for path in self.inventories[:1])
            notes = [
                "This inventory does not read that folder, so the files have no effect yet.",
                f"Copy them, or run again with {variable} set to the inventory's folder{example}.",
            ]
        else:
            notes = [f"This inventory reads that folder. Next, run {next_step} as a new command."]
        outranked = "But vnpu_layout is also set by the play, which outranks the files. Remove it there."
        return notes + [outranked] * self.outranked
