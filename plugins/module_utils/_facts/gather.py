"""`ansible_facts.ascend`. Whatever is wrong with a node is a fact too, never a failure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Collection

from .._dcmi.codes import DriverError
from .._dcmi.driver import Driver
from .._errors import AscendError, Reason
from .._node.changes import is_changing
from .._node.faults import as_fault, messages
from .._node.hardware import facts_without_hardware
from .._node.opening import open_driver
from .._node.processes import find_agents
from .._node.survey import Survey
from .._planning.model import Node
from .._planning.shapes import empty_facts
from . import telemetry
from .cann import add_cann
from .details import add_details
from .firmware import Card, firmware
from .probe import Probe
from .switches import add_switches

if TYPE_CHECKING:
    from .._planning.shapes import Facts

SUBSETS = ("min", "cann", "sensors", "processes", "network", "firmware")
DEFAULT_SUBSETS = ["min", "cann"]
_CATCH_ALL = -8005
_LIKELY_CAUSES = (
    "The usual causes are a device that another container holds, a chip that is still starting, "
    "and a board that is newer than the driver"
)


def choose_subsets(given: list[str]) -> set[str]:
    """`min` is always gathered. With exclusions alone, they are taken from the default."""
    names = [name.strip().lower() for name in given]
    unknown = [name for name in names if name.lstrip("!") not in (*SUBSETS, "all")]
    if unknown:
        raise ValueError(f"Unknown gather_subset {', '.join(unknown)}; use {', '.join(SUBSETS)}, all, or !name")
    chosen = {name for name in names if not name.startswith("!")} or set(() if "!all" in names else DEFAULT_SUBSETS)
    return {name for name in SUBSETS if chosen & {name, "all"} and f"!{name}" not in names} | {"min"}


def _node_facts(root: str, driver: Driver, subsets: Collection[str]) -> Facts:
    """What matters most comes first, since the driver is not asked about a chip that has hung twice."""
    agents = find_agents(root)
    was_changing = is_changing(root, agents)
    survey = Survey(root, driver, agents)
    facts = survey.facts()
    facts["changing"] = was_changing or is_changing(root, agents)
    chips = {chip["phy_id"]: chip for chip in facts["chips"]}
    probes = {phy_id: Probe(survey.driver, chip.address, chip.errors) for phy_id, chip in survey.chips.items()}
    for chip in Node.from_facts(facts).chips:
        add_details(survey.root, chips[chip.phy_id], probes[chip.phy_id], survey.chips[chip.phy_id], chip)
    add_switches(survey, facts)
    cards: dict[tuple[int, ...], Card] = {}
    for phy_id, reading in survey.chips.items():
        if "sensors" in subsets:
            chips[phy_id]["sensors"] = telemetry.sensors(probes[phy_id], reading.traits, reading.memory)
        if "network" in subsets:
            others = [other.address for other in survey.chips.values() if other is not reading]
            chips[phy_id]["network"] = telemetry.network(probes[phy_id], reading.traits, others)
        if "firmware" in subsets:
            chips[phy_id]["firmware"] = firmware(probes[phy_id], cards)
    if "processes" in subsets:
        for phy_id, found in telemetry.processes(survey).items():
            chips[phy_id]["processes"] = found
    for phy_id, reading in survey.chips.items():
        chips[phy_id]["errors"] = messages(reading.errors)
    return facts


def gather(root: str, timeout: float, subsets: Collection[str], warnings: list[str]) -> Facts:
    try:
        with open_driver(root, timeout, warnings) as driver:
            facts = _node_facts(root, driver, subsets) if driver else facts_without_hardware(root)
    except AscendError as error:
        facts = empty_facts("no_driver" if error.reason is Reason.NO_DRIVER else "error", [f"{error.reason}: {error}"])
        facts["faults"] = [as_fault("start", error)]
        if isinstance(error, DriverError) and error.code == _CATCH_ALL:
            facts["errors"][0] += f". {_LIKELY_CAUSES}"
    facts.setdefault("changing", False)
    facts.setdefault("device_share_recover", None)
    facts.setdefault("multi_die_policy", None)
    facts.setdefault("multi_die_policy_recover", None)
    facts.setdefault("multi_die_policy_at_boot", None)
    if "cann" in subsets:
        add_cann(root, facts)
    return facts
