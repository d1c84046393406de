"""What a machine file may leave out. Readings are made up, differ from chip to chip, and are null where unsupported."""

from __future__ import annotations

import hashlib
import re
from typing import Any

SETTINGS: dict[str, Any] = {
    "driver_version": "25.5.1",
    "caller": "root",
    "kernel_files": True,
    "chatter": True,
    "a3_destroy_edits_file": True,
    "init_mcu_queries": 3,
    "lock_wait_ms": 5000,
}

_COLUMNS = ("pci_device", "board_id", "chip_name", "ai_cores", "memory_mb", "product_type", "freq_ai_core_rated")
FAMILIES = {
    "310": (0xD100, 0x01, "310", 2, 8192, "Atlas 300I Model 3000", 680),
    "310B": (0xD105, 0x01, "310B1", 1, 11577, "Atlas 200I A2", 1224),
    "310P": (0xD500, 0x64, "310P3", 8, 21527, "Atlas 300I Pro", 1080),
    "910": (0xD801, 0x20, "910A", 32, 32768, None, 1000),
    "910B": (0xD802, 0x40, "910B4", 20, 32768, None, 1800),
    "A3": (0xD803, 0xB1, "Ascend910", 24, 65536, None, 1850),
    "950": (0xD806, 0x09, "Ascend950PR", 28, 131072, None, 1650),
}

_HBM = ("910", "910B", "A3", "950")
_DDR = ("310", "310B", "310P", "910")
_VECTOR = ("910B", "A3", "950")
_ROCE = ("910", "910B", "A3")
# The families that support a value; one that is not listed here is supported by all.
_SUPPORT = {
    "power": ("310", "310B", *_HBM),
    "card_power": ("310", "310P"),
    "mcu_version": ("310", "310P", "910B", "A3"),
    "ddr_mb": ("910",),
    "freq_vector": ("310P",),
    "util_vector": ("310P", *_VECTOR),
    "ecc_enabled": ("310P", *_HBM),
    **dict.fromkeys(("hbm_temperature", "freq_hbm", "util_hbm", "util_hbm_bandwidth"), _HBM),
    **dict.fromkeys(("freq_ddr", "util_ddr", "util_ddr_bandwidth"), _DDR),
    **dict.fromkeys(("util_npu", "util_cube"), _VECTOR),
    **dict.fromkeys(("ip", "netmask", "network_health"), _ROCE),
    **dict.fromkeys(("sdid", "super_pod_id", "super_pod_size", "server_index", "chassis_id"), ("A3",)),
}
_SHARED_DEVICES = {
    "310B": "dvpp_cmdlist svm0 ts_aisle upgrade sys vdec vpc pngd venc log_drv acodec ai ao vo hdmi",
    "950": "hisi_hdc uburma/udma0 uburma/udma1 ummu/tid",
}


def _release(driver_version: str) -> tuple[int, ...]:
    """Year and number; a version that has neither counts as current."""
    match = re.match(r"(\d+)\.(\d+)", driver_version)
    return tuple(map(int, match.groups())) if match else (26, 0)


def driver_traits(driver_version: str) -> dict[str, Any]:
    """The settings that follow from the driver's age."""
    release = _release(driver_version)
    return {
        "dcmi_version": driver_version[:15],
        "old_template_names": release < (25, 6),
        "a3_vnpus": release >= (26, 0),
        "replay_duplicates": release >= (26, 1),
    }


def boot_script(family: str | None) -> str:
    """Shipped packages bring vNPUs back at boot wherever the library saves them."""
    return "replays" if family in ("310P", "910", "910B") else "open"


def shared_devices(family: str) -> list[str]:
    """The nodes under /dev that every workload needs, besides davinci_manager."""
    return _SHARED_DEVICES.get(family, "devmm_svm hisi_hdc dvpp_cmdlist").split()


def missing_symbols(family: str | None, driver_version: str) -> list[str]:
    release = _release(driver_version)
    missing = []
    if release < (25, 7) and family != "950":
        missing += ["dcmiv2_*", "dcmi_?et_multi_die_policy*"]
    if release < (25, 5):
        missing += ["dcmi_?et_device_share_config_recover_mode"]
    if release < (22, 0):
        missing += ["dcmi_get_device_chip_info_v2", "dcmi_get_vdevice_mode", "dcmi_?et_vnpu_config_recover_mode"]
    return missing


def chip(family: str, index: int, card_index: int, device: int, given: dict[str, Any]) -> dict[str, Any]:
    """All the values of the `index`th chip, which is number `device` on its card."""
    known: dict[str, Any] = {**dict(zip(_COLUMNS, FAMILIES[family])), "phy_id": index, "numa_node": 0, **given}
    die = hashlib.sha1(f"{family} {index}".encode()).hexdigest()
    first_cpu = 24 * max(known["numa_node"], 0)
    used = (3400 if family in _HBM else 1100) + 7 * index
    values = {
        "logic_id": index,
        "state": "ok",
        "pci_address": f"0000:{index + 1:02x}:00.0",
        "pci_subsystem": 0x0100,
        "cpu_list": f"{first_cpu}-{first_cpu + 23}",
        "chip_type": "Ascend",
        "chip_version": "V100" if family == "950" else "V1",
        "npu_name": known["chip_name"],
        "product_name": f"SIM{family}",
        "product_model": None,
        "manufacturer": "Huawei",
        "serial": f"SIM{family}{card_index + 1:08d}",
        "die_id": [int(die[start : start + 8], 16) for start in range(0, 40, 8)],
        "firmware_version": "7.8.0.6.201",
        "mcu_version": "24.2.1",
        "compatibility": 1,
        "memory_used_mb": used,
        "ddr_mb": 15077,
        "health": 0,
        "error_codes": [],
        "temperature": 41 + index,
        "hbm_temperature": 36 + index,
        "power": None if family == "A3" and device else (905 if family in _HBM else 128) + 11 * index,
        "card_power": 423 + 13 * card_index,
        "voltage": 78 + index,
        "freq_ddr": 2133,
        "freq_control_cpu": 1900,
        "freq_hbm": 1600,
        "freq_ai_core": 600 + 5 * index,
        "freq_vector": 1000,
        "util_ddr": 5 + index,
        "util_ai_core": 10 + index,
        "util_ai_cpu": 2 + index,
        "util_control_cpu": 7 + index,
        "util_ddr_bandwidth": 3 + index,
        "util_hbm": 100 * used // max(known["memory_mb"], 1),
        "util_hbm_bandwidth": 4 + index,
        "util_vector": 20 + index,
        "util_npu": 25 + index,
        "util_cube": 15 + index,
        "ecc_enabled": 1,
        "ecc_single_bit": index,
        "ecc_double_bit": 0,
        "ecc_total_single_bit": 3 + 2 * index,
        "ecc_total_double_bit": 0,
        "ecc_single_bit_pages": index % 2,
        "ecc_double_bit_pages": 0,
        "ip": f"192.0.2.{10 + index}",
        "netmask": "255.255.255.0",
        "network_health": 0,
        "sdid": 2 << 22 | card_index << 18 | device << 16 | index,
        "super_pod_id": 7,
        "super_pod_size": 384,
        "server_index": 2,
        "chassis_id": 1,
        "device_share": False,
        "vm_split": False,
    }
    supported = {key: value if family in _SUPPORT.get(key, FAMILIES) else None for key, value in values.items()}
    return {**supported, **known}
