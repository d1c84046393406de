"""The CDI spec that a node has, and the one that its chips and vNPUs call for."""

from __future__ import annotations

import json
import os
import stat
from typing import TYPE_CHECKING, Any, Collection, Iterator, NamedTuple, Sequence

from .._files import write_problem
from .._planning.catalog import vnpu_ids
from .._planning.cdi_review import CDI_KIND, CDI_PATH, device_id, names_on_chip, vnpu_names
from .._planning.families import traits
from .cdi_recipe import LIBRARY_PATH, device_node, shared_edits

if TYPE_CHECKING:
    from .._planning.shapes import CdiFacts, ChipFacts

_MAX_BYTES = 1 << 20
SPEC_MODE = 0o644


class Spec(NamedTuple):
    path: str
    content: bytes
    mode: int = SPEC_MODE
    link: str | None = None  # where the path leads, if it is a symbolic link
    problem: str | None = None  # why it could not be put back once it was replaced

    @property
    def library_path(self) -> bool:
        return LIBRARY_PATH.encode() in self.content

    @property
    def names(self) -> list[str]:
        try:
            return [str(device["name"]) for device in json.loads(self.content)["devices"]]
        except (ValueError, LookupError, TypeError, RecursionError):
            return []


def spec_paths(root: str) -> tuple[str, str]:
    """Engines reject a spec without devices. Such a one takes the second name, which they do not read."""
    path = os.path.join(root, CDI_PATH.lstrip("/"))
    return path, f"{path}.empty"


def _read(path: str) -> Spec:
    link = os.readlink(path) if os.path.islink(path) else None
    if not os.path.isfile(path) or os.path.getsize(path) > _MAX_BYTES:
        problem = f"{path} is not a plain file of at most {_MAX_BYTES} bytes. Remove it"
        return Spec(path, b"", link=link, problem=None if link else problem)
    try:
        with open(path, "rb") as file:
            return Spec(path, file.read(), stat.S_IMODE(os.fstat(file.fileno()).st_mode), link)
    except OSError as error:
        return Spec(path, b"", link=link, problem=f"{path} cannot be read: {error.strerror}")


def read_spec(root: str) -> Spec | None:
    return next((_read(path) for path in spec_paths(root) if os.path.lexists(path)), None)


def _offers(root: str, chip: ChipFacts, known: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each name for the chip or its vNPUs, with the device node that it gives."""
    phy_id = chip["phy_id"]
    whole = f"davinci{chip['logic_id'] if traits(chip['family']).nodes_by_logic_id else phy_id}"
    if chip["vnpus"] is None and chip["partitionable"] is None:
        # A reading that fails takes no device from containers, and adds none. /dev still shows what has gone.
        live = [each for each in vnpu_ids(phy_id) if os.path.exists(f"{root}/dev/vdavinci{each}")]
        names = [name for name in names_on_chip(known, phy_id) if device_id(name) in (live or [phy_id])]
    elif chip["vnpus"]:
        ours = (vnpu for vnpu in chip["vnpus"] if not vnpu["dynamic"])
        names = [name for vnpu in ours for name in vnpu_names(vnpu["id"], vnpu["template"])]
    else:
        names = [str(phy_id)]
    for name in dict.fromkeys(names):
        number = device_id(name)
        # In a container the driver looks for a vNPU under the name of a chip.
        inside, outside = (whole, whole) if number == phy_id else (f"davinci{number}", f"vdavinci{number}")
        yield name, device_node(inside, outside)


def wanted_spec(
    root: str, chips: Sequence[ChipFacts], present: Spec | None, library_path: bool, without: Collection[int] = ()
) -> Spec:
    """`without` are the ids of chips and vNPUs to leave out."""
    known = present.names if present else []
    devices = [
        {"name": name, "containerEdits": {"deviceNodes": [node]}}
        for chip in chips
        for name, node in _offers(root, chip, known)
        if device_id(name) not in without
    ]
    # The first version with hostPath and with names that start with a digit. Podman 4.3 ignores later ones.
    document = {"cdiVersion": "0.5.0", "kind": CDI_KIND, "devices": devices}
    return as_spec(root, {**document, "containerEdits": shared_edits(root, chips, library_path)})


def as_spec(root: str, document: dict[str, Any]) -> Spec:
    path, when_empty = spec_paths(root)
    return Spec(path if document["devices"] else when_empty, f"{json.dumps(document, indent=2)}\n".encode())


def is_current(present: Spec, wanted: Spec) -> bool:
    """Whoever can write a spec can make an engine run any program as root."""
    return present[:2] == wanted[:2] and not present.mode & (stat.S_IWGRP | stat.S_IWOTH)


def cdi_facts(root: str, chips: Sequence[ChipFacts]) -> CdiFacts:
    spec, path = read_spec(root), spec_paths(root)[0]
    folder = os.path.dirname(path)
    blocked = f"{folder} is not a folder" if os.path.lexists(folder) and not os.path.isdir(folder) else None
    return {
        "present": spec is not None,
        "current": spec is not None and is_current(spec, wanted_spec(root, chips, spec, spec.library_path)),
        "library_path": spec is not None and spec.library_path,
        "devices": spec.names if spec else [],
        "write_problem": (spec.problem if spec else blocked) or write_problem(path),
    }
