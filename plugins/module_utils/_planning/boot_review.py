"""What a plan means for the boot file."""

from __future__ import annotations

from typing import Collection, Iterator

from .._errors import AscendError, Reason
from .drift import Drift, FileReview
from .model import BootLine, Impact, Node, Plan
from .policy import Policy

BOOT_PATH = "/etc/vnpu.cfg"


def _drift(node: Node, plan: Plan) -> Iterator[Drift]:
    wanted = plan.wanted_lines
    for line in sorted(wanted - node.boot_lines):
        yield Drift(BOOT_PATH, f"vNPU {line.id} is not saved", line.id)
    for vnpu_id, template in sorted(line[1:3] for line in plan.stale_lines(node.boot_lines)):
        yield Drift(BOOT_PATH, f"a stale line brings back vNPU {vnpu_id} ({template})", vnpu_id)
    for vnpu_id in sorted({line.id for line in wanted}.intersection(node.facts["boot_file"]["doubled_ids"])):
        yield Drift(BOOT_PATH, f"the line of vNPU {vnpu_id} stands more than once", vnpu_id)
    # A node without vNPUs may have recovery off for a dynamic manager's sake.
    if wanted and node.facts["vnpu_recover"] is False:
        yield Drift(BOOT_PATH, "recovery is off")
    if wanted and not node.facts["boot_file"]["well_formed"]:
        yield Drift(BOOT_PATH, "the driver cannot use the file in its present form")


def destroys_saved(plan: Plan, lines: Collection[BootLine]) -> bool:
    return any(each.chip.boot_line(vnpu) in lines for each in plan.chips for vnpu in each.destroyed)


def _unpersisted_problem(node: Node, plan: Plan) -> str | None:
    """The driver uses the file whether or not we look after it, and loses the vNPU if it cannot."""
    boot_file, recover = node.facts["boot_file"], node.facts["vnpu_recover"]
    if plan.impact is Impact.NONE or (recover is False and (boot_file["well_formed"] or boot_file["problem"])):
        return None
    writes = recover is not None or destroys_saved(plan, node.boot_lines)
    return boot_file["problem"] or (boot_file["write_problem"] if writes else None)


def _warnings(node: Node, plan: Plan, kept_in_step: bool, unrestored: bool) -> Iterator[str]:
    boot_file = node.facts["boot_file"]
    if unrestored:
        cause = "Nothing on this node is known to" if kept_in_step else "This driver does not"
        yield f"{cause} restore vNPUs at boot. The npufleet.ascend.prepare playbook installs a unit that does"
    owned = {line.id for line in plan.wanted_lines | plan.stale_lines(node.boot_lines)}
    others = [str(each) for each in boot_file["doubled_ids"] if each not in owned]
    if others:
        yield (
            f"{BOOT_PATH} has copies of the lines of vNPU {', '.join(others)}, which slow the next boot. "
            "They are left, since this run does not manage those vNPUs"
        )


def review_boot_file(node: Node, plan: Plan, policy: Policy) -> FileReview:
    if not policy.persist:
        problem = _unpersisted_problem(node, plan)
        why = "The driver uses the file even with `persist: false`"
        return FileReview(refusal=AscendError(Reason.BOOT_FILE, f"{problem}. {why}") if problem else None)
    if not any(each.managed and each.chip.partitionable for each in plan.chips):
        return FileReview()
    boot_file = node.facts["boot_file"]
    if boot_file["problem"]:
        return FileReview(refusal=AscendError(Reason.BOOT_FILE, boot_file["problem"]))
    kept_in_step = node.facts["vnpu_recover"] is not None or boot_file["restored_by"] == "unit"
    drift = tuple(_drift(node, plan)) if kept_in_step else ()
    if boot_file["write_problem"] and (drift or plan.impact is not Impact.NONE):
        return FileReview(drift, AscendError(Reason.BOOT_FILE, boot_file["write_problem"]))
    unrestored = bool(plan.wanted_lines) and not (kept_in_step and boot_file["restored_by"])
    return FileReview(drift, warnings=tuple(_warnings(node, plan, kept_in_step, unrestored)), unrestored=unrestored)
