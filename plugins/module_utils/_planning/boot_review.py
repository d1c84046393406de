"""What a plan means for the boot file."""

from __future__ import annotations

from typing import Iterator

from .._errors import AscendError, Reason
from .drift import Drift, FileReview
from .model import Impact, Node, Plan
from .policy import Policy

BOOT_PATH = "/etc/vnpu.cfg"


def _drift(node: Node, plan: Plan) -> Iterator[Drift]:
    wanted = plan.wanted_lines
    for line in sorted(wanted - node.boot_lines):
        yield Drift(BOOT_PATH, f"vNPU {line.id} is not saved", line.id)
    for vnpu_id, template in sorted(line[1:3] for line in plan.stale_lines(node.boot_lines)):
        yield Drift(BOOT_PATH, f"a stale line brings back vNPU {vnpu_id} ({template})", vnpu_id)
    # A node without vNPUs may have recovery off for a dynamic manager's sake.
    if wanted and node.facts["vnpu_recover"] is False:
        yield Drift(BOOT_PATH, "recovery is off")
    if wanted and not node.facts["boot_file"]["well_formed"]:
        yield Drift(BOOT_PATH, "the driver cannot use the file in its present form")


def review_boot_file(node: Node, plan: Plan, policy: Policy) -> FileReview:
    if not policy.persist or not any(each.managed and each.chip.partitionable for each in plan.chips):
        return FileReview()
    boot_file = node.facts["boot_file"]
    if boot_file["problem"]:
        return FileReview(refusal=AscendError(Reason.BOOT_FILE, boot_file["problem"]))
    has_recovery = node.facts["vnpu_recover"] is not None
    drift = tuple(_drift(node, plan)) if has_recovery else ()
    if boot_file["write_problem"] and (drift or plan.impact is not Impact.NONE):
        return FileReview(drift, AscendError(Reason.BOOT_FILE, boot_file["write_problem"]))
    forgotten = "This driver does not restore vNPUs at boot; apply the layout again after each one"
    return FileReview(drift, warnings=(forgotten,) if plan.wanted_lines and not has_recovery else ())
