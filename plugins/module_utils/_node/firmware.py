"""The subset `firmware`. A card's controller can take seconds to answer, so cards are asked side by side."""

from __future__ import annotations

import multiprocessing
from typing import Any, Dict, List, Optional, Tuple

from .._dcmi.driver import Address, Driver
from .._errors import AscendError
from .probe import Probe, meaningful
from .survey import messages

Answers = Dict[int, Tuple[Optional[Dict[str, Any]], List[str]]]  # facts and errors, by physical id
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


def _read_cards(driver: Driver, cards: list[list[Address]]) -> Answers:
    return {phy_id: answer for card in cards for phy_id, answer in _read_card(driver, card).items()}


def _unread(cards: list[list[Address]], error: str) -> Answers:
    return {chip.phy_id: (None, [error]) for card in cards for chip in card}


def _reader(root: str, timeout: float, cards: list[list[Address]], pipe: Any) -> None:
    """With a library of its own: libdcmi is not thread-safe."""
    try:
        driver = Driver(root, timeout)
    except AscendError as error:
        pipe.send(_unread(cards, str(error)))
        return
    pipe.send(_read_cards(driver, cards))
    driver.close()


def read_firmware(root: str, timeout: float, driver: Driver, chips: list[Address]) -> Answers:
    by_card: dict[int, list[Address]] = {}
    for chip in chips:
        by_card.setdefault(chip.key[0], []).append(chip)
    cards = list(by_card.values())
    context, readers = multiprocessing.get_context("fork"), []
    for position in range(1, min(len(cards), _MAX_READERS)):
        share = cards[position::_MAX_READERS]
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_reader, args=(root, timeout, share, sender))
        process.start()
        sender.close()
        readers.append((process, receiver, share))
    answers = _read_cards(driver, cards[::_MAX_READERS])
    for process, receiver, share in readers:
        try:
            answers.update(receiver.recv())
        except EOFError:
            answers.update(_unread(share, "the process that read the firmware was killed"))
        process.join()
    return answers
