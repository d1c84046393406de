"""The devices that the CDI spec offers, and what a plan means for it."""

from __future__ import annotations

from .._errors import AscendError, Reason
from .drift import Drift, FileReview
from .model import Impact, Node, Plan
from .policy import Policy

CDI_PATH = "/etc/cdi/npufleet-ascend.json"
CDI_KIND = "npufleet.ascend/npu"


def cdi_name(vnpu_id: int, template: str) -> str:
    return f"{CDI_KIND}={vnpu_id}-{template}"


def review_cdi(node: Node, plan: Plan, policy: Policy) -> FileReview:
    spec = node.facts["cdi"]
    wanted = spec["present"] if policy.cdi is None else policy.cdi and bool(node.chips)
    if wanted != spec["present"]:
        text = "is missing" if wanted else "is not wanted"
    elif wanted and not spec["current"]:
        text = "is stale or was edited"
    else:
        text = ""
    drift = (Drift(CDI_PATH, text),) if text else ()
    if spec["write_problem"] and (drift or (wanted and plan.impact is not Impact.NONE)):
        return FileReview(drift, AscendError(Reason.CDI_FILE, spec["write_problem"]))
    return FileReview(drift)
