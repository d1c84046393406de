"""The facts of subset `min` that planning has no use for: health, memory, topology of the host, what still fits."""

from __future__ import annotations

from typing import Any

from .._dcmi.codes import DriverError
from .._dcmi.driver import ALL_ONES, Address, Driver, known
from .._dcmi.groups import GROUP_BOARDS, read_groups
from .._planning.fit import templates_that_fit
from .._planning.model import Chip
from .hardware import pci_value
from .survey import ChipReading, Survey, attempt

_HEALTH = {0: "ok", 1: "minor", 2: "major", 3: "critical", ALL_ONES: "absent"}
_MAX_ERROR_CODES = 128
_VIRTUAL_DIE, _D_DIE = 1, 2
_DDR_FAMILIES = ("310", "310B", "310P")


def read_memory(driver: Driver, chip: Address, family: str | None) -> dict[str, Any]:
    """Sizes in MB, from HBM where the chip has it and from DDR otherwise."""
    if family not in _DDR_FAMILIES:
        hbm = driver.struct("get_device_hbm_info", chip.key, "dcmi_hbm_info")
        return {"type": "hbm", "size": known(hbm.at.memory_size) or None, "used": known(hbm.at.memory_usage)}
    try:
        ddr = driver.struct("get_device_memory_info_v3", chip.key, "dcmi_get_memory_info_stru")
        size, free = known(ddr.at.memory_size) or None, known(ddr.at.memory_available)
    except DriverError as error:
        if not error.unsupported:
            raise
        ddr = driver.struct("get_device_memory_info_v2", chip.key, "dcmi_memory_info")
        size, free = known(ddr.at.memory_size) or None, None
    return {"type": "ddr", "size": size, "used": None if size is None or free is None else size - free}


def _health_codes(driver: Driver, chip: Address, errors: list[DriverError]) -> list[dict[str, Any]]:
    count, codes = driver.buffer("int"), driver.buffer("unsigned int", _MAX_ERROR_CODES)
    driver.call("get_device_errorcode_v2", chip.key, count, codes, _MAX_ERROR_CODES)
    return [
        {"code": f"0x{code:08X}", "text": attempt(errors, driver.string, "get_device_errorcode_string", chip.key, code)}
        for code in codes.at[0 : max(0, min(count.at[0], _MAX_ERROR_CODES))]
    ]


def _die_id(driver: Driver, chip: Address) -> str | None:
    die = driver.struct("get_device_die_v2", chip.key, "dcmi_die_id", _VIRTUAL_DIE if driver.api == "v1" else _D_DIE)
    words = list(die.at.soc_die)
    return "-".join(f"{word:08X}" for word in words) if set(words) - {0, ALL_ONES} else None


def _capability_groups(driver: Driver, chip: Address, errors: list[DriverError]) -> list[dict[str, Any]]:
    groups = read_groups(driver, chip)
    usage = {
        each: attempt(errors, driver.number, "get_capability_group_aicore_usage", chip.key, each) for each in groups
    }
    return [{**groups[each].as_facts(each), "usage_percent": usage[each]} for each in sorted(groups)]


def chip_details(survey: Survey, reading: ChipReading, chip: Chip) -> dict[str, Any]:
    driver, address, errors = survey.driver, reading.address, reading.errors
    memory = attempt(errors, read_memory, driver, address, chip.family) or {}
    health = _HEALTH.get(attempt(errors, driver.number, "get_device_health", address.key))
    numa_node = pci_value(survey.root, chip.pci_address or "", "numa_node")
    share = attempt(errors, driver.number, "get_device_share_enable", address.key)
    has_groups = chip.family == "310P" and chip.board_id in GROUP_BOARDS
    board, vnpus = chip.board if chip.partitionable else None, chip.vnpus
    return {
        "chip_type": reading.info.get("type") or None,
        "chip_version": reading.info.get("version") or None,
        "die_id": attempt(errors, _die_id, driver, address),
        "numa_node": int(numa_node) if numa_node.isdigit() else None,
        "cpu_affinity": pci_value(survey.root, chip.pci_address or "", "local_cpulist") or None,
        "memory_type": memory.get("type"),
        "memory_mb": memory.get("size"),
        "health": health,
        "health_codes": [] if health == "ok" else attempt(errors, _health_codes, driver, address, errors),
        "free_ai_cores": None
        if vnpus is None or not reading.ai_cores
        else reading.ai_cores - sum(v.ai_cores for v in vnpus),
        "templates_that_fit": templates_that_fit(board, vnpus or ())
        if board
        else None
        if chip.partitionable is None
        else [],
        "device_share": None if share is None else bool(share),
        "capability_groups": attempt(errors, _capability_groups, driver, address, errors) if has_groups else None,
    }


def node_details(survey: Survey) -> dict[str, Any]:
    has_dies = any(chip.family == "A3" for chip in survey.chips.values())
    policy = attempt(survey.errors, survey.driver.number, "get_multi_die_policy", ()) if has_dies else None
    return {"multi_die_policy": {0: "union", 1: "independent"}.get(-1 if policy is None else policy)}
