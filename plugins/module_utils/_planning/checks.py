"""Refusals that follow from facts and a plan alone. The controller makes them too, without the node."""

from __future__ import annotations

from typing import Collection

from .._errors import AscendError
from .catalog import release
from .model import IMPACTS, Node, Plan

# Before this release dcmi_create_vdevice had other parameters under the same name; calling it corrupts memory.
OLDEST_DRIVER = (23, 0)


def too_old(driver_version: str | None) -> AscendError:
    return AscendError(
        "unsupported",
        f"Driver {driver_version} is too old to create vNPUs safely, or to put them back. Upgrade to 23.0 or later",
    )


def check_container_mode(node: Node) -> None:
    if node.facts["vnpu_mode"] == "vm":
        raise AscendError(
            "unsupported",
            "The driver is in VM mode, in which chips are split for virtual machines. "
            "Switch to container mode with `npu-smi set -t vnpu-mode -d 0`",
        )


def check_driver(node: Node, plan: Plan) -> None:
    if plan.impact != "none":
        check_container_mode(node)
        if (release(node.facts["driver_version"]) or OLDEST_DRIVER) < OLDEST_DRIVER:
            raise too_old(node.facts["driver_version"])


def check_managers(node: Node, plan: Plan, override: Collection[str]) -> None:
    if plan.wanted_lines and "other_manager" not in override:
        for manager in node.facts["other_managers"]:
            raise AscendError(
                "other_manager",
                f"{manager['name']} (pid {manager['pid']}) runs on this node and destroys vNPUs that no pod holds. "
                "Stop it here, or give this node no layout",
            )
    for each in plan.chips:
        for vnpu in each.chip.vnpus or ():
            if vnpu.dynamic and each.owns(vnpu.id):
                raise AscendError(
                    "other_manager",
                    f"{vnpu} on {each.chip} belongs to the vendor's container runtime, which made it for "
                    "ASCEND_VNPU_SPECS and destroys it when that container stops. Stop the container, "
                    "or ignore the chip in the layout",
                )


def check_impact(plan: Plan, max_impact: str) -> None:
    if IMPACTS.index(plan.impact) > IMPACTS.index(max_impact):
        chips = [str(each.chip.phy_id) for each in plan.chips if Plan((each,)).impact == plan.impact]
        raise AscendError(
            "impact",
            f"The plan is {plan.impact} on chip {', '.join(chips)}, and max_impact is {max_impact}. "
            "Review it with --check --diff, then raise max_impact",
        )


def boot_drift(node: Node, plan: Plan, has_recovery: bool) -> list[str]:
    """How the boot file differs from what `persist` would make it."""
    if not any(each.managed and each.chip.partitionable for each in plan.chips):
        return []
    boot_file = node.facts["boot_file"]
    if boot_file["problem"]:
        raise AscendError("boot_file", boot_file["problem"])
    if not has_recovery:
        return []
    wanted = plan.wanted_lines
    drift = [f"vNPU {line.id} is not saved" for line in sorted(wanted - node.boot_lines)]
    stale = sorted(line[1:3] for line in plan.stale_lines(node.boot_lines))
    drift += [f"a stale line brings back vNPU {vnpu_id} ({template})" for vnpu_id, template in stale]
    # A node without vNPUs may have recovery off for a dynamic manager's sake.
    if wanted and node.facts["vnpu_recover"] is False:
        drift.append("recovery is off")
    if wanted and not boot_file["well_formed"]:
        drift.append("the driver cannot use the file in its present form")
    return drift
