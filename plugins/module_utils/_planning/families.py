"""What each family of chips can do. Other code asks this table, and never compares a family's name."""

from __future__ import annotations

from typing import NamedTuple


class Family(NamedTuple):
    name: str
    pci_device: int
    models: str  # a pattern for the names of its models
    kubernetes_resource: str | None = None  # the device plugin's name for a whole chip, where chips can be split
    oldest_driver: tuple[int, int] | None = None  # the first release that splits it; None if none does
    vgroups: bool = False  # a create takes a vGroup, and a boot line has one
    twins: bool = False  # both chips of a card are split, or neither
    recovery: bool = False  # the driver saves vNPUs in the boot file, SoC boards aside
    splits_in_guests: bool = False  # in a VM or a container, where the driver's mode cannot be asked
    smp_mode: bool = False  # a server has a mode without vNPUs
    capability_groups: bool = False
    dies: bool = False  # the chips of a card are dies, which share their switches
    ddr: bool = False  # workloads use DDR, not HBM
    card_power: bool = False  # only the whole card's power is measured
    links: bool = False  # the driver tells how chips are linked
    super_pod: bool = False
    v2: bool = False  # only the dcmiv2_ functions know it
    plugin_modes: bool = False  # the device plugin's sharing and mixed-card modes apply, and rule vNPUs out
    media_nodes: bool = False  # containers need the board's media device nodes, and may have their own manager node
    nodes_by_logic_id: bool = False  # the N of /dev/davinciN is the logic id

    @property
    def splits(self) -> bool:
        return self.oldest_driver is not None


# Before this release dcmi_create_vdevice had other parameters under the same name; calling it corrupts memory.
FIRST_SAFE_DRIVER = (23, 0)
_910 = "huawei.com/Ascend910"
_TABLE = (
    Family("310", 0xD100, r"310|MiniD", ddr=True),
    Family("310B", 0xD105, r"310B.*", ddr=True, media_nodes=True),
    Family(
        "310P",
        0xD500,
        r"310P.*",
        "huawei.com/Ascend310P",
        FIRST_SAFE_DRIVER,
        vgroups=True,
        twins=True,
        recovery=True,
        splits_in_guests=True,
        capability_groups=True,
        ddr=True,
        card_power=True,
        plugin_modes=True,
    ),
    # A bare 910B is a first-generation chip; the second generation has a digit after the B.
    Family("910", 0xD801, r"910(Pro|Premium)?[AB]", _910, FIRST_SAFE_DRIVER, recovery=True, smp_mode=True),
    Family("910B", 0xD802, r"910B\d.*", _910, FIRST_SAFE_DRIVER, recovery=True, links=True),
    Family("A3", 0xD803, r"910_93.*", _910, (26, 0), dies=True, links=True, super_pod=True),
    Family("950", 0xD806, r"950.*|910_95.*", links=True, super_pod=True, v2=True, nodes_by_logic_id=True),
)
FAMILIES = {each.name: each for each in _TABLE}
PCI_FAMILIES = {each.pci_device: each.name for each in _TABLE}
_UNKNOWN = Family("unknown", 0, "")


def traits(name: str | None) -> Family:
    """A family that is not known can do nothing."""
    return FAMILIES.get(name or "", _UNKNOWN)
