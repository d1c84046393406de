"""The catalog's data: what each board can be cut into. A new board is a new entry here and nothing else."""

from __future__ import annotations

from typing import Any

# The order of every cost and total below. A shorter tuple means that the other resources do not limit what fits.
RESOURCES = ("AI cores", "AI CPUs", "VPC units", "VDEC units", "JPEGD units", "VENC units", "JPEGE units")

_310P = {
    "vir01": (1, 1, 1, 1, 2, 0, 1),
    "vir02": (2, 2, 3, 3, 4, 1, 2),
    "vir02_1c": (2, 1, 3, 3, 4, 0, 2),
    "vir04": (4, 4, 6, 6, 8, 2, 4),
    "vir04_3c": (4, 3, 6, 6, 8, 1, 4),
    "vir04_3c_ndvpp": (4, 3, 0, 0, 0, 0, 0),
    "vir04_4c_dvpp": (4, 4, 12, 12, 16, 3, 8),
}
_CORES_24 = {"vir06_1c_16g": (6, 1, 2, 0, 7, 0, 1), "vir12_3c_32g": (12, 3, 5, 1, 14, 0, 2)}
_CORES_20 = {"vir05_1c_16g": (5, 1, 2, 0, 6, 0, 1), "vir10_3c_32g": (10, 3, 4, 1, 12, 0, 2)}
_CORES_20_SMALL = {
    "vir05_1c_8g": (5, 1, 2, 0, 6, 0, 1),
    "vir10_3c_16g": (10, 3, 4, 1, 12, 0, 2),
    "vir10_3c_16g_nm": (10, 3, 0, 0, 0, 0, 0),
    "vir10_4c_16g_m": (10, 4, 9, 2, 24, 0, 4),
}
# The vendor's container runtime knows it and no open driver does. Its media units are not published.
_LEGACY = {"vir03_1c_8g": (3, 1, 0, 0, 0, 0, 0)}

# A 910B reports 6 AI CPUs while whole and 7 once split, so the totals say 7.
_LARGE = {"totals": (24, 7, 10, 2, 28, 0, 4), "templates": _CORES_24}
_MEDIUM = {"totals": (20, 7, 9, 2, 24, 0, 4), "templates": _CORES_20}
_SMALL = {"totals": (20, 7, 9, 2, 24, 0, 4), "templates": _CORES_20_SMALL}
_INFERRED = "names from the driver's source; totals inferred"
_SEEN = "driver's source and users' published output"

# A chip takes the first entry of its family whose `board_ids` and `ai_cores`, where given, hold.
# `renamed` names the entry that applies instead on drivers older than the version beside it.
BOARDS: dict[str, dict[str, Any]] = {
    "310P": {
        "family": "310P",
        "totals": (8, 7, 12, 12, 16, 3, 8),
        "templates": _310P,
        "id_slots": 8,
        "vgroups": 4,
        "evidence": "driver's source, vendor's documents and users' published output",
    },
    "910": {
        "family": "910",
        "totals": (32,),
        "templates": {"vir02": (2,), "vir04": (4,), "vir08": (8,), "vir16": (16,)},
        "evidence": "driver's source and vendor's documents",
    },
    "910B1": dict(_LARGE, family="910B", board_ids=(0x30, 0x39, 0x50), legacy=_LEGACY, evidence=_INFERRED),
    "910B2": dict(_LARGE, family="910B", board_ids=(0x13, 0x31, 0x3A, 0x43), legacy=_LEGACY, evidence=_INFERRED),
    "910B2C": dict(_LARGE, family="910B", board_ids=(0x51,), legacy=_LEGACY, evidence=_INFERRED),
    "910B3": dict(_MEDIUM, family="910B", board_ids=(0x10, 0x12, 0x32, 0x3B, 0x42, 0x53), evidence=_INFERRED),
    "910B4": dict(
        _SMALL, family="910B", board_ids=(0x11, 0x28, 0x33, 0x34, 0x3C, 0x3D, 0x40, 0x41, 0x52), evidence=_SEEN
    ),
    "910B4-1": dict(
        _MEDIUM, family="910B", board_ids=(0x38, 0x3E), renamed=("910B4-1, old names", (25, 6)), evidence=_SEEN
    ),
    "910B4-1, old names": dict(_SMALL, family="910B", board_ids=(0x29, 0x37, 0x54), evidence=_INFERRED),
    "A3, 24 cores": dict(_LARGE, family="A3", ai_cores=24, evidence="vendor's documents; totals inferred"),
    "A3, 20 cores": dict(_MEDIUM, family="A3", ai_cores=20, evidence="vendor's documents; totals inferred"),
}

# What the vendor's Kubernetes device plugin calls each template.
KUBERNETES_SUFFIXES = {
    "vir01": "1c",
    "vir02": "2c",
    "vir02_1c": "2c.1cpu",
    "vir03_1c_8g": "3c.1cpu.8g",
    "vir04": "4c",
    "vir04_3c": "4c.3cpu",
    "vir04_3c_ndvpp": "4c.3cpu.ndvpp",
    "vir04_4c_dvpp": "4c.4cpu.dvpp",
    "vir05_1c_8g": "5c.1cpu.8g",
    "vir05_1c_16g": "5c.1cpu.16g",
    "vir06_1c_16g": "6c.1cpu.16g",
    "vir08": "8c",
    "vir10_3c_16g": "10c.3cpu.16g",
    "vir10_3c_16g_nm": "10c.3cpu.16g.ndvpp",
    "vir10_3c_32g": "10c.3cpu.32g",
    "vir10_4c_16g_m": "10c.4cpu.16g.dvpp",
    "vir12_3c_32g": "12c.3cpu.32g",
    "vir16": "16c",
}
