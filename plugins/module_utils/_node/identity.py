"""A chip's model and family, from the names that the driver gives it."""

from __future__ import annotations

import re

from .._planning.families import FAMILIES, PCI_FAMILIES


def model_name(name: str, npu_name: str) -> str:
    """As in CANN's SoC version, less the prefix: an A3 calls itself Ascend910 and gives 9382 apart."""
    name, npu_name = name.partition("vir")[0], npu_name.partition("vir")[0]
    if name.startswith("Ascend"):
        name = name[len("Ascend") :].strip()
        return f"{name}_{npu_name}" if npu_name.isdigit() and npu_name not in name else name
    # One build of the library renames the chips.
    return "310P" if name == "I2" else re.sub(r"^A2G", "910B", name)


def family_name(pci_device: int | None, model: str | None) -> str | None:
    by_name = (each.name for each in FAMILIES.values() if re.fullmatch(each.models, model or ""))
    return PCI_FAMILIES.get(pci_device or 0) or next(by_name, None)
