"""The subsets `sensors`, `network` and `processes`, in the units that their keys name."""

from __future__ import annotations

import ipaddress
from typing import TYPE_CHECKING, Any

from .._dcmi.codes import DriverError
from .._dcmi.driver import Address, Driver, known
from .._dcmi.memory import Memory
from .._node.faults import attempt
from .._node.holders import read_claims, read_sightings
from .._node.survey import Survey
from .._planning.families import Family
from .probe import Probe

if TYPE_CHECKING:
    from .._planning.detail_shapes import Link, Network, Process

_MCU_SENTINELS = (0x7FFD, 0x7FFF)
_FREQUENCIES = {"ai_core": 7, "ai_core_rated": 9, "control_cpu": 2}
_UTILISATIONS = {"ai_core": 2, "cube": 14, "vector": 12, "ai_cpu": 3, "control_cpu": 4}
# For HBM and for DDR: the memory's number in the calls for frequency, utilisation and ECC.
_MEMORY_TYPES = {"hbm": (6, 6, 2), "ddr": (1, 1, 0)}
_ECC_FIELDS = {
    "single_bit_errors": "single_bit_error_cnt",
    "double_bit_errors": "double_bit_error_cnt",
    "lifetime_single_bit_errors": "total_single_bit_error_cnt",
    "lifetime_double_bit_errors": "total_double_bit_error_cnt",
    "single_bit_isolated_pages": "single_bit_isolated_pages_cnt",
    "double_bit_isolated_pages": "double_bit_isolated_pages_cnt",
}
_ROCE_PORT, _NEVER_SET = 1, -8023
_ROCE_STATES = "ok socket_failed receive_timeout unreachable time_exceeded fault starting thread_error address_set"
_ROCE_HEALTH = dict(enumerate(_ROCE_STATES.split()))
_LINKS = dict(enumerate(["self", "sys", "phb", "hccs", "pxb", "pix", "sio", "hccs_switch", "ub"]))
_SUPER_POD_QUERY = (12, 1)


def _sensor(probe: Probe, name: str, key: tuple[int, ...], divisor: int = 1) -> float | None:
    value = probe.read(lambda: probe.driver.number(name, key, c_type="int"))
    if value in (None, -1, *_MCU_SENTINELS):
        return None
    return value if divisor == 1 else value / divisor


def _ecc(driver: Driver, chip: Address, memory: int) -> dict[str, Any]:
    info = driver.struct("get_device_ecc_info", chip.key, "dcmi_ecc_info", memory)
    counts = {name: known(getattr(info.at, field)) for name, field in _ECC_FIELDS.items()}
    return {"enabled": None if known(info.at.enable_flag) is None else bool(info.at.enable_flag), **counts}


def sensors(probe: Probe, family: Family, memory: Memory) -> dict[str, Any]:
    key = probe.key
    frequency, utilisation, ecc = _MEMORY_TYPES[memory.type or ("ddr" if family.ddr else "hbm")]
    frequencies, utilisations = {**_FREQUENCIES, "memory": frequency}, {**_UTILISATIONS, "memory": utilisation}
    return {
        "temperature_celsius": _sensor(probe, "get_device_temperature", key),
        "power_watts": _sensor(probe, "get_device_power_info", key, 10),
        "card_power_watts": _sensor(probe, "mcu_get_power_info", probe.card, 10) if family.card_power else None,
        "voltage_volts": _sensor(probe, "get_device_voltage", key, 100),
        **{f"{name}_mhz": probe.number("get_device_frequency", kind) for name, kind in frequencies.items()},
        **{f"{name}_percent": probe.number("get_device_utilization_rate", kind) for name, kind in utilisations.items()},
        "memory_used_mb": memory.used_mb,
        "ecc": probe.read(_ecc, probe.driver, probe.address, ecc),
    }


def _device_ip(driver: Driver, chip: Address) -> str | None:
    for version, length in enumerate((4, 16)):
        address, mask = driver.buffer("struct dcmi_ip_addr"), driver.buffer("struct dcmi_ip_addr")
        address.at.ip_type = mask.at.ip_type = version
        try:
            driver.call("get_device_ip", chip.key, _ROCE_PORT, 0, address, mask)
        except DriverError as error:
            if error.code != _NEVER_SET:
                raise
            continue
        packed = bytes(address.memory[:length])
        if set(packed) - {0, 255}:
            return str(ipaddress.ip_address(packed))
    return None


def _super_pod(driver: Driver, chip: Address) -> dict[str, int | None] | None:
    buffer = driver.buffer("struct dcmi_spod_info")
    info = driver.device_info(chip, *_SUPER_POD_QUERY, buffer)
    values = (info.sdid, info.server_index, info.super_pod_id, info.super_pod_size)
    found = dict(zip(("sdid", "server_id", "pod_id", "pod_size"), map(known, values)))
    return found if any(value is not None for value in found.values()) else None


def network(probe: Probe, family: Family, others: list[Address]) -> Network:
    # Older drivers say "unknown" with the number of the first kind of link that the family lacks.
    unknown = None if family.v2 else "ub" if family.dies else "sio"
    links: list[Link] = []
    for other in others if family.links else ():
        number = probe.number("get_topo_info_by_device_id", *other.key)
        link = None if number is None else _LINKS.get(number)
        links.append({"phy_id": other.phy_id, "link": None if link == unknown else link})
    health = probe.number("get_device_network_health")
    return {
        "ip_address": probe.read(_device_ip, probe.driver, probe.address),
        "roce_health": None if health is None else _ROCE_HEALTH.get(health),
        "super_pod": probe.read(_super_pod, probe.driver, probe.address) if family.super_pod else None,
        "topology": links if family.links else None,
    }


def processes(survey: Survey) -> dict[int, list[Process] | None]:
    """Each chip's processes, by physical id."""
    ids = [vnpu.id for chip in survey.chips.values() for vnpu in chip.vnpus or ()]
    addresses = [chip.address for chip in survey.chips.values()]
    sightings = read_sightings(survey.root, read_claims(survey.root), addresses, ids)
    found: dict[int, list[Process] | None] = {}
    for phy_id, chip in survey.chips.items():
        own = {vnpu.id for vnpu in chip.vnpus or ()}
        # A compute context comes first and is exact; a container may have several vNPUs.
        vnpus = {pid: seen.device for seen in reversed(sightings) if seen.device in own for pid in seen.pids}
        listed = attempt(chip.errors, survey.driver.processes, chip.address)
        found[phy_id] = None
        if listed is not None:
            found[phy_id] = [
                {"pid": pid, "memory_bytes": known(size, 64), "vnpu_id": vnpus.get(pid)}
                for pid, size in sorted(listed.items())
            ]
    return found
