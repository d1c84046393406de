"""fleet.json: the saved facts of a fleet. Every later release must read what this one writes."""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import Any, Mapping

from ...module_utils._errors import AscendError
from ...module_utils._planning.model import Node
from .packing import PackedDict, pack

SCHEMA_VERSION = 1
_ENTRY_KEYS = {"gathered_at", "layout", "status", "findings", "drifted_chips", "facts"}
_NUMBERS = {"count", "phy_id", "id", "vgroup", "ai_cores", "free_ai_cores", "board_id"}
_NEVER_NULL = {"count", "phy_id", "id"}


def _unusable(path: Path, problem: str) -> AscendError:
    return AscendError("invalid_layout", f"{path} {problem}. It is left as it is")


def _check_numbers(facts: dict[str, Any]) -> None:
    vnpus = (vnpu for chip in facts["chips"] for vnpu in chip["vnpus"] or ())
    for part in (facts["lost_chips"], *facts["chips"], *vnpus):
        for key in _NUMBERS & part.keys():
            if not isinstance(part[key], int) and (part[key] is not None or key in _NEVER_NULL):
                raise TypeError(f"{key} is {json.dumps(part[key])}, not a whole number")


def _pack_entry(found: dict[str, Any]) -> Any:
    return pack(found) if isinstance(found.get("findings"), list) else found


def load(path: Path) -> PackedDict:
    """Each host's entry, by name."""
    try:
        saved = json.loads(path.read_bytes(), object_hook=_pack_entry)
    except ValueError as error:
        raise _unusable(path, f"is not JSON ({error})") from None
    if not isinstance(saved, dict) or "schema_version" not in saved:
        raise _unusable(path, "was not written by the report playbook")
    if saved["schema_version"] != SCHEMA_VERSION:
        version = json.dumps(saved["schema_version"])
        raise _unusable(path, f"has schema_version {version}, and this release reads {SCHEMA_VERSION}")
    hosts = PackedDict()
    try:
        hosts.data = saved["hosts"]
        for name, packed in hosts.data.items():
            if not isinstance(packed, str):
                raise KeyError("findings")
            entry = hosts[name]
            if _ENTRY_KEYS - entry.keys():
                raise KeyError(*sorted(_ENTRY_KEYS - entry.keys()))
            if entry["facts"] is not None:
                _check_numbers(entry["facts"])
                Node.from_facts(entry["facts"])
    except (AttributeError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise _unusable(path, f"is damaged ({type(error).__name__}: {error})") from None
    return hosts


def dump(hosts: Mapping[str, Any]) -> str:
    """One host a line, which keeps a large fleet quick to write and to compare."""
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(hosts[name])}" for name in sorted(hosts))
    return f'{{"schema_version": {SCHEMA_VERSION}, "hosts": {{\n{lines}\n}}}}\n'
