"""The subset `firmware`. A card's controller can take seconds to answer, so each card is asked once."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._dcmi.codes import DriverError
from .._dcmi.driver import Address, Driver
from .probe import Probe, meaningful

if TYPE_CHECKING:
    from .._planning.detail_shapes import Firmware

_MAX_COMPONENTS = 64


class Card(NamedTuple):
    mcu_version: str | None
    product_name: str | None
    serial_number: str | None
    errors: list[DriverError]


def _version(driver: Driver, chip: Address) -> str | None:
    """The version of the first component, which is the one that the driver itself goes by."""
    count = min(driver.number("get_device_component_count", chip.key), _MAX_COMPONENTS)
    if not count:
        return None
    components = driver.buffer("int", count)
    driver.call("get_device_component_list", chip.key, components, count)
    return meaningful(driver.string("get_device_component_static_version", chip.key, components.at[0]))


def _read_card(driver: Driver, chip: Address) -> Card:
    probe = Probe(driver, chip, [])
    name = "get_card_elabel_v2" if driver.api == "v1" else "get_device_elabel_info"
    label = probe.read(driver.struct, name, probe.card, "dcmi_elabel_info")
    return Card(
        probe.text("get_mcu_version", probe.card),
        meaningful(driver.text(label.at.product_name)) if label else None,
        meaningful(driver.text(label.at.serial_number)) if label else None,
        probe.errors,
    )


def firmware(probe: Probe, cards: dict[tuple[int, ...], Card]) -> Firmware:
    """`cards` are those read so far."""
    if probe.card not in cards:
        cards[probe.card] = _read_card(probe.driver, probe.address)
    card = cards[probe.card]
    probe.errors.extend(card.errors)
    return {
        "version": probe.read(_version, probe.driver, probe.address),
        "compatible": {1: True, 2: False}.get(probe.number("get_device_compatibility") or 0),
        "product_type": probe.text("get_product_type", probe.key),
        "mcu_version": card.mcu_version,
        "product_name": card.product_name,
        "serial_number": card.serial_number,
    }
