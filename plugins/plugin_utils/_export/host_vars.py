"""Host variables that pin each chip's vNPUs, as export and capacity write them."""

from __future__ import annotations

import hashlib
import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from ansible.module_utils.common.yaml import SafeDumper, SafeLoader

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import BootLine, Chip, Node
from .._fleet.intent import REPORT_MISSING

LOST = "missing, or lost by the driver"
_MARK = "# Written by npufleet.ascend."
_HEADER = f"{_MARK} Its export and capacity playbooks replace this file unless it has been edited."
_WHY_REPORTED = """\
# You did not choose to ignore these chips, so audit and report still tell you when one is missing.
# After a repair, run export, which takes the chip back. Remove an id only to accept the loss of that chip.
"""
_SUFFIXES = ("", ".yml", ".yaml", ".json")  # in the order in which Ansible looks for a host's variables


def id_ranges(phy_ids: Sequence[int]) -> int | str:
    """Ascending ids as a layout's `chips` takes them."""
    runs = [[pair[1] for pair in run] for _key, run in groupby(enumerate(phy_ids), lambda pair: pair[1] - pair[0])]
    text = ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return int(text) if text.isdigit() else text


def why_ignored(chip: Chip) -> str | None:
    """Why no layout can pin what the chip has now."""
    if chip.partitionable is None:
        return "could not be read"
    if any(vnpu.dynamic for vnpu in chip.vnpus or ()):
        return "has a vNPU of the vendor's container runtime"
    if any(not chip.board or vnpu.template not in chip.board.costs for vnpu in chip.vnpus or ()):
        return "has a template that the catalog lacks"
    return None


def require_settled(node: Node) -> None:
    if node.facts.get("changing"):
        problem = "it was read while its vNPUs were being restored after a boot, or while another run had it"
        raise AscendError(Reason.TIMEOUT, f"{problem}. Read it again when that has ended")


def lost_ids(node: Node) -> set[int]:
    """The chips that the driver or the boot file knows of, and that the node does not have now."""
    known = {*node.facts["lost_chips"]["phy_ids"], *(line.phy_id for line in node.boot_lines)}
    return known - {chip.phy_id for chip in node.chips}


def _pin(line: BootLine) -> dict[str, Any]:
    return {"template": line.template, "id": line.id, **({"vgroup": line.vgroup} if line.vgroup in range(4) else {})}


@lru_cache(maxsize=4096)
def _as_yaml(rule_json: str) -> str:
    """Cached, since a fleet has few distinct rules and writing YAML is slow."""
    text = yaml.dump([json.loads(rule_json)], Dumper=SafeDumper, default_flow_style=None, sort_keys=False)
    return textwrap.indent(text, "  ")


def _checksum(body: str) -> str:
    return f" Checksum: {hashlib.sha256(body.encode()).hexdigest()[:12]}"


class Pinned(NamedTuple):
    """A layout whose every rule names its chips, so a chip that is lost now is left alone when it returns."""

    ignored: Mapping[str, Collection[int]]  # by cause
    vnpus: Mapping[int, Sequence[BootLine]]  # by chip; none for a whole one
    absent_addresses: Collection[str] = ()  # of further chips to ignore
    report_missing: Collection[int] = ()  # the ignored chips that no rule of the user's own ignored

    def _commented_rules(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for why, ids in self.ignored.items():
            if ids:
                yield f"  # {why}\n", {"chips": id_ranges(sorted(ids)), "ignore": True}
        if self.absent_addresses:
            yield f"  # {LOST}\n", {"pci": sorted(self.absent_addresses), "ignore": True}
        whole = sorted(phy_id for phy_id, lines in self.vnpus.items() if not lines)
        if whole:
            yield "", {"chips": id_ranges(whole), "split": 1}
        for phy_id, lines in sorted(self.vnpus.items()):
            if lines:
                yield "", {"chips": phy_id, "vnpus": [_pin(line) for line in lines]}

    def rules(self) -> list[dict[str, Any]]:
        return [rule for _comment, rule in self._commented_rules()]

    def render(self) -> str:
        rules = "".join(comment + _as_yaml(json.dumps(rule)) for comment, rule in self._commented_rules())
        body = "---\nvnpu_layout:\n" + (rules or "  []\n")
        if self.report_missing:
            body += f"{_WHY_REPORTED}{REPORT_MISSING}: {sorted(self.report_missing)}\n"
        return f"{_HEADER}{_checksum(body)}\n{body}"


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise AscendError(Reason.REFUSED, f"{path} cannot be read: {error.strerror}") from None


def _is_ours(path: Path) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    header, _newline, body = _text(path).partition("\n")
    return header.startswith(_MARK) and header.endswith(_checksum(body))


def written_rules(folder: Path, host: str) -> Any:
    """The layout in the file that we wrote for the host, or None if there is none."""
    for path in (folder / "host_vars" / host / "vnpu.yml", folder / "host_vars" / f"{host}.yml"):
        if _is_ours(path):
            return yaml.load(_text(path), SafeLoader)["vnpu_layout"]
    return None


def _variable_files(folder: Path) -> Iterator[Path]:
    """In the order in which Ansible reads them, so a later one outranks an earlier one."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.endswith("~"):
            continue
        if path.is_dir() and not path.suffix:
            yield from _variable_files(path)
        elif path.is_file() and path.suffix in _SUFFIXES:
            yield path


def _may_set_layout(path: Path) -> bool:
    text = _text(path)
    try:
        variables = yaml.load(text, yaml.BaseLoader)  # builds only text, lists and mappings, whatever the tags
    except (yaml.YAMLError, RecursionError):
        return "vnpu_layout" in text
    return text.startswith("$ANSIBLE_VAULT") or (isinstance(variables, dict) and "vnpu_layout" in variables)


def target_file(folder: Path, host: str) -> Path:
    """Where the host's variables go, if Ansible will obey them there and that takes nothing of the user's away."""
    if re.search(r"[/\0]|^\.", host):
        raise AscendError(Reason.REFUSED, "the host's name cannot be the name of a file")
    own = folder / "host_vars" / host
    if own.is_dir():
        path = own / "vnpu.yml"
        for other in _variable_files(own):
            if other > path and _may_set_layout(other):
                raise AscendError(
                    Reason.REFUSED,
                    f"{other} sets vnpu_layout or is encrypted, and Ansible reads it after {path.name}. "
                    "Remove the variable from it, or give it a name that sorts earlier",
                )
        if (path.exists() or path.is_symlink()) and not _is_ours(path):
            raise AscendError(
                Reason.REFUSED, f"{path} is your own file, or has been edited since it was written. Rename it"
            )
        return path
    path = own.with_name(f"{host}.yml")
    # Ansible reads only one of these, so ours would hide the user's or be hidden.
    for other in (own.with_name(f"{host}{suffix}") for suffix in _SUFFIXES):
        if (other.exists() or other.is_symlink()) and not (other == path and _is_ours(path)):
            raise AscendError(
                Reason.REFUSED,
                f"{other} is your own file, or has been edited since it was written. Make it a folder: "
                f"move the file to {own / 'main.yml'}, and the layout goes beside it into vnpu.yml",
            )
    return path
