"""fleet.json: the saved facts of a fleet. Every later release must read what this one writes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Node
from ...module_utils._planning.shapes import empty_facts
from .entries import Entry

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts

SCHEMA_VERSION = 1
READ_TIME = "%Y-%m-%dT%H:%M:%S%z"
_FIRST_KEYS = {"gathered_at", "layout", "status", "findings", "drifted_chips", "facts"}
_NUMBERS = {"count", "phy_id", "id", "vgroup", "ai_cores", "free_ai_cores", "board_id", "memory_mb"}
_NEVER_NULL = {"count", "phy_id", "id"}


def unusable(path: Path, problem: str) -> AscendError:
    return AscendError(Reason.INVALID_FILE, f"{path} {problem}. It is left as it is")


def read_versioned(path: Path, version: int, writer: str) -> dict[str, Any]:
    """A JSON file of ours, with its `hosts`."""
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise AscendError(Reason.INVALID_FILE, f"{path}: {error.strerror}. The {writer} playbook writes it") from None
    except (ValueError, RecursionError) as error:
        raise unusable(path, f"is not JSON ({error})") from None
    if not isinstance(saved, dict) or "schema_version" not in saved or saved.get("playbook", "report") != writer:
        raise unusable(path, f"was not written by the {writer} playbook")
    if saved["schema_version"] != version:
        raise unusable(
            path, f"has schema_version {json.dumps(saved['schema_version'])}, and this release reads {version}"
        )
    if not isinstance(saved.get("hosts"), dict):
        raise unusable(path, "is damaged (it has no hosts)")
    return saved


def complete(facts: Mapping[str, Any]) -> Facts:
    """Facts of any release, with a neutral value for each that is newer than they are."""
    blank = empty_facts(facts["state"], [])
    whole = {**blank, **facts, "boot_file": {**blank["boot_file"], **facts["boot_file"]}, "chips": facts["chips"]}
    return cast("Facts", whole)


def _check(facts: Facts) -> None:
    vnpus = (vnpu for chip in facts["chips"] for vnpu in chip["vnpus"] or ())
    parts: list[Any] = [facts["lost_chips"], *facts["chips"], *vnpus]
    for part in parts:
        for key in _NUMBERS & part.keys():
            if not isinstance(part[key], int) and (part[key] is not None or key in _NEVER_NULL):
                raise TypeError(f"{key} is {json.dumps(part[key])}, not a whole number")
    Node.from_facts(facts)


def _entry(saved: dict[str, Any]) -> Entry:
    if _FIRST_KEYS - saved.keys():
        raise KeyError(*sorted(_FIRST_KEYS - saved.keys()))
    facts = None if saved["facts"] is None else complete(saved["facts"])
    if saved["gathered_at"] is not None:
        datetime.strptime(saved["gathered_at"], READ_TIME)
    if facts:
        _check(facts)
    return cast(Entry, {"last_findings": [], "plan": [], "in_inventory": True, **saved, "facts": facts})


def load(path: Path) -> dict[str, Entry]:
    """Each host's entry, by name."""
    hosts = read_versioned(path, SCHEMA_VERSION, "report")["hosts"]
    try:
        return {name: _entry(saved) for name, saved in hosts.items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise unusable(path, f"is damaged ({type(error).__name__}: {error})") from None


def dump(hosts: Mapping[str, Entry]) -> str:
    """One host a line, which keeps a large fleet quick to write and to compare."""
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(hosts[name])}" for name in sorted(hosts))
    return f'{{"schema_version": {SCHEMA_VERSION}, "hosts": {{\n{lines}\n}}}}\n'
