"""The subset `firmware`. A card's controller can take seconds to answer, so cards are asked side by side."""

from __future__ import annotations

import contextlib
import multiprocessing
from typing import Any, Dict, List, Sequence, Tuple

from .._dcmi.driver import Address, Driver
from .._errors import AscendError
from .._node.faults import messages
from .._node.hardware import pci_chips
from .probe import Probe, meaningful

Answers = Dict[int, Tuple[Dict[str, Any], List[str]]]  # facts and errors, by physical id
_MAX_READERS = 8
_MAX_COMPONENTS = 64


def _version(driver: Driver, chip: Address) -> str | None:
    """The version of the first component, which is the one that the driver itself goes by."""
    count = min(driver.number("get_device_component_count", chip.key), _MAX_COMPONENTS)
    if not count:
        return None
    components = driver.buffer("int", count)
    driver.call("get_device_component_list", chip.key, components, count)
    return meaningful(driver.string("get_device_component_static_version", chip.key, components.at[0]))


def _read_card(driver: Driver, chips: list[Address]) -> Answers:
    card = Probe(driver, chips[0], [])
    name = "get_card_elabel_v2" if driver.api == "v1" else "get_device_elabel_info"
    label = card.read(driver.struct, name, card.card, "dcmi_elabel_info")
    shared = {
        "mcu_version": card.text("get_mcu_version", card.card),
        "product_name": label and meaningful(driver.text(label.at.product_name)),
        "serial_number": label and meaningful(driver.text(label.at.serial_number)),
    }
    answers: Answers = {}
    for chip in chips:
        probe = Probe(driver, chip, list(card.errors))
        facts = {
            "version": probe.read(_version, driver, chip),
            "compatible": {1: True, 2: False}.get(probe.number("get_device_compatibility") or 0),
            "product_type": probe.text("get_product_type", chip.key),
        }
        answers[chip.phy_id] = ({**facts, **shared}, messages(probe.errors))
    return answers


def read_share(driver: Driver, chips: Sequence[Address], position: int = 0, shares: int = 1) -> Answers:
    by_card: dict[int, list[Address]] = {}
    for chip in chips:
        by_card.setdefault(chip.key[0], []).append(chip)
    cards = list(by_card.values())[position::shares]
    return {phy_id: answer for card in cards for phy_id, answer in _read_card(driver, card).items()}


def _reader(root: str, timeout: float, position: int, shares: int, pipe: Any) -> None:
    """With a library of its own: libdcmi is not thread-safe, and does not survive a fork."""
    with contextlib.suppress(AscendError), contextlib.closing(Driver(root, timeout)) as driver:
        pipe.send(read_share(driver, driver.list_chips()[0], position, shares))


class FirmwareReaders:
    """To be made before the caller's own Driver: every init asks every controller, so the inits had best overlap."""

    def __init__(self, root: str, timeout: float) -> None:
        self._shares = max(1, min(len(set(pci_chips(root))), _MAX_READERS))
        self._readers = []
        context = multiprocessing.get_context("fork")
        for position in range(1, self._shares):
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_reader, args=(root, timeout, position, self._shares, sender))
            process.start()
            sender.close()
            self._readers.append((process, receiver))

    def collect(self, driver: Driver, chips: Sequence[Address]) -> Answers:
        """The caller's driver reads the first share, and that of any reader that failed."""
        answers = read_share(driver, chips, 0, self._shares)
        for _process, receiver in self._readers:
            with contextlib.suppress(EOFError):
                answers.update(receiver.recv())
        answers.update(read_share(driver, [chip for chip in chips if chip.phy_id not in answers]))
        return {chip.phy_id: answers[chip.phy_id] for chip in chips}

    def close(self) -> None:
        for process, _receiver in self._readers:
            process.kill()
            process.join()
