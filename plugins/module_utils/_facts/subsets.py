"""Adding the optional subsets to the facts of every chip."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Collection

from .._node.faults import messages
from .._node.survey import Survey
from . import telemetry
from .details import Memory
from .probe import Probe

if TYPE_CHECKING:
    from .firmware import FirmwareReaders


def add_subsets(
    survey: Survey,
    readers: FirmwareReaders | None,
    subsets: Collection[str],
    chips: dict[int, dict[str, Any]],
    memories: dict[int, Memory],
) -> None:
    """`chips` are the facts to add to. They and `memories` are by physical id."""
    addresses = [chip.address for chip in survey.chips.values()]
    for phy_id, chip in survey.chips.items():
        probe = Probe(survey.driver, chip.address, chip.errors)
        if "sensors" in subsets:
            chips[phy_id]["sensors"] = telemetry.sensors(probe, chip.family, memories[phy_id])
        if "network" in subsets:
            others = [other for other in addresses if other != chip.address]
            chips[phy_id]["network"] = telemetry.network(probe, chip.family or "", others)
    firmware_errors = {}
    if readers:
        for phy_id, (facts, errors) in readers.collect(survey.driver, addresses).items():
            chips[phy_id]["firmware"], firmware_errors[phy_id] = facts, errors
    # Last, since it repeats a call of `min`, and the driver is not asked about a chip that has hung twice.
    if "processes" in subsets:
        for phy_id, found in telemetry.processes(survey).items():
            chips[phy_id]["processes"] = found
    for phy_id, chip in survey.chips.items():
        chips[phy_id]["errors"] = messages(chip.errors) + firmware_errors.get(phy_id, [])
