"""Which chips of a host take part, and how far they may change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.absent import absent_chips
from ...module_utils._planning.catalog import vnpu_ids
from ...module_utils._planning.layout import Rule
from ...module_utils._planning.model import Chip, ChipPlan, Impact, Node, Plan, Vnpu
from ...module_utils._planning.policy import OnBusy, Policy
from ...module_utils._planning.refusals import check_started
from ...module_utils._planning.review import plan_and_review
from ...module_utils._planning.selection import select_rules
from .._export.host_vars import LOST, Pinned, require_settled, why_ignored
from .._export.ignoring import NOT_IN_LAYOUT, ignoring, is_short
from .._fleet.entries import Entry, chip_is_sick
from .._fleet.findings import judge
from .._fleet.intent import Intent, parsed
from .._fleet.outcomes import Outcome, Row

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts

SICK = "sick"
NO_HARDWARE = "no Ascend hardware"
_IGNORE_THE_REST = parsed([{"ignore": True}])
_UNREAD = (Outcome.UNREACHABLE, Outcome.FAILED)


class Host(NamedTuple):
    intent: Intent
    node: Node
    rules: list[Rule]  # of its present layout
    ignoring: Pinned  # the part of a layout of ours that ignores chips
    sick: Sequence[int]  # chips that it pins as they are, so that they take part again once they are well
    chips: Sequence[Chip]  # those that take part
    max_impact: Impact
    limited_by: str  # why that is not `disruptive`

    @property
    def name(self) -> str:
        return self.intent.host

    @property
    def kept_whole(self) -> list[int]:
        """The chips of a family with vNPUs that this node cannot split, as in SMP mode or on an old driver."""
        return [chip.phy_id for chip in self.chips if chip.traits.splits and not chip.partitionable]

    @property
    def ailment(self) -> Outcome | Reason | None:
        """Audit's word for a host with a sick or missing chip."""
        facts, short = self.node.facts, is_short(self.intent, self.node, self.ignoring)
        lacks = facts["lost_chips"]["count"] or self.ignoring.ignored[LOST] or self.intent.report_missing
        if short or lacks or any(map(chip_is_sick, facts["chips"])):
            for kind, _text in judge(self.intent, facts).problems:
                if kind in (Outcome.SICK, Reason.CHIP_UNAVAILABLE):
                    return kind
        return Reason.CHIP_UNAVAILABLE if short else None


def without_hindrances(node: Node, rules: list[Rule]) -> tuple[Node, list[Rule]]:
    """The node and its layout less the chips that would get any layout refused, to learn what the others are to be."""
    chips = tuple(chip for chip in node.chips if not why_ignored(chip))
    ids, addresses = {chip.phy_id for chip in chips}, {chip.pci_address for chip in chips}
    narrowed = [
        rule._replace(chips=rule.chips and rule.chips & ids, pci=rule.pci and rule.pci & addresses) for rule in rules
    ]
    facts: Facts = {**node.facts, "lost_chips": {"count": 0, "phy_ids": [], "pci_addresses": [], "families": []}}
    return node._replace(chips=chips, facts=facts), [*narrowed, *_IGNORE_THE_REST]


def _in_layout(intent: Intent, node: Node, rules: list[Rule]) -> set[int]:
    if intent.rules is None:
        return {chip.phy_id for chip in node.chips}
    return {phy_id for phy_id, rule in select_rules(*without_hindrances(node, rules)).items() if not rule.ignore}


def _limit(node: Node, chips: Sequence[Chip], ignored: Pinned, policy: Policy) -> tuple[Impact, str]:
    """Asks the review about a made-up change, to learn of what forbids every change on this host."""
    trial = {
        chip.phy_id: ChipPlan(
            chip, True, chip.vnpus or (), (Vnpu(vnpu_ids(chip.phy_id)[-1], chip.board.templates[0], None, 0),)
        )
        for chip in chips
        if chip.partitionable and chip.board
    }
    plan = Plan(
        tuple(trial.get(chip.phy_id) or ChipPlan.left_alone(chip) for chip in node.chips),
        ignored_absent=absent_chips(node, parsed(ignored.rules())).ignored,
    )
    lenient = policy._replace(max_impact=Impact.DISRUPTIVE, on_busy=OnBusy.FAIL)
    refusal = plan_and_review(node, lambda _node: plan, lenient).refusal
    if refusal and refusal.reason is not Reason.IN_USE:
        return Impact.NONE, f"cannot change: {refusal}"
    return policy.max_impact, "" if policy.max_impact is Impact.DISRUPTIVE else f"max_impact is {policy.max_impact}"


def _take_part(intent: Intent, node: Node) -> Host:
    check_started(node)
    require_settled(node)
    for manager in node.facts["other_managers"]:
        raise AscendError(Reason.OTHER_MANAGER, f"{manager['name']} manages its vNPUs")
    rules = parsed(intent.rules or [])
    in_layout = _in_layout(intent, node, rules)
    causes = {}
    sick, chips = [], []
    faulty = {fault["phy_id"] for fault in node.facts["faults"] if fault["step"] == "chip"}  # it may hide a holder
    for chip, facts in zip(node.chips, node.facts["chips"], strict=False):
        why = why_ignored(chip) or (chip.phy_id not in in_layout and NOT_IN_LAYOUT)
        if why or (chip_is_sick(facts) and chip.errors):
            causes[chip.phy_id] = why or SICK
        elif chip_is_sick(facts) or chip.phy_id in faulty:
            sick.append(chip.phy_id)
        else:
            chips.append(chip)
    ignored = ignoring(intent, node, causes)
    return Host(intent, node, rules, ignored, sick, chips, *_limit(node, chips, ignored, intent.policy))


def admit(intent: Intent, entry: Entry | None) -> Host | Row:
    """The host, or the row that says why it takes no part."""
    if entry is None or entry["facts"] is None:
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, "no saved facts")
    if not entry["in_inventory"] or any(finding["kind"] in _UNREAD for finding in entry["findings"]):
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, "the last report did not read it")
    if entry["facts"]["state"] == "no_hardware":
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, NO_HARDWARE)
    try:
        return _take_part(intent, Node.from_facts(entry["facts"]))
    except AscendError as error:
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, str(error), reason=error.reason)
