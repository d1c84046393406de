"""`ansible_facts.ascend`. Whatever is wrong with a node is a fact too, never a failure."""

from __future__ import annotations

import contextlib
from typing import Any, Collection

from .._dcmi.codes import DriverError
from .._errors import AscendError, Reason
from .._node.faults import as_fault, messages
from .._node.opening import open_driver
from .._node.processes import find_agents
from .._node.survey import Survey
from .._planning.model import Node
from .._planning.shapes import empty_facts
from .details import chip_details, node_details, read_memory
from .probe import Probe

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


def _driver_facts(root: str, timeout: float, subsets: Collection[str]) -> Any:
    with contextlib.ExitStack() as stack:
        readers = None
        if "firmware" in subsets:
            from .firmware import FirmwareReaders  # Ansible compiles each import on every run

            readers = stack.enter_context(contextlib.closing(FirmwareReaders(root, timeout)))
        driver = stack.enter_context(open_driver(root, timeout))
        if driver is None:
            return empty_facts("no_hardware", [])
        survey = Survey(root, driver, find_agents(root))
        extra = node_details(survey)
        facts: Any = {**survey.facts(), **extra}
        chips = {chip["phy_id"]: chip for chip in facts["chips"]}
        memories = {}
        for chip in Node.from_facts(facts).chips:
            reading = survey.chips[chip.phy_id]
            probe = Probe(driver, reading.address, reading.errors)
            memories[chip.phy_id] = memory = read_memory(probe, chip.family)
            chips[chip.phy_id].update(chip_details(root, probe, reading, chip, memory), errors=messages(probe.errors))
        if set(subsets) - set(DEFAULT_SUBSETS):
            from .subsets import add_subsets

            add_subsets(survey, readers, subsets, chips, memories)
        return facts


def gather(root: str, timeout: float, subsets: Collection[str]) -> Any:
    try:
        facts = _driver_facts(root, timeout, subsets)
    except AscendError as error:
        facts = empty_facts("no_driver" if error.reason is Reason.NO_DRIVER else "error", [f"{error.reason}: {error}"])
        facts["faults"] = [as_fault("start", error)]
        if isinstance(error, DriverError) and error.code == _CATCH_ALL:
            facts["errors"][0] += f". {_LIKELY_CAUSES}"
    facts.setdefault("multi_die_policy", None)
    if "cann" in subsets:
        from .cann import add_cann

        add_cann(root, facts)
    return facts
