"""Reading the optional subsets of every chip."""

from __future__ import annotations

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Collection

from .._dcmi.driver import Address, Driver
from .._errors import AscendError
from . import telemetry
from .survey import Survey, messages

_MAX_READERS = 8


def _read_firmware(root: str, timeout: float, chips: list[Address]) -> list[tuple[dict[str, Any] | None, list[str]]]:
    """One card, through a library of its own: libdcmi is not thread-safe."""
    try:
        driver = Driver(root, timeout)
    except AscendError as error:
        return [(None, [str(error)])] * len(chips)
    probes = [telemetry.Probe(driver, chip) for chip in chips]
    try:
        return [(telemetry.firmware(probe), messages(probe.errors)) for probe in probes]
    finally:
        driver.close()


def add_subsets(survey: Survey, timeout: float, subsets: Collection[str], chips: dict[int, dict[str, Any]]) -> None:
    """`chips` are the facts to add to, by physical id."""
    if "processes" in subsets:
        for phy_id, found in telemetry.processes(survey).items():
            chips[phy_id]["processes"] = found
    cards: dict[int, list[Address]] = {}
    for phy_id, chip in survey.chips.items():
        probe = telemetry.Probe(survey.driver, chip.address)
        if "sensors" in subsets:
            chips[phy_id]["sensors"] = telemetry.sensors(probe, chip.family)
        if "network" in subsets:
            others = [other.address for other in survey.chips.values() if other is not chip]
            chips[phy_id]["network"] = telemetry.network(probe, chip.family or "", others)
        chips[phy_id]["errors"] = messages(chip.errors + probe.errors)
        cards.setdefault(chip.address.key[0], []).append(chip.address)
    if "firmware" not in subsets or not cards:
        return
    # Each card's MCU can take seconds to answer, so the cards are asked at the same time.
    survey.driver.close()
    with ProcessPoolExecutor(min(len(cards), _MAX_READERS), multiprocessing.get_context("fork")) as pool:
        answers = [pool.submit(_read_firmware, survey.root, timeout, card) for card in cards.values()]
        for card, answer in zip(cards.values(), answers):
            for address, (firmware, errors) in zip(card, answer.result()):
                chips[address.phy_id]["firmware"] = firmware
                chips[address.phy_id]["errors"] += errors
