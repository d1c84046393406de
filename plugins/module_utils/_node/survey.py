"""One reading of a node: what planning needs, in the shape of facts. A sick chip costs only its own values."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Callable, Iterator, Sequence

from .._dcmi.codes import DriverError
from .._dcmi.driver import Address, Driver, LiveVnpu
from .._dcmi.library import installed_version
from .._errors import AscendError
from .._planning.catalog import SPLITTABLE_FAMILIES, find_board, kubernetes_resource, vnpu_ids
from .._planning.model import BootLine
from .boot_file import read_boot_file
from .hardware import lost_chips, pci_chips
from .holders import chip_holders, listed_processes, read_claims, read_sightings, vnpu_is_dynamic
from .identity import family_name, model_name
from .processes import Agents

# The open driver has recovery for these, SoC boards aside. On others, only lines in the boot file show that it has.
_RECOVERING_FAMILIES = ("310P", "910", "910B")


def attempt(errors: list[DriverError], read: Callable[..., Any], *arguments: Any) -> Any:
    """The value read, or None: with an entry in `errors` unless the chip simply does not have it."""
    try:
        return read(*arguments)
    except DriverError as error:
        if not error.unsupported:
            errors.append(error)
        return None


def messages(errors: Sequence[AscendError]) -> list[str]:
    return list(dict.fromkeys(map(str, errors)))


def empty_facts(state: str, errors: list[str]) -> dict[str, Any]:
    return {
        "state": state,
        "api": None,
        "driver_version": None,
        "errors": errors,
        "vnpu_mode": None,
        "vnpu_recover": None,
        "boot_file": {"problem": None, "well_formed": None, "lines": None},
        "other_managers": [],
        "device_plugin_running": None,
        "lost_chips": {"count": 0, "phy_ids": [], "pci_addresses": [], "families": []},
        "chips": [],
    }


def has_hardware(root: str) -> bool:
    if not os.path.isdir(root):
        raise AscendError("no_driver", f"root is {root}, which is not a folder on this host")
    # SoC boards, and 950s attached by UB, have no PCI function.
    return os.path.exists(f"{root}/dev/davinci_manager") or bool(pci_chips(root))


@contextlib.contextmanager
def open_driver(root: str, timeout: float) -> Iterator[Driver | None]:
    """The node's driver, or None on a host without Ascend hardware."""
    manager = f"{root}/dev/davinci_manager"
    try:
        driver = Driver(root, timeout)
    except AscendError as error:
        refused = isinstance(error, DriverError) and error.code is not None
        if (refused or error.reason in ("no_driver", "cffi_missing")) and not has_hardware(root):
            driver = None
        elif refused and not os.path.exists(manager):
            raise AscendError("no_driver", f"The driver's kernel modules are not loaded: {error}") from None
        elif refused and not os.access(manager, os.R_OK | os.W_OK):
            raise AscendError("permission", f"{manager} cannot be opened; use become: true. {error}") from None
        else:
            raise
    try:
        yield driver
    finally:
        if driver:
            driver.close()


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
        self.identified = not self.errors or (
            self.model is not None and self.board_id is not None and bool(self.family)
        )
        self.ai_cores: int | None = self.info.get("ai_cores")
        self.vnpus: list[LiveVnpu] | None = None
        self.holders: list[dict[str, Any]] = []
        known_errors = len(self.errors)
        attempt(self.errors, self.read_vnpus, driver)
        self.lists_vnpus = self.vnpus is not None or len(self.errors) > known_errors

    def read_vnpus(self, driver: Driver, only: int | None = None) -> list[LiveVnpu]:
        """With `only`, the details of the other known vNPUs are taken as they were."""
        unchanged = [vnpu for vnpu in self.vnpus or () if only not in (None, vnpu.id)]
        self.vnpus = None
        cores, vnpus = driver.vnpus(self.address, unchanged)
        if any(vnpu.id not in vnpu_ids(self.address.phy_id) for vnpu in vnpus):
            raise DriverError(f"chip {self.address.phy_id} lists vNPU ids that belong to another chip")
        self.ai_cores, self.vnpus = cores, vnpus
        return vnpus


class Survey:
    def __init__(self, root: str, driver: Driver, agents: Agents) -> None:
        self.root, self.driver, self.agents = root, driver, agents
        self.errors: list[DriverError] = []
        claims = read_claims(root)
        addresses, unlisted = driver.list_chips()
        self.errors += unlisted
        self._unlisted = len(unlisted)
        self.chips = {address.phy_id: ChipReading(driver, address) for address in addresses}
        # These two have other sources, so their failure is no fault of the node.
        self.driver_version = attempt([], driver.string, "get_driver_version", ()) or installed_version(root)
        self._counted: int = attempt([], driver.number, "get_all_device_count", ()) or 0
        self._on_bus = pci_chips(root)
        self.mode_errors: list[DriverError] = []
        self._mode = attempt(self.mode_errors, driver.number, "get_vdevice_mode", ())
        self.has_recovery_calls = attempt(self.errors, driver.has, "get_vnpu_config_recover_mode")
        self.boot_file = read_boot_file(root)
        sightings = read_sightings(root, claims, addresses, [vnpu.id for vnpu in self._live()])
        for phy_id, chip in self.chips.items():
            pids = attempt(chip.errors, listed_processes, driver, chip.address) or {}
            chip.holders = chip_holders(root, phy_id, chip.vnpus or (), pids, sightings)

    def _live(self) -> list[LiveVnpu]:
        return [vnpu for chip in self.chips.values() for vnpu in chip.vnpus or ()]

    def look_again(self, chips: Sequence[ChipReading], only: int | None = None) -> None:
        """Renew the vNPUs and holders of some chips. Nothing unread passes for idle."""
        claims = read_claims(self.root)
        ids = [vnpu.id for chip in chips for vnpu in chip.read_vnpus(self.driver, only)]
        sightings = read_sightings(self.root, claims, [chip.address for chip in self.chips.values()], ids)
        for chip in chips:
            pids = listed_processes(self.driver, chip.address)
            chip.holders = chip_holders(self.root, chip.address.phy_id, chip.vnpus or (), pids, sightings)

    @property
    def expects_recovery(self) -> bool:
        recovering = any(
            chip.family in _RECOVERING_FAMILIES and (chip.pci_address or self._on_bus) for chip in self.chips.values()
        )
        return bool(self.has_recovery_calls and (recovering or self.boot_file.saved_lines()))

    def vnpu_facts(self, chip: ChipReading) -> list[dict[str, Any]] | None:
        if chip.vnpus is None:
            return None
        saved = self.boot_file.saved_lines()
        found = []
        for vnpu in chip.vnpus:
            line = BootLine(chip.address.phy_id, vnpu.id, vnpu.template, vnpu.vgroup if chip.family == "310P" else None)
            found.append(
                {
                    "id": vnpu.id,
                    "phy_id": chip.address.phy_id,
                    "template": vnpu.template,
                    "vgroup": vnpu.vgroup,
                    "ai_cores": vnpu.resources[0],
                    "memory_mb": vnpu.memory_mb,
                    "device": f"/dev/vdavinci{vnpu.id}",
                    "in_use": any(holder["vnpu_id"] == vnpu.id for holder in chip.holders),
                    "saved": line in saved if self.boot_file.text else None,
                    "dynamic": vnpu_is_dynamic(self.root, chip.holders, vnpu.id),
                    "kubernetes_resource": kubernetes_resource(chip.family, vnpu.template),
                }
            )
        return found

    def _chip_facts(self, chip: ChipReading, live: set[str]) -> dict[str, Any]:
        board = find_board(chip.family, chip.board_id, chip.ai_cores, self.driver_version, live)
        partitionable = bool(board and chip.lists_vnpus)
        unread = not chip.identified or (chip.family in SPLITTABLE_FAMILIES and chip.vnpus is None and chip.lists_vnpus)
        return {
            **chip.address._asdict(),
            "family": chip.family,
            "model": chip.model,
            "board_id": chip.board_id,
            "pci_address": chip.pci_address,
            "ai_cores": chip.ai_cores,
            "partitionable": None if unread else partitionable,
            "templates": list(board.templates) if board and partitionable else None if unread else [],
            "vnpus": self.vnpu_facts(chip),
            "holders": chip.holders,
            "errors": messages(chip.errors),
        }

    def facts(self) -> dict[str, Any]:
        live = {vnpu.template for vnpu in self._live()}
        chips = [self._chip_facts(chip, live) for chip in self.chips.values()]
        lost = lost_chips(self.root, self._on_bus, chips, max(self._unlisted, self._counted - len(chips)))
        errors = messages(self.errors + self.mode_errors)
        if lost["count"]:
            where = "".join(f", at {address}" for address in lost["pci_addresses"])
            errors.append(
                f"the driver lists {len(chips)} of {len(chips) + lost['count']} chips; lost{where or ': some'}"
            )
        elif not chips and has_hardware(self.root):
            raise DriverError("the driver is loaded and lists no chip")
        text = self.boot_file.text
        return {
            "state": "ready" if chips else "error" if lost["count"] else "no_hardware",
            "api": self.driver.api,
            "driver_version": self.driver_version,
            "errors": errors,
            "vnpu_mode": {0: "container", 1: "vm"}.get(self._mode),
            "vnpu_recover": text.recover if text and self.expects_recovery else None,
            "boot_file": self.boot_file.as_facts(),
            "other_managers": self.agents.managers,
            "device_plugin_running": self.agents.device_plugin_running,
            "lost_chips": lost,
            "chips": chips,
        }
