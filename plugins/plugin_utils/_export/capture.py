"""From a node's facts to a machine file for the simulator. Only what is named here gets into the file."""

from __future__ import annotations

import itertools
import json
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from ...module_utils._facts.details import HEALTH
from ...module_utils._node.switch_files import POLICY_FILE
from ...module_utils._planning.families import Family, traits
from .capture_files import driver_files

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts

_DESCRIPTION = "Captured by npufleet.ascend"
_SAME_NAME = ("phy_id", "logic_id", "card_id", "board_id", "chip_type", "chip_version", "ai_cores", "memory_mb")
_ALIKE = ("board_id", "chip_name", "npu_name", "ai_cores", "memory_mb")  # a sick chip takes them from its neighbours
# The machine's key, the fact's key, and the library's units in one of the fact's.
_READINGS = (
    ("temperature", "temperature_celsius", 1),
    ("power", "power_watts", 10),
    ("card_power", "card_power_watts", 10),
    ("voltage", "voltage_volts", 100),
    ("freq_ai_core", "ai_core_mhz", 1),
    ("freq_ai_core_rated", "ai_core_rated_mhz", 1),
    ("freq_control_cpu", "control_cpu_mhz", 1),
    *((f"util_{unit}", f"{unit}_percent", 1) for unit in ("ai_core", "cube", "vector", "ai_cpu", "control_cpu")),
)
# The simulator's limits.
_MAX_ERROR_TEXTS = 32
_MAX_CPU_LIST = 127


class Capture(NamedTuple):
    kind: str  # equal for nodes that differ only in their readings
    text: str
    gaps: list[str]  # what the file lacks


def is_capture(content: bytes) -> bool:
    try:
        data = json.loads(content)
    except ValueError:
        return False
    return isinstance(data, dict) and str(data.get("description")).startswith(_DESCRIPTION)


def _code(names: dict[int, str], name: str | None) -> int | None:
    return next((code for code in names if names[code] == name), None)


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _chip(chip: dict[str, Any], family: Family) -> dict[str, Any]:
    values = _without_nulls({key: chip[key] for key in _SAME_NAME})
    if chip["model"]:
        name, _underscore, variant = chip["model"].partition("_")
        prefixed = bool(variant) or family.dies or family.v2
        values.update(chip_name=f"Ascend{name}" if prefixed else name, npu_name=variant if prefixed else name)
    cpus = chip["cpu_affinity"] or ""
    values.update(
        card_id=chip["logic_id"] if chip["card_id"] is None else chip["card_id"],
        pci_address=chip["pci_address"],
        numa_node=-1 if chip["numa_node"] is None else chip["numa_node"],
        cpu_list=cpus if len(cpus) <= _MAX_CPU_LIST else "",
        health=_code(HEALTH, chip["health"]),
        error_codes=[int(each["code"], 16) for each in chip["health_codes"] or ()],
        device_share=chip["device_share"],
    )
    firmware = chip.get("firmware")
    if firmware:
        values.update({key: firmware[key] for key in ("mcu_version", "product_type", "product_name")})
        values.update(
            firmware_version=firmware["version"], compatibility={True: 1, False: 2}.get(firmware["compatible"], 3)
        )
    return values


def _readings(chip: dict[str, Any]) -> dict[str, Any]:
    sensors = chip.get("sensors")
    if not sensors:
        return {}
    values = {key: None if sensors[fact] is None else round(sensors[fact] * units) for key, fact, units in _READINGS}
    return {**values, **_without_nulls({"memory_used_mb": sensors["memory_used_mb"]})}


def _unused(chips: list[dict[str, Any]], key: str) -> int:
    return next(number for number in itertools.count() if all(chip[key] != number for chip in chips))


def _add_lost_chips(facts: Facts, family: Family, chips: list[dict[str, Any]]) -> None:
    lost = facts["lost_chips"]
    state = "dead" if any(fault["step"] == "list" for fault in facts["faults"]) else "lost"
    independent = facts.get("multi_die_policy") == POLICY_FILE.words[True]
    for position in range(lost["count"]):
        phy_id = lost["phy_ids"][position] if lost["phy_ids"] else _unused(chips, "phy_id")
        address = lost["pci_addresses"][position] if lost["pci_addresses"] else None
        # Both chips of a 300I Duo have one address, and both dies of an A3 card die together unless independent.
        card_mates = (
            chip["card_id"]
            for chip in chips
            if (address and chip["pci_address"] == address)
            or (family.dies and ("state" in chip or independent) and chip["phy_id"] // 2 == phy_id // 2)
        )
        ids = {"logic_id": _unused(chips, "logic_id"), "card_id": next(card_mates, _unused(chips, "card_id"))}
        chips.append({"phy_id": phy_id, **ids, "pci_address": address, "state": state})


def _settings(facts: Facts, family: Family, chips: list[dict[str, Any]]) -> dict[str, Any]:
    templates = {name for chip in chips for name in chip["templates"] or ()}
    whole_only = any(chip["partitionable"] is False for chip in chips)
    texts = {str(int(each["code"], 16)): each["text"] for chip in chips for each in chip["health_codes"] or ()}
    found = {
        "vdevice_mode": int(facts["vnpu_mode"] == "vm"),
        "multi_die_policy": _code(dict(enumerate(POLICY_FILE.words)), facts.get("multi_die_policy")),
        "boot_script": "replays" if facts["boot_file"]["restored_by"] else "open",
        "smp": family.smp_mode and whole_only,
        "new_board": family.name == "910B" and whole_only,
        "a3_vnpus": family.dies and any(chip["vnpus"] for chip in chips),
        "accepts_vir03": "vir03_1c_8g" in templates,
        "remainder_reads_255": any(
            group["ai_cores"] == "remainder" for chip in chips for group in chip["capability_groups"] or ()
        ),
        "error_texts": dict(itertools.islice(texts.items(), _MAX_ERROR_TEXTS)),
    }
    settings = {key: value for key, value in found.items() if value}
    if templates and any(chip["model"] == "910B4-1" for chip in chips):
        settings["old_template_names"] = "vir05_1c_8g" in templates
    return settings


def _contents(facts: Facts, family: Family, chips: list[dict[str, Any]]) -> dict[str, Any]:
    vnpu_keys = ("phy_id", "template", "id", *(["vgroup"] if family.vgroups else []))
    contents = {
        "vnpus": [{key: vnpu[key] for key in vnpu_keys} for chip in chips for vnpu in chip["vnpus"] or ()],
        "capability_groups": [
            {"phy_id": chip["phy_id"], **{key: group[key] for key in ("id", "ai_cores", "default")}}
            for chip in chips
            for group in chip["capability_groups"] or ()
        ],
        **driver_files(facts),
    }
    return {key: value for key, value in contents.items() if value}


def _gaps(facts: Facts, family: Family) -> list[str]:
    gaps = ["the boot file could not be read"] if facts["boot_file"]["problem"] else []
    for chip in facts["chips"]:
        if chip["family"] not in (family.name, None):
            gaps.append(f"chip {chip['phy_id']} is left out, since a machine has one family")
        elif chip["partitionable"] is None:
            gaps.append(f"chip {chip['phy_id']} could not be read in full, and is shown whole")
    return gaps


def capture(facts: Facts) -> Capture | None:
    """None if not even the family of a chip is known."""
    families = [chip["family"] for chip in facts["chips"] if chip["family"]] or facts["lost_chips"]["families"]
    if not families:
        return None
    family = traits(Counter(families).most_common(1)[0][0])
    listed: list[Any] = [chip for chip in facts["chips"] if chip["family"] in (family.name, None)]
    chips = [_chip(chip, family) for chip in listed]
    _add_lost_chips(facts, family, chips)
    alike = {key: chip[key] for chip in chips for key in _ALIKE if key in chip}
    addresses = Counter(chip["pci_address"] for chip in chips)
    for chip in chips:
        chip.update({**alike, **chip})
        if chip["pci_address"] and addresses[chip["pci_address"]] > 1:
            chip["pci_subsystem"] = "0x0110"
    gaps = _gaps(facts, family)
    machine = {
        "description": "; ".join([_DESCRIPTION, *gaps]),
        "family": family.name,
        **_without_nulls({"driver_version": facts["driver_version"]}),
        **_settings(facts, family, listed),
        "chips": chips,
        **_contents(facts, family, listed),
    }
    kind = json.dumps(machine)
    for values, chip in zip(chips, listed, strict=False):
        values.update(_readings(chip))
    return Capture(kind, json.dumps(machine, indent=2) + "\n", gaps)
