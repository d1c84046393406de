"""The driver's calls for a chip's memory."""

from __future__ import annotations

from typing import NamedTuple

from .codes import DriverError
from .driver import Address, Driver, known


class Memory(NamedTuple):
    type: str | None = None
    size_mb: int | None = None
    used_mb: int | None = None


def read_hbm(driver: Driver, chip: Address) -> Memory | None:
    hbm = driver.struct("get_device_hbm_info", chip.key, "dcmi_hbm_info")
    size = known(hbm.at.memory_size)
    return Memory("hbm", size, known(hbm.at.memory_usage)) if size else None


def read_ddr(driver: Driver, chip: Address) -> Memory | None:
    try:
        ddr = driver.struct("get_device_memory_info_v3", chip.key, "dcmi_get_memory_info_stru")
        size, free = known(ddr.at.memory_size), known(ddr.at.memory_available)
    except DriverError as error:
        if not error.unsupported:
            raise
        ddr = driver.struct("get_device_memory_info_v2", chip.key, "dcmi_memory_info")
        size, free = known(ddr.at.memory_size), None
    return Memory("ddr", size, None if free is None or free > size else size - free) if size else None
