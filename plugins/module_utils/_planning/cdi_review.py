"""The devices that the CDI spec offers, and what a plan means for it."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from .._errors import AscendError, Reason
from .catalog import vnpu_ids
from .drift import Drift, FileReview
from .model import Impact, Node, Plan
from .policy import Policy

CDI_PATH = "/etc/cdi/npufleet-ascend.json"
CDI_KIND = "npufleet.ascend/npu"


def cdi_name(vnpu_id: int, template: str) -> str:
    return f"{CDI_KIND}={vnpu_id}-{template}"


def device_id(name: str) -> int | None:
    """The chip or vNPU that a device's name stands for. None unless it is a name of ours that engines accept."""
    found = re.fullmatch(r"(0|[1-9][0-9]{0,4})(-[A-Za-z0-9_.-]*[A-Za-z0-9])?", name)
    return int(found[1]) if found else None


def vnpu_names(vnpu_id: int, template: str) -> list[str]:
    # One name that an engine rejects would cost the whole spec.
    return [name for name in (str(vnpu_id), f"{vnpu_id}-{template}") if device_id(name) is not None]


def names_on_chip(names: Iterable[str], phy_id: int) -> list[str]:
    ids = {phy_id, *vnpu_ids(phy_id)}
    return [name for name in names if device_id(name) in ids]


def _names_after(node: Node, plan: Plan) -> Iterator[str]:
    planned = {each.chip.phy_id: each.after for each in plan.chips}
    for chip in node.chips:
        vnpus = planned.get(chip.phy_id, chip.vnpus)
        if chip.vnpus is None and chip.partitionable is None:
            yield from names_on_chip(node.facts["cdi"]["devices"], chip.phy_id)
        elif not vnpus:
            yield str(chip.phy_id)
        else:
            yield from (name for vnpu in vnpus if not vnpu.dynamic for name in vnpu_names(vnpu.id, vnpu.template))


def _listing(names: Iterable[str], others: Iterable[str]) -> str:
    return "".join(f"{CDI_PATH} offers {name}\n" for name in sorted(set(names) - set(others), key=_in_order))


def _in_order(name: str) -> tuple[int, str]:
    return device_id(name) or 0, name


def review_cdi(node: Node, plan: Plan, policy: Policy) -> FileReview:
    spec = node.facts["cdi"]
    wanted = spec["present"] if policy.cdi is None else policy.cdi and node.facts["state"] != "no_hardware"
    if not wanted and not spec["present"]:
        return FileReview()
    if wanted != spec["present"]:
        text = "is missing" if wanted else "is not wanted"
    elif not spec["current"]:
        text = "is stale or was edited"
    elif policy.cdi_library_path not in (None, spec["library_path"]):
        text = f"{'sets' if spec['library_path'] else 'does not set'} LD_LIBRARY_PATH"
    else:
        text = ""
    drift = (Drift(CDI_PATH, text),) if text else ()
    if not drift and plan.impact is Impact.NONE:
        return FileReview()
    refusal = AscendError(Reason.CDI_FILE, spec["write_problem"]) if spec["write_problem"] else None
    before, after = spec["devices"], list(_names_after(node, plan)) if wanted else []
    return FileReview(drift, refusal, before=_listing(before, after), after=_listing(after, before))
