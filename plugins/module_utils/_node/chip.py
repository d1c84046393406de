"""One chip as the driver describes it. What cannot be read is None, with an entry in `errors`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._dcmi.codes import DriverCrash, DriverError
from .._dcmi.driver import Address, Driver, LiveVnpu
from .._dcmi.memory import Memory, read_ddr, read_hbm
from .._planning.catalog import vnpu_ids
from .._planning.families import traits
from .faults import attempt
from .identity import family_name, model_name

if TYPE_CHECKING:
    from .._planning.shapes import Holder


class ChipReading:
    def __init__(self, driver: Driver, address: Address) -> None:
        self.address = address
        self.errors: list[DriverError] = []
        self.info: dict[str, Any] = attempt(self.errors, driver.chip_info, address) or {}
        pci: tuple[str | None, int | None] = attempt(self.errors, driver.pci, address) or (None, None)
        self.pci_address, pci_device = pci
        self.board_id: int | None = attempt(self.errors, driver.board_id, address)
        self.model = model_name(self.info["name"], self.info["npu_name"]) if self.info else None
        self.family = family_name(pci_device, self.model)
        self.traits = traits(self.family)
        self.identified = not self.errors or (
            self.model is not None and self.board_id is not None and bool(self.family)
        )
        self.ai_cores: int | None = self.info.get("ai_cores")
        self.vnpus: list[LiveVnpu] | None = None
        self.holders: list[Holder] = []
        known_errors = len(self.errors)
        attempt(self.errors, self.read_vnpus, driver)
        self.lists_vnpus = self.vnpus is not None or len(self.errors) > known_errors
        # A change can do without the memory's size, but not with a driver that hangs or crashes.
        self.memory_errors: list[DriverError] = []
        self.memory = self._read_memory(driver)
        self.memory_mb = self.memory.size_mb
        self.errors += [error for error in self.memory_errors if error.timed_out or isinstance(error, DriverCrash)]

    def _read_memory(self, driver: Driver) -> Memory:
        """A first-generation 910 has DDR beside its HBM, which is not what its workloads use."""
        for read in (read_ddr,) if self.traits.ddr else (read_hbm,) if self.family else (read_hbm, read_ddr):
            memory: Memory | None = attempt(self.memory_errors, read, driver, self.address)
            if memory:
                return memory
        return Memory()

    def read_vnpus(self, driver: Driver, only: int | None = None) -> list[LiveVnpu]:
        """With `only`, the details of the other known vNPUs are taken as they were."""
        unchanged = [vnpu for vnpu in self.vnpus or () if only not in (None, vnpu.id)]
        self.vnpus = None
        cores, vnpus = driver.vnpus(self.address, unchanged)
        if any(vnpu.id not in vnpu_ids(self.address.phy_id) for vnpu in vnpus):
            raise DriverError(f"chip {self.address.phy_id} lists vNPU ids that belong to another chip")
        self.ai_cores, self.vnpus = cores, vnpus
        return vnpus
