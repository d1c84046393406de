"""Which chips of a host take part, and how far they may change."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Sequence

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.absent import absent_chips
from ...module_utils._planning.catalog import vnpu_ids
from ...module_utils._planning.layout import Rule
from ...module_utils._planning.model import Chip, ChipPlan, Impact, Node, Plan, Vnpu
from ...module_utils._planning.policy import OnBusy, Policy
from ...module_utils._planning.refusals import check_started
from ...module_utils._planning.review import plan_and_review
from ...module_utils._planning.selection import select_rules
from .._export.host_vars import LOST, Pinned, lost_ids, why_ignored
from .._fleet.entries import Entry, chip_is_sick
from .._fleet.intent import Intent, parsed
from .._fleet.outcomes import Outcome, Row

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import Facts

SICK = "sick"
NOT_IN_LAYOUT = "ignored or unmatched by the layout"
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
    def unwell(self) -> bool:
        facts = self.node.facts
        return bool(facts["lost_chips"]["count"] or lost_ids(self.node)) or any(map(chip_is_sick, facts["chips"]))


def without_hindrances(node: Node, rules: list[Rule]) -> tuple[Node, list[Rule]]:
    """The node and its layout less the chips that would get any layout refused, to learn what the others are to be."""
    chips = tuple(chip for chip in node.chips if not why_ignored(chip))
    ids, addresses = {chip.phy_id for chip in chips}, {chip.pci_address for chip in chips}
    narrowed = [
        rule._replace(chips=rule.chips and rule.chips & ids, pci=rule.pci and rule.pci & addresses) for rule in rules
    ]
    facts: Facts = {**node.facts, "lost_chips": {"count": 0, "phy_ids": [], "pci_addresses": [], "families": []}}
    return node._replace(chips=chips, facts=facts), [*narrowed, *_IGNORE_THE_REST]


def _absent(node: Node, rules: Sequence[Rule]) -> tuple[list[int], set[str]]:
    """The ids and addresses of chips that the node lacks: those known to be lost, and those that the layout ignores."""
    ignoring = [rule for rule in rules if rule.ignore]
    ids = {phy_id for rule in ignoring for phy_id in rule.chips or ()} - {chip.phy_id for chip in node.chips}
    addresses = {each for rule in ignoring for each in rule.pci or ()} - {chip.pci_address for chip in node.chips}
    return sorted(ids | lost_ids(node)), addresses


def _in_layout(intent: Intent, node: Node, rules: list[Rule]) -> set[int]:
    if intent.rules is None:
        return {chip.phy_id for chip in node.chips}
    return {phy_id for phy_id, rule in select_rules(*without_hindrances(node, rules)).items() if not rule.ignore}


def _limit(node: Node, chips: Sequence[Chip], ignoring: Pinned, policy: Policy) -> tuple[Impact, str]:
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
        ignored_absent=absent_chips(node, parsed(ignoring.rules())).ignored,
    )
    lenient = policy._replace(max_impact=Impact.DISRUPTIVE, on_busy=OnBusy.FAIL)
    refusal = plan_and_review(node, lambda _node: plan, lenient).refusal
    if refusal and refusal.reason is not Reason.IN_USE:
        return Impact.NONE, f"cannot change: {refusal}"
    return policy.max_impact, "" if policy.max_impact is Impact.DISRUPTIVE else f"max_impact is {policy.max_impact}"


def _take_part(intent: Intent, node: Node) -> Host:
    check_started(node)
    for manager in node.facts["other_managers"]:
        raise AscendError(Reason.OTHER_MANAGER, f"{manager['name']} manages its vNPUs")
    rules = parsed(intent.rules or [])
    in_layout = _in_layout(intent, node, rules)
    absent_ids, absent_addresses = _absent(node, rules)
    ignored = {LOST: absent_ids}
    sick, chips = [], []
    for chip, facts in zip(node.chips, node.facts["chips"]):
        why = why_ignored(chip) or (chip.phy_id not in in_layout and NOT_IN_LAYOUT)
        if why or (chip_is_sick(facts) and chip.errors):
            ignored.setdefault(why or SICK, []).append(chip.phy_id)
        elif chip_is_sick(facts):
            sick.append(chip.phy_id)
        else:
            chips.append(chip)
    ignoring = Pinned(ignored, {}, absent_addresses)
    return Host(intent, node, rules, ignoring, sick, chips, *_limit(node, chips, ignoring, intent.policy))


def admit(intent: Intent, entry: Entry | None) -> Host | Row:
    """The host, or the row that says why it takes no part."""
    if entry is None or entry["facts"] is None:
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, "no saved facts")
    if not entry["in_inventory"] or any(finding["kind"] in _UNREAD for finding in entry["findings"]):
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, "the last report did not read it")
    if entry["facts"]["state"] == "no_hardware":
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, "no Ascend hardware")
    try:
        return _take_part(intent, Node.from_facts(entry["facts"]))
    except AscendError as error:
        return Row(intent.host, intent.layout, Outcome.LEFT_OUT, str(error), reason=error.reason)
