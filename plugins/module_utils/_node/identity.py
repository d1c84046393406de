"""A chip's model and family, from the names that the driver gives it."""

from __future__ import annotations

import re

from .._planning.boards import PCI_FAMILIES

# A bare 910B is a first-generation chip; the second generation has a digit after the B.
_FAMILIES = (
    (r"310P.*", "310P"),
    (r"310B.*", "310B"),
    (r"310|MiniD", "310"),
    (r"910B\d.*", "910B"),
    (r"910_93.*", "A3"),
    (r"950.*|910_95.*", "950"),
    (r"910(Pro|Premium)?[AB]", "910"),
)


def model_name(name: str, npu_name: str) -> str:
    """As in CANN's SoC version, less the prefix: an A3 calls itself Ascend910 and gives 9382 apart."""
    name, npu_name = name.partition("vir")[0], npu_name.partition("vir")[0]
    if name.startswith("Ascend"):
        name = name[len("Ascend") :].strip()
        return f"{name}_{npu_name}" if npu_name.isdigit() and npu_name not in name else name
    # One build of the library renames the chips.
    return "310P" if name == "I2" else re.sub(r"^A2G", "910B", name)


def family_name(pci_device: int | None, model: str | None) -> str | None:
    by_name = (family for pattern, family in _FAMILIES if re.fullmatch(pattern, model or ""))
    return PCI_FAMILIES.get(pci_device or 0) or next(by_name, None)
