"""The facts of subset `min` that planning has no use for: health, memory, place in the host, what still fits."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._dcmi.codes import DriverError
from .._dcmi.driver import ALL_ONES, Address, Driver, known
from .._node.chip import ChipReading
from .._node.faults import attempt
from .._node.hardware import pci_value
from .._node.survey import Survey
from .._planning.fit import templates_that_fit
from .._planning.model import Chip
from .probe import Probe

HEALTH = {0: "ok", 1: "minor", 2: "major", 3: "critical", ALL_ONES: "absent"}
DIE_POLICIES = {0: "union", 1: "independent"}
DDR_FAMILIES = ("310", "310B", "310P")
_MAX_ERROR_CODES = 128
_VIRTUAL_DIE, _D_DIE = 1, 2


class Memory(NamedTuple):
    type: str | None = None
    size_mb: int | None = None
    used_mb: int | None = None


def _hbm(driver: Driver, chip: Address) -> Memory:
    hbm = driver.struct("get_device_hbm_info", chip.key, "dcmi_hbm_info")
    size = known(hbm.at.memory_size)
    return Memory("hbm", size, known(hbm.at.memory_usage)) if size else Memory()


def _ddr(driver: Driver, chip: Address) -> Memory:
    try:
        ddr = driver.struct("get_device_memory_info_v3", chip.key, "dcmi_get_memory_info_stru")
        size, free = known(ddr.at.memory_size), known(ddr.at.memory_available)
    except DriverError as error:
        if not error.unsupported:
            raise
        ddr = driver.struct("get_device_memory_info_v2", chip.key, "dcmi_memory_info")
        size, free = known(ddr.at.memory_size), None
    return Memory("ddr", size, None if free is None or free > size else size - free) if size else Memory()


def read_memory(probe: Probe, family: str | None) -> Memory:
    """HBM where the chip has it. A first-generation 910 has DDR too, which is not what its workloads use."""
    for read in (_ddr,) if family in DDR_FAMILIES else (_hbm,) if family else (_hbm, _ddr):
        memory: Memory | None = probe.read(read, probe.driver, probe.address)
        if memory and memory.size_mb:
            return memory
    return Memory()


def _health_codes(probe: Probe) -> list[dict[str, Any]]:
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


def _capability_groups(probe: Probe, board_id: int | None) -> list[dict[str, Any]] | None:
    from .._dcmi.groups import GROUP_BOARDS, read_groups  # Ansible compiles each import on every run

    if board_id not in GROUP_BOARDS:
        return None
    return [
        {**group.as_facts(group_id), "usage_percent": probe.number("get_capability_group_aicore_usage", group_id)}
        for group_id, group in sorted(read_groups(probe.driver, probe.address).items())
    ]


def _room(reading: ChipReading, chip: Chip) -> dict[str, Any]:
    free = fitting = None
    if chip.vnpus is not None and reading.ai_cores:
        free = reading.ai_cores - sum(vnpu.ai_cores for vnpu in chip.vnpus)
    if chip.partitionable is not None:
        fitting = templates_that_fit(chip.board, chip.vnpus or ()) if chip.board and chip.partitionable else []
    return {"free_ai_cores": free, "templates_that_fit": fitting}


def chip_details(root: str, probe: Probe, reading: ChipReading, chip: Chip, memory: Memory) -> dict[str, Any]:
    health = HEALTH.get(probe.read(probe.driver.number, "get_device_health", probe.key))
    numa_node = pci_value(root, chip.pci_address or "", "numa_node")
    share = probe.number("get_device_share_enable")
    return {
        "chip_type": reading.info.get("type") or None,
        "chip_version": reading.info.get("version") or None,
        "die_id": probe.read(_die_id, probe.driver, probe.address),
        "numa_node": int(numa_node) if numa_node.isdigit() else None,
        "cpu_affinity": pci_value(root, chip.pci_address or "", "local_cpulist") or None,
        "memory_type": memory.type,
        "memory_mb": memory.size_mb,
        "health": health,
        "health_codes": [] if health == "ok" else probe.read(_health_codes, probe),
        **_room(reading, chip),
        "device_share": None if share is None else bool(share),
        "capability_groups": probe.read(_capability_groups, probe, chip.board_id) if chip.family == "310P" else None,
    }


def node_details(survey: Survey) -> dict[str, Any]:
    has_dies = any(chip.family == "A3" for chip in survey.chips.values())
    policy = attempt(survey.errors, survey.driver.number, "get_multi_die_policy", ()) if has_dies else -1
    return {"multi_die_policy": DIE_POLICIES.get(policy)}
