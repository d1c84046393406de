"""What is wrong with a host, judged from its facts and its layout."""

from __future__ import annotations

from typing import Any, Iterator, Mapping

from ...module_utils._errors import AscendError
from .actions import Host
from .assess import NOTHING_ASSESSED, assess, describe_plan


def chip_is_sick(chip: Mapping[str, Any]) -> bool:
    unanswered = chip["health"] is None and bool(chip["errors"])
    return chip["partitionable"] is None or unanswered or chip["health"] not in ("ok", None)


def _sickness(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["state"] in ("no_driver", "error") or facts["lost_chips"]["count"]:
        yield "; ".join(facts["errors"])
    for chip in filter(chip_is_sick, facts["chips"]):
        codes = [f"{code['code']} {code['text'] or ''}".strip() for code in chip["health_codes"] or ()]
        health = [] if chip["health"] in ("ok", None) else [f"health {chip['health']}"]
        yield f"chip {chip['phy_id']}: {', '.join(health + codes + chip['errors'][:1])}"


def audit(host: Host, facts: Mapping[str, Any]) -> dict[str, Any]:
    """A host's entry in fleet.json, less its facts and their time."""
    findings = [{"kind": "sick", "text": text} for text in _sickness(facts)]
    result = dict(NOTHING_ASSESSED)
    try:
        rules = host.layout()[1]
        if rules is not None:
            result = assess(facts, rules, host.plan_options()[0])
    except AscendError as error:
        result.update(error.as_result())
    drifted = [chip["phy_id"] for chip in result["chips"] if chip["created"] or chip["destroyed"]]
    if drifted:
        findings.append({"kind": "drifted", "text": describe_plan(result)})
    elif result["boot_drift"]:
        more = len(result["boot_drift"]) - 3
        text = ", ".join(result["boot_drift"][:3]) + (f" and {more} more" if more > 0 else "")
        findings.append({"kind": "drifted", "text": f"boot file: {text}"})
    if result["failed"] and not (findings and result["reason"] in ("chip_unavailable", "no_driver", "driver_error")):
        findings.append(
            {"kind": "drifted" if result["reason"] == "boot_file" else result["reason"], "text": result["msg"]}
        )
    status = findings[0]["kind"] if findings else "ok"
    return {"layout": host.layout_name(), "status": status, "findings": findings, "drifted_chips": drifted}
