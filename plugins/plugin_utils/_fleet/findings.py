"""What is wrong with a host, judged from its facts and what inventory wants of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from ...module_utils._errors import Reason
from ...module_utils._planning.absent import absent_chips
from ...module_utils._planning.layout import MAX_RULES
from ...module_utils._planning.model import Impact, Node
from ...module_utils._planning.review import Review
from .assess import review_facts
from .intent import REPORT_MISSING, Intent, parsed
from .outcomes import Outcome
from .records import changing, describe_change
from .sickness import sickness

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipResult, Facts, LostChips

# Refusals that only repeat what a sick host shows.
_SYMPTOMS = (Reason.NO_DRIVER, Reason.DRIVER_ERROR)
# The hardware may be well: it is we who cannot read it.
_BLINDING = (Reason.PERMISSION, Reason.CFFI_MISSING)
_UNRESTORED = "nothing will restore its vNPUs at boot; run prepare"
_DRIFTS_NAMED = 3

Problem = tuple["Outcome | Reason", str]


@dataclass(frozen=True)
class Judgement:
    problems: list[Problem]
    plan: list[ChipResult]  # the chips that differ from the layout
    status: Outcome | Reason
    remarks: list[str]  # worth knowing, and no reason to fail


def unfinished_text(has_layout: bool) -> str:
    advice = "Run rollout again" if has_layout else "Give it a layout, such as [] for no change, and run rollout again"
    return f"a rollout began this host and did not finish it. {advice}"


def _blindness(facts: Facts) -> list[Problem]:
    causes = (fault for fault in facts["faults"] if fault["step"] != "mode" and fault["reason"] in _BLINDING)
    unread = not any(chip["partitionable"] is not None for chip in facts["chips"])
    return [(Reason(fault["reason"]), fault["text"]) for fault in islice(causes, 1) if unread]


def _drift(review: Review) -> Iterator[Problem]:
    result = review.as_result()
    if changing(result):
        yield Outcome.DRIFTED, describe_change(result)
    elif review.drift:
        more = len(review.drift) - _DRIFTS_NAMED
        yield Outcome.DRIFTED, "; ".join(result["drift"][:_DRIFTS_NAMED]) + (f"; and {more} more" if more > 0 else "")


def _left_the_bus(facts: Facts) -> bool:
    """Whether the lost chips are gone altogether, and not on the bus and failing."""
    lost = facts["lost_chips"]
    return bool(lost["count"]) and not lost["pci_addresses"] and all(each["step"] != "list" for each in facts["faults"])


def _all_read(facts: Facts) -> bool:
    """Then no sick chip can be what makes a chip unavailable."""
    unread = any(chip["partitionable"] is None or chip["errors"] for chip in facts["chips"])
    return facts["state"] == "ready" and not facts["lost_chips"]["count"] and not unread


def _hardware(facts: Facts) -> list[Problem]:
    if _left_the_bus(facts):  # a layout may ignore those, so the review judges them
        facts = {**facts, "state": "ready", "lost_chips": {**facts["lost_chips"], "count": 0}}
    return [(Outcome.SICK, text) for text in sickness(facts)]


def _unexcused(facts: Facts, intent: Intent) -> list[int]:
    """The missing chips that the layout ignores only because export or capacity wrote it so."""
    return sorted(set(intent.report_missing) - {chip["phy_id"] for chip in facts["chips"]})


def unexcused_loss(facts: Facts, intent: Intent) -> LostChips:
    """The lost chips, less those that have left the bus and that a rule of the user's own ignores."""
    lost = facts["lost_chips"]
    if not _left_the_bus(facts):
        return lost
    rules, ours = parsed(intent.rules or []), set(intent.report_missing)
    left = absent_chips(Node.from_facts(facts), rules).lost
    named = {phy_id for rule in rules if rule.ignore for phy_id in rule.chips or ()}
    ids = [phy_id for phy_id in lost["phy_ids"] if phy_id in ours or (left and phy_id not in named)]
    count = left + len(ours.intersection(ids) & named if lost["phy_ids"] else _unexcused(facts, intent))
    return {**lost, "count": min(lost["count"], max(count, len(ids))), "phy_ids": ids}


def _missing_cards(facts: Facts, intent: Intent) -> Iterator[Problem]:
    gone, unexcused = _left_the_bus(facts), _unexcused(facts, intent)
    all_listed = facts["state"] in ("ready", "no_hardware") and not facts["lost_chips"]["count"]
    if gone and absent_chips(Node.from_facts(facts), parsed(intent.rules or [])).lost:
        yield Reason.CHIP_UNAVAILABLE, "; ".join(facts["errors"])
    elif unexcused and (gone or all_listed):
        advice = f"Repair the card or, to accept its loss, take it out of {REPORT_MISSING}"
        yield Reason.CHIP_UNAVAILABLE, f"chip {', '.join(map(str, unexcused))} is missing. {advice}"


def _rivals(review: Review, facts: Facts, intent: Intent) -> Iterator[Problem]:
    """A layout of whole chips runs beside such a manager, but cannot hold against it."""
    if any(each.managed for each in review.plan.chips) and Reason.OTHER_MANAGER not in intent.policy.override:
        for manager in (each for each in facts["other_managers"] if each.get("dynamic", True)):
            yield Reason.OTHER_MANAGER, f"{manager['name']} (pid {manager['pid']}) makes vNPUs of its own here"


def _review(facts: Facts, intent: Intent) -> Review:
    # How far a change may go says nothing of whether the host is as it should be.
    policy = intent.policy._replace(max_impact=Impact.DISRUPTIVE)
    if intent.rules is None:
        return review_facts(facts, [], policy._replace(cdi=None, cdi_library_path=None))
    review = review_facts(facts, intent.rules, policy)
    unusable = facts["lost_chips"]["phy_ids"] + [
        chip["phy_id"] for chip in facts["chips"] if chip["partitionable"] is None
    ]
    if review.refusal and not review.plan.chips and unusable and len(intent.rules) < MAX_RULES:
        # The other chips may have drifted all the same.
        others = review_facts(facts, [{"chips": unusable, "ignore": True}, *intent.rules], policy)
        return others._replace(refusal=review.refusal)
    return review


def judge(intent: Intent, facts: Facts) -> Judgement:
    blind = _blindness(facts)
    problems = blind or _hardware(facts)
    sick, plan = bool(problems), []
    review = None if blind or intent.problem else _review(facts, intent)
    refusal = intent.problem or (review.refusal if review else None)
    if refusal and refusal.reason is Reason.CHIP_UNAVAILABLE and (_left_the_bus(facts) or _all_read(facts) or not sick):
        problems.append((refusal.reason, str(refusal)))
    elif not blind:
        problems += _missing_cards(facts, intent)
    if facts["unfinished_rollout"]:
        problems.append((Outcome.UNFINISHED, unfinished_text(intent.rules is not None)))
    if review:
        problems += [*_drift(review), *(() if refusal else _rivals(review, facts, intent))]
        plan = changing(review.as_result())
    if refusal and refusal.reason is not Reason.CHIP_UNAVAILABLE and not (sick and refusal.reason in _SYMPTOMS):
        problems.append((Outcome.DRIFTED if refusal.reason is Reason.BOOT_FILE else refusal.reason, str(refusal)))
    healthy = Outcome.NO_LAYOUT if intent.rules is None else Outcome.OK
    remarks = [*review.presumed, *[_UNRESTORED] * review.unrestored] if review else []
    return Judgement(problems, plan, problems[0][0] if problems else healthy, remarks)
