"""The CDI spec that a node's chips and vNPUs call for, and the one that it has."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, Sequence

from .._files import read_text, write_problem
from .._planning.cdi_review import CDI_KIND, CDI_PATH

if TYPE_CHECKING:
    from .._planning.shapes import CdiFacts, ChipFacts


def spec_path(root: str) -> str:
    return os.path.join(root, CDI_PATH.lstrip("/"))


def _device(name: str, inside: str, outside: str) -> dict[str, Any]:
    return {"name": name, "containerEdits": {"deviceNodes": [{"path": inside, "hostPath": outside}]}}


def render_spec(chips: Sequence[ChipFacts]) -> str:
    devices = []
    for chip in chips:
        if chip["vnpus"] == []:
            path = f"/dev/davinci{chip['phy_id']}"
            devices.append(_device(str(chip["phy_id"]), path, path))
        for vnpu in chip["vnpus"] or ():
            names = (str(vnpu["id"]), f"{vnpu['id']}-{vnpu['template']}")
            devices += [_device(name, f"/dev/davinci{vnpu['id']}", vnpu["device"]) for name in names]
    edits = {"deviceNodes": [{"path": "/dev/davinci_manager"}]}
    return json.dumps({"cdiVersion": "0.5.0", "kind": CDI_KIND, "devices": devices, "containerEdits": edits}) + "\n"


def cdi_facts(root: str, chips: Sequence[ChipFacts]) -> CdiFacts:
    path = spec_path(root)
    present = os.path.lexists(path)
    return {
        "present": present,
        "current": present and read_text(path) == render_spec(chips),
        "library_path": False,
        "devices": [],
        "write_problem": write_problem(path),
    }
