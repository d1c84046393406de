"""Refusals that need the node itself: permission, a sick driver, a boot file that cannot be written, holders."""

from __future__ import annotations

import os
import time
from typing import Any, Callable, Collection, Sequence

from .._dcmi.codes import DriverCrash
from .._errors import AscendError
from .._node.boot_file import boot_path
from .._node.survey import ChipReading, Survey
from .._planning.checks import check_container_mode, check_driver, too_old
from .._planning.model import ChipPlan, Node, Plan

Holder = Any
# The kernel drops the flag of a container that has exited a moment after someone looks.
_STALE_FLAG_WAITS = (0, 0.3, 0.8)
_SIGNS = {
    "flag": "the driver flags it",
    "claim": "its container has claimed the device",
    "context": "it has a compute context",
    "device_node": "its container has the device node",
    "process_list": "the chip lists it",
}


def with_cause(survey: Survey, node: Node, error: AscendError) -> AscendError:
    """Planning knows only that a chip is unreadable. Where the cause has a reason of its own, give that."""
    phy_id = error.details.get("phy_id")
    if error.reason == "unsupported" and any(chip.phy_id == phy_id and chip.board for chip in node.chips):
        # Inside a VM the driver says that a chip has no vNPUs at all, and only the refusal of its mode says why.
        causes = [cause for cause in survey.mode_errors if cause.reason == "permission"]
        return AscendError("permission", f"{error}. {causes[0]}") if causes else error
    if error.reason != "chip_unavailable":
        return error
    for cause in survey.errors if phy_id is None else survey.chips[phy_id].errors:
        if cause.reason == "permission":
            check_container_mode(node)
            return AscendError("permission", f"Chip {phy_id} cannot be read: {cause}")
        if cause.timed_out or isinstance(cause, DriverCrash):
            return AscendError(cause.reason, str(error))
    return error


def check_may_change(survey: Survey, node: Node, plan: Plan) -> None:
    check_driver(node, plan)
    changing = [each.chip for each in plan.chips if each.changes]
    if not changing:
        return
    left_alone = {survey.chips[each.chip.phy_id].address.key for each in plan.chips if not each.managed}
    for key, error in survey.driver.hung.items():
        if key not in left_alone:
            raise error
    for error in survey.mode_errors:
        # A 310P can be split from places where its mode cannot be asked; other families cannot.
        if error.reason != "permission" or any(chip.family != "310P" for chip in changing):
            raise AscendError(error.reason, f"The driver does not confirm container mode: {error}")
    if not survey.driver.has("get_vnpu_config_recover_mode"):
        raise too_old(survey.driver_version)


def check_boot_file_writable(root: str) -> None:
    path = boot_path(root)
    for target in filter(os.path.exists, (os.path.dirname(path), path)):
        if not os.access(target, os.W_OK):
            raise AscendError(
                "boot_file", f"{target} is read-only, so /etc/vnpu.cfg cannot follow the change. Make it writable"
            )


def blocking(chip: ChipReading, destroyed: Collection[int], override: Collection[str]) -> list[Holder]:
    """Who stands in the way of destroying these vNPUs or, if there are none, of splitting the whole chip."""
    if "in_use" in override:
        running = {"process_list", "context"}
        return [] if destroyed else [holder for holder in chip.holders if running.intersection(holder["signs"])]
    return [holder for holder in chip.holders if holder["vnpu_id"] is None or holder["vnpu_id"] in destroyed]


def in_use(holders: Sequence[Holder]) -> AscendError:
    lines = []
    for holder in holders[:8]:
        device = f"chip {holder['phy_id']}"
        if holder["vnpu_id"] is not None:
            device = f"vNPU {holder['vnpu_id']} on {device}"
        who = f"pid {holder['pid']} ({holder['command'] or 'unknown command'})" if holder["pid"] else "a workload"
        where = f" in container {holder['container']}" if holder["container"] else ""
        lines.append(f"{device} is in use by {who}{where}: {', '.join(_SIGNS[sign] for sign in holder['signs'])}")
    more = f"; and {len(holders) - 8} more" if len(holders) > 8 else ""
    return AscendError(
        "in_use",
        f"{'; '.join(lines)}{more}. Stop the workload or drain the node, then run again",
        holders=list(holders),
    )


def require_idle(survey: Survey, chips: Sequence[ChipReading], blockers: Callable[[], list[Holder]]) -> None:
    """Refuse if `blockers` finds any, once what could not be read, or may be stale, has been read again."""
    unread = [chip for chip in chips if chip.errors]
    if unread:
        survey.look_again(unread)
    for seconds in _STALE_FLAG_WAITS:
        holders = blockers()
        if not holders or any(holder["command"] for holder in holders):
            break
        time.sleep(seconds)
        survey.look_again(chips)
    if blockers():
        raise in_use(blockers())


def check_holders(survey: Survey, plans: Sequence[ChipPlan], override: Collection[str]) -> None:
    at_risk = [
        (survey.chips[each.chip.phy_id], [vnpu.id for vnpu in each.destroyed])
        for each in plans
        if each.destroyed or each.splits_whole_chip
    ]
    require_idle(
        survey,
        [pair[0] for pair in at_risk],
        lambda: [holder for chip, destroyed in at_risk for holder in blocking(chip, destroyed, override)],
    )
