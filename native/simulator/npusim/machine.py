"""Machine files: reads them, checks them and fills in what they leave out."""

from __future__ import annotations

import copy
import json
import os
import re
from pathlib import Path
from typing import Any, Mapping, Union

from . import defaults, state
from .build import HOME
from .errors import SimulatorError, require_one_of

Source = Union[str, os.PathLike, Mapping[str, Any]]

MACHINES = HOME / "machines"
SETTING_KEYS = [*state.members("settings"), "error_texts", "boot_script"]
CHIP_KEYS = state.members("chip_data")
FILES = {
    "boot_file": "etc/vnpu.cfg",
    "device_share_file": "etc/device_share.cfg",
    "multi_die_policy_file": "etc/multi_die_policy.cfg",
}
_OTHER_KEYS = ["description", "family", "chips", "vnpus", "capability_groups", "without_symbols", *FILES]
_CHOICES = {
    "caller": ("root", "user", "vm", "privileged_container", "container"),
    "state": ("ok", "dead", "lost", "gone"),
    "boot_script": ("replays", "open", "absent"),
}
_ADDRESS = r"[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"


def machine_names() -> list[str]:
    return sorted(path.stem for path in MACHINES.glob("*.json"))


def check_values(what: str, values: Mapping[str, Any], keys: list[str]) -> None:
    for key, value in values.items():
        require_one_of(what, key, keys)
        if key in _CHOICES:
            require_one_of(key, value, _CHOICES[key])
        if key == "pci_address" and value is not None and not re.fullmatch(_ADDRESS, str(value)):
            raise SimulatorError(f"pci_address must look like 0000:c1:00.0, not {value!r}")


def _read(source: Source) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return copy.deepcopy(dict(source))
    path = MACHINES / f"{source}.json" if source in machine_names() else Path(source)
    if not path.is_file():
        raise SimulatorError(f"{source} is neither a file nor one of the machines {', '.join(machine_names())}")
    try:
        data = json.loads(path.read_text())
    except ValueError as error:
        raise SimulatorError(f"{path} is not JSON: {error}") from error
    if not isinstance(data, dict):
        raise SimulatorError(f"{path} must hold one JSON object")
    return data


def _records(data: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    records = data.get(key, [])
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise SimulatorError(f"{key} must be a list of objects")
    return records


def _typed(values: dict[str, Any]) -> dict[str, Any]:
    """A chip's values, checked against their types, with "0x64" as 100."""
    check_values("chip key", values, CHIP_KEYS)
    record = state.STRUCTS["chip_data"]()
    state.store(record, values)
    for key in ("phy_id", "logic_id", "card_id", "board_id", "ai_cores", "memory_mb", "numa_node", "pci_device"):
        if key in values and getattr(record, key) < (-1 if key == "numa_node" else 0):
            raise SimulatorError(f"{key} cannot be {values[key]!r}")
    return {
        key: getattr(record, key) if isinstance(value, str) and isinstance(getattr(record, key), int) else value
        for key, value in values.items()
    }


def _resolve_chips(family: str, given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    chips: list[dict[str, Any]] = []
    for index, values in enumerate(given):
        values = _typed({"card_id": index, **values})
        cards = [chip["card_id"] for chip in chips]
        card_index = list(dict.fromkeys([*cards, values["card_id"]])).index(values["card_id"])
        chips.append(defaults.chip(family, index, card_index, cards.count(values["card_id"]), values))
    for key in ("phy_id", "logic_id"):
        if len({chip[key] for chip in chips}) < len(chips):
            raise SimulatorError(f"two chips have the same {key}")
    if len(chips) > 64 or any(chip["phy_id"] >= 100 for chip in chips):
        raise SimulatorError("a machine has at most 64 chips, with physical ids below 100, where vNPU ids begin")
    return sorted(chips, key=lambda chip: chip["logic_id"])


def _groups(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    groups = [{"default": False, **group} for group in _records(data, "capability_groups")]
    for group in groups:
        check_values("capability group key", group, ["phy_id", "id", "ai_cores", "default"])
        if not (
            all(isinstance(group.get(key), int) for key in ("phy_id", "id"))
            and group["id"] in range(4)
            and group.get("ai_cores") in (*range(9), "remainder")
        ):
            raise SimulatorError(f"a group needs a phy_id, an id to 3, and ai_cores to 8 or remainder: {group}")
    return groups


def load_machine(source: Source, chips: int | None = None, **overrides: Any) -> dict[str, Any]:
    """The data of a built-in machine, a JSON file or a dict, with every value of every chip filled in.

    A chip key at the top level is the default for all chips; as an override it is their value.
    """
    data = {**defaults.SETTINGS, **_read(source), **overrides}
    check_values("machine key", data, [*_OTHER_KEYS, *SETTING_KEYS, *CHIP_KEYS])
    state.store(state.STRUCTS["settings"](), {key: data[key] for key in state.members("settings") if key in data})
    listed, vnpus = _records(data, "chips"), _records(data, "vnpus")
    if chips is not None and not 0 <= chips <= len(listed):
        raise SimulatorError(f"cannot keep {chips} chips of a machine that has {len(listed)}")
    if listed:
        require_one_of("family", data.get("family"), defaults.FAMILIES)
    for key in FILES.keys() & data.keys():
        if not isinstance(data[key], list) or not all(isinstance(line, str) for line in data[key]):
            raise SimulatorError(f"{key} must be a list of lines")
    for vnpu in vnpus:
        check_values("vNPU key", vnpu, ["phy_id", "template", "id", "vgroup"])
        numbers = [vnpu.get("phy_id"), vnpu.get("id") or 0, vnpu.get("vgroup") or 0]
        if not isinstance(vnpu.get("template"), str) or not all(isinstance(number, int) for number in numbers):
            raise SimulatorError(f"a vNPU needs a template and a phy_id, and its ids are numbers: {vnpu}")

    shared = {key: value for key, value in data.items() if key in CHIP_KEYS}
    forced = {key: value for key, value in overrides.items() if key in CHIP_KEYS}
    resolved = _resolve_chips(data.get("family", ""), [{**shared, **chip, **forced} for chip in listed])
    kept = resolved[:chips]
    dropped = [chip["phy_id"] for chip in resolved[len(kept) :]]
    vnpus = [vnpu for vnpu in vnpus if vnpu["phy_id"] not in dropped]
    groups = [group for group in _groups(data) if group["phy_id"] not in dropped]
    return {"family": None, **data, **_typed(shared), "chips": kept, "vnpus": vnpus, "capability_groups": groups}
