"""The facts of subset `min` that planning has no use for: health, memory, place in the host, what still fits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._dcmi.driver import ALL_ONES, Address, Driver
from .._dcmi.groups import GROUP_BOARDS, read_groups
from .._node.chip import ChipReading
from .._node.hardware import pci_value
from .._planning.fit import templates_that_fit
from .._planning.model import Chip
from .probe import Probe

if TYPE_CHECKING:
    from .._planning.detail_shapes import GroupFacts, HealthCode
    from .._planning.shapes import ChipFacts

HEALTH = {0: "ok", 1: "minor", 2: "major", 3: "critical", ALL_ONES: "absent"}
_MAX_ERROR_CODES = 128
_VIRTUAL_DIE, _D_DIE = 1, 2


def _health_codes(probe: Probe) -> list[HealthCode]:
    count, codes = probe.driver.buffer("int"), probe.driver.buffer("unsigned int", _MAX_ERROR_CODES)
    probe.driver.call("get_device_errorcode_v2", probe.key, count, codes, _MAX_ERROR_CODES)
    return [
        {"code": f"0x{code:08X}", "text": probe.text("get_device_errorcode_string", probe.key, code)}
        for code in codes.at[0 : max(0, min(count.at[0], _MAX_ERROR_CODES))]
    ]


def _die_id(driver: Driver, chip: Address) -> str | None:
    die = driver.struct("get_device_die_v2", chip.key, "dcmi_die_id", _VIRTUAL_DIE if driver.api == "v1" else _D_DIE)
    words = list(die.at.soc_die)
    return "-".join(f"{word:08X}" for word in words) if set(words) - {0, ALL_ONES} else None


def _capability_groups(probe: Probe) -> list[GroupFacts]:
    return [
        {**group.as_facts(group_id), "usage_percent": probe.number("get_capability_group_aicore_usage", group_id)}
        for group_id, group in sorted(read_groups(probe.driver, probe.address).items())
    ]


def _add_room(facts: ChipFacts, chip: Chip) -> None:
    cores = facts["ai_cores"]
    facts["free_ai_cores"] = facts["templates_that_fit"] = None
    if chip.vnpus is not None and cores:
        facts["free_ai_cores"] = cores - sum(vnpu.ai_cores for vnpu in chip.vnpus)
    if chip.partitionable is not None:
        fitting = templates_that_fit(chip.board, chip.vnpus or ()) if chip.board and chip.partitionable else []
        facts["templates_that_fit"] = fitting


def add_details(root: str, facts: ChipFacts, probe: Probe, reading: ChipReading, chip: Chip) -> None:
    probe.errors.extend(reading.memory_errors)
    health = HEALTH.get(probe.read(probe.driver.number, "get_device_health", probe.key))
    numa_node = pci_value(root, chip.pci_address or "", "numa_node")
    share = probe.number("get_device_share_enable")
    has_groups = chip.traits.capability_groups and chip.board_id in GROUP_BOARDS
    facts.update(
        {
            "chip_type": reading.info.get("type") or None,
            "chip_version": reading.info.get("version") or None,
            "die_id": probe.read(_die_id, probe.driver, probe.address),
            "numa_node": int(numa_node) if numa_node.isdigit() else None,
            "cpu_affinity": pci_value(root, chip.pci_address or "", "local_cpulist") or None,
            "memory_type": reading.memory.type,
            "memory_mb": reading.memory_mb,
            "health": health,
            "health_codes": [] if health == "ok" else probe.read(_health_codes, probe),
            "device_share": None if share is None else bool(share),
            "capability_groups": probe.read(_capability_groups, probe) if has_groups else None,
        }
    )
    _add_room(facts, chip)
