"""A node's live state as inventory."""

from __future__ import annotations

import hashlib
import json
import re
from itertools import groupby
from pathlib import Path
from typing import Any, Mapping, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Chip, Node

_HEADER = "# Written by npufleet.ascend.export, which replaces this file unless it has been edited. Checksum: "


def _ids(phy_ids: list[int]) -> str:
    runs = [[pair[1] for pair in run] for _key, run in groupby(enumerate(phy_ids), lambda pair: pair[1] - pair[0])]
    text = ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return text if text.isdigit() else json.dumps(text)


def _why_ignored(chip: Chip) -> str | None:
    if chip.partitionable is None:
        return "could not be read"
    if any(vnpu.dynamic for vnpu in chip.vnpus or ()):
        return "has a vNPU of the vendor's container runtime"
    if any(not chip.board or vnpu.template not in chip.board.costs for vnpu in chip.vnpus or ()):
        return "has a template that the catalog lacks"
    return None


def _rules(facts: Mapping[str, Any]) -> list[str]:
    """Every rule names its chips, so a chip that is lost now is left alone when it returns."""
    ignored = {"lost by the driver": list(facts["lost_chips"]["phy_ids"])}
    whole, split = [], []
    for chip in Node.from_facts(cast(Any, facts)).chips:
        why = _why_ignored(chip)
        if why:
            ignored.setdefault(why, []).append(chip.phy_id)
        elif not chip.vnpus:
            whole.append(chip.phy_id)
        else:
            split += [f"  - chips: {chip.phy_id}", "    vnpus:"]
            for line in map(chip.boot_line, chip.vnpus):
                vgroup = f", vgroup: {line.vgroup}" if line.vgroup in range(4) else ""
                split.append(f"      - {{template: {line.template}, id: {line.id}{vgroup}}}")
    rules = [f"  - {{chips: {_ids(ids)}, ignore: true}}  # {why}" for why, ids in ignored.items() if ids]
    return rules + ([f"  - {{chips: {_ids(whole)}, split: 1}}"] if whole else []) + split


def _signed(body: str) -> str:
    return f"{_HEADER}{hashlib.sha256(body.encode()).hexdigest()[:12]}\n{body}"


def render_host_vars(facts: Mapping[str, Any]) -> str:
    return _signed("\n".join(["---", "vnpu_layout:", *_rules(facts), ""]))


def target_file(folder: Path, host: str) -> Path:
    """Where the host's variables go, if that takes nothing of the user's away."""
    if re.search(r"[/\0]|^\.", host):
        raise AscendError(Reason.REFUSED, "the host's name cannot be the name of a file")
    path = folder / "host_vars" / f"{host}.yml"
    # Ansible reads only one of these, so ours would hide the user's or be hidden.
    for other in (path.with_name(f"{host}{suffix}") for suffix in ("", ".yaml", ".json")):
        if other.exists():
            raise AscendError(
                Reason.REFUSED, f"{other} holds this host's variables; export to another folder, and merge"
            )
    if path.exists() or path.is_symlink():
        text = "" if path.is_symlink() else path.read_text(encoding="utf-8-sig", errors="replace")
        if text != _signed(text.partition("\n")[2]):
            raise AscendError(
                Reason.REFUSED, f"{path} was not written by export, or has been edited since; move it away"
            )
    return path
