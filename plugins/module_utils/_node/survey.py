"""One reading of a node: what planning needs, in the shape of facts. A sick chip costs only its own values."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Sequence

from .._dcmi.codes import DriverError
from .._dcmi.driver import Driver, LiveVnpu
from .._dcmi.library import installed_version
from .._planning.catalog import find_board, kubernetes_resource
from .._planning.cdi_review import cdi_name
from .._planning.model import BootLine
from .boot_file import read_boot_file
from .cdi_spec import cdi_facts
from .chip import ChipReading
from .device_nodes import device_access
from .faults import as_fault, attempt, messages
from .hardware import describe_lost, lost_chips, pci_chips
from .holders import Sighting, chip_holders, listed_processes, read_claims, read_sightings, vnpu_is_dynamic
from .opening import has_hardware
from .processes import Agents
from .restorer import restored_by

if TYPE_CHECKING:
    from typing import Literal

    from .._planning.shapes import ChipFacts, Facts, Fault, VnpuFacts

UNFINISHED_MARK = "var/lib/npufleet/unfinished-rollout"
_MODES: dict[int, Literal["container", "vm"]] = {0: "container", 1: "vm"}


class Survey:
    def __init__(self, root: str, driver: Driver, agents: Agents) -> None:
        self.root, self.driver, self.agents = root, driver, agents
        self.errors: list[DriverError] = []
        claims = read_claims(root)
        addresses, unlisted = driver.list_chips()
        self.errors += unlisted
        self._unlisted = len(unlisted)
        self.chips = {address.phy_id: ChipReading(driver, address) for address in addresses}
        self._harmless: list[DriverError] = []
        # These two have other sources, so their failure is no fault of the node.
        self.driver_version = attempt(self._harmless, driver.string, "get_driver_version", ()) or installed_version(
            root
        )
        self._counted: int = attempt(self._harmless, driver.number, "get_all_device_count", ()) or 0
        self._on_bus = pci_chips(root)
        self.mode_errors: list[DriverError] = []
        self._mode = attempt(self.mode_errors, driver.number, "get_vdevice_mode", ())
        self.has_recovery_calls = attempt(self.errors, driver.has, "get_vnpu_config_recover_mode")
        self.boot_file = read_boot_file(root)
        self.restored_by = restored_by(root)
        self.called_busy: set[int] = set()  # whole chips that the driver would not split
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
            phy_id = chip.address.phy_id
            try:
                pids = listed_processes(self.driver, chip.address)
            except DriverError as error:
                raise DriverError(
                    f"Listing the processes of chip {phy_id}: {error}", error.code, error.reason
                ) from None
            chip.holders = chip_holders(self.root, phy_id, chip.vnpus or (), pids, sightings)
            if phy_id in self.called_busy and not chip.holders:
                chip.holders = chip_holders(self.root, phy_id, (), (), [Sighting(phy_id, "context", 0, ())])

    def may_have_moved(self, chip: ChipReading) -> bool:
        """A Duo's chip ids and a 950's device ids are positions among the chips that started."""
        address = chip.address
        if address.card_id is None:
            return address.logic_id != address.phy_id and len(self._on_bus) > len(self.chips)
        listed = sum(each.address.card_id == address.card_id for each in self.chips.values())
        on_card = sum(each[0] == chip.pci_address for each in self._on_bus)
        return chip.traits.twins and address.device_id == 0 and listed < on_card

    @property
    def expects_recovery(self) -> bool:
        recovering = any(chip.traits.recovery and (chip.pci_address or self._on_bus) for chip in self.chips.values())
        # On other chips, only boot lines that we did not write show that the driver has recovery.
        return bool(
            self.has_recovery_calls and (recovering or (self.boot_file.saved_lines() and self.restored_by != "unit"))
        )

    def vnpu_facts(self, chip: ChipReading) -> list[VnpuFacts] | None:
        if chip.vnpus is None:
            return None
        saved = self.boot_file.saved_lines() if self.restored_by else {}
        found: list[VnpuFacts] = []
        for vnpu in chip.vnpus:
            line = BootLine(chip.address.phy_id, vnpu.id, vnpu.template, vnpu.vgroup if chip.traits.vgroups else None)
            device = f"/dev/vdavinci{vnpu.id}"
            access = device_access(self.root, device)
            found.append(
                {
                    "id": vnpu.id,
                    "phy_id": chip.address.phy_id,
                    "template": vnpu.template,
                    "vgroup": vnpu.vgroup,
                    "ai_cores": vnpu.resources[0] or 0,
                    "memory_mb": vnpu.memory_mb,
                    "device": device,
                    "device_owner": access.owner,
                    "device_group": access.group,
                    "device_mode": access.mode,
                    "cdi_name": cdi_name(vnpu.id, vnpu.template),
                    "in_use": any(holder["vnpu_id"] == vnpu.id for holder in chip.holders),
                    "saved": line in saved if self.boot_file.text else None,
                    "dynamic": vnpu_is_dynamic(self.root, chip.holders, vnpu.id),
                    "kubernetes_resource": kubernetes_resource(chip.family, vnpu.template),
                }
            )
        return found

    def _chip_facts(self, chip: ChipReading, live: set[str]) -> ChipFacts:
        board = find_board(chip.family, chip.board_id, chip.ai_cores, self.driver_version, live)
        partitionable = bool(board and chip.lists_vnpus)
        unread = not chip.identified or (chip.traits.splits and chip.vnpus is None and chip.lists_vnpus)
        return {
            "phy_id": chip.address.phy_id,
            "logic_id": chip.address.logic_id,
            "card_id": chip.address.card_id,
            "device_id": chip.address.device_id,
            "family": chip.family,
            "model": chip.model,
            "board_id": chip.board_id,
            "pci_address": chip.pci_address,
            "ai_cores": chip.ai_cores,
            "memory_mb": chip.memory_mb,
            "partitionable": None if unread else partitionable,
            "templates": list(board.templates) if board and partitionable else None if unread else [],
            "vnpus": self.vnpu_facts(chip),
            "holders": chip.holders,
            "errors": messages(chip.errors),
        }

    def _faults(self) -> list[Fault]:
        faults = [as_fault("list", error) for error in self.errors]
        faults += [as_fault("mode", error) for error in self.mode_errors]
        faults += [as_fault("chip", error, phy_id) for phy_id, chip in self.chips.items() for error in chip.errors]
        return faults + [as_fault("other", error) for error in self._harmless if error.timed_out]

    def facts(self) -> Facts:
        live = {vnpu.template for vnpu in self._live()}
        chips = [self._chip_facts(chip, live) for chip in self.chips.values()]
        boot_file, unlisted = self.boot_file.as_facts(self.root), max(self._unlisted, self._counted - len(chips))
        lost = lost_chips(self.root, self._on_bus, chips, unlisted, boot_file["lines"])
        errors = messages(self.errors + self.mode_errors)
        if lost["count"]:
            errors.append(describe_lost(lost, len(chips)))
        elif not chips and has_hardware(self.root):
            raise DriverError("the driver is loaded and lists no chip")
        has_modes = any(chip.traits.plugin_modes for chip in self.chips.values())
        text = self.boot_file.text
        recover = text.recover if text else False if self.boot_file.driver_saves is False else None
        return {
            "state": "ready" if chips else "error" if lost["count"] else "no_hardware",
            "api": self.driver.api,
            "driver_version": self.driver_version,
            "errors": errors,
            "faults": self._faults(),
            "vnpu_mode": _MODES.get(self._mode),
            "vnpu_recover": recover if self.expects_recovery else None,
            "has_recovery_calls": self.has_recovery_calls is not False,
            "boot_file": boot_file,
            "cdi": cdi_facts(self.root, chips),
            "unfinished_rollout": os.path.lexists(os.path.join(self.root, UNFINISHED_MARK)),
            "other_managers": self.agents.managers + (self.agents.plugin_modes if has_modes else []),
            "device_plugin_running": self.agents.device_plugin_running,
            "lost_chips": lost,
            "chips": chips,
        }
