"""Each way in which a node, a plan and a policy rule a change out. review.py puts them in order."""

from __future__ import annotations

from .._errors import AscendError, Reason
from .catalog import release
from .families import FIRST_SAFE_DRIVER
from .model import Impact, Node, Plan
from .policy import Policy


def check_container_mode(node: Node) -> None:
    if node.facts["vnpu_mode"] == "vm":
        raise AscendError(
            Reason.UNSUPPORTED,
            "The driver is in VM mode, in which chips are split for virtual machines. "
            "Switch to container mode with `npu-smi set -t vnpu-mode -d 0`",
        )


def check_started(node: Node) -> None:
    """Facts of a node whose driver could not be opened say why."""
    facts = node.facts
    for fault in facts["faults"]:
        if fault["step"] == "start":
            raise AscendError(Reason(fault["reason"]), fault["text"])
    if facts["state"] in ("no_driver", "error") and not facts["lost_chips"]["count"]:
        reason = Reason.NO_DRIVER if facts["state"] == "no_driver" else Reason.DRIVER_ERROR
        raise AscendError(reason, "; ".join(facts["errors"]))


def with_cause(node: Node, error: AscendError) -> AscendError:
    """Planning knows only that a chip is unreadable. Where the cause has a reason of its own, give that."""
    phy_id, faults = error.details.get("phy_id"), node.facts["faults"]
    if error.reason is Reason.UNSUPPORTED and any(chip.phy_id == phy_id and chip.board for chip in node.chips):
        # Inside a VM the driver says that a chip has no vNPUs at all, and only the refusal of its mode says why.
        causes = [each["text"] for each in faults if each["step"] == "mode" and each["reason"] == Reason.PERMISSION]
        return AscendError(Reason.PERMISSION, f"{error}. {causes[0]}") if causes else error
    if error.reason is not Reason.CHIP_UNAVAILABLE:
        return error
    for cause in (each for each in faults if each["step"] in ("list", "chip") and each["phy_id"] == phy_id):
        if cause["reason"] == Reason.PERMISSION:
            try:
                check_container_mode(node)
            except AscendError as in_vm_mode:
                return in_vm_mode
            return AscendError(Reason.PERMISSION, f"Chip {phy_id} cannot be read: {cause['text']}")
        if cause["reason"] == Reason.TIMEOUT or cause["crashed"]:
            return AscendError(Reason(cause["reason"]), str(error))
    return error


def check_chip_count(node: Node, plan: Plan, policy: Policy) -> list[str]:
    """Gives a sentence if the count is met only by chips of which the node shows no trace."""
    expected = policy.expect_chips or 0
    if expected < 0:
        raise AscendError(Reason.INVALID_OPTION, f"expect_chips (ascend_expect_chips) cannot be negative: {expected}")
    if len(node.chips) + plan.ignored_absent < expected:
        have = ", ".join(str(chip.phy_id) for chip in node.chips)
        raise AscendError(
            Reason.CHIP_UNAVAILABLE,
            f"The node should have {expected} chips (ascend_expect_chips), and has {len(node.chips)}"
            f"{have and f' (ids {have})'}. Check whether a card has left the PCI bus. To go on without a chip, "
            "name it by `chips` in a first rule with `ignore: true`",
        )
    ids = {chip.phy_id for chip in node.chips}
    spare = len(ids) + plan.ignored_absent - expected
    doubtful = plan.unconfirmed - set(range(expected) if max(ids, default=0) < expected else ())
    if len(doubtful) <= spare:
        return []
    names = ", ".join(sorted(map(str, doubtful))[:16])
    short = f"The node should have {expected} chips (ascend_expect_chips), and has {len(ids)}"
    # Ids that fit the count may be taken to run from 0, so a gap in them is the chip that went.
    gaps = set(range(max(ids))) - ids - plan.unconfirmed - set(node.facts["lost_chips"]["phy_ids"]) if ids else set()
    by_id = all(isinstance(each, int) for each in doubtful)
    if plan.lost or (gaps and by_id and max(ids) < expected):
        which = "the chip that the driver has lost" if plan.lost else f"chip {min(gaps)}, which is missing"
        raise AscendError(
            Reason.CHIP_UNAVAILABLE, f"{short}. The layout ignores chip {names}, but not {which}. Correct the rule"
        )
    return [f"{short}. Chip {names}, which the layout ignores, is taken to be what is missing"]


def check_driver(node: Node, plan: Plan) -> None:
    changing = [each.chip for each in plan.chips if each.changes]
    if not changing:
        return
    check_container_mode(node)
    facts, oldest = node.facts, FIRST_SAFE_DRIVER
    if (release(facts["driver_version"]) or oldest) < oldest or not facts["has_recovery_calls"]:
        raise AscendError(
            Reason.UNSUPPORTED,
            f"Driver {facts['driver_version']} is too old to create vNPUs safely, or to put them back. "
            f"Upgrade to {oldest[0]}.{oldest[1]} or later",
        )
    left_alone = {each.chip.phy_id for each in plan.chips if not each.managed}
    for fault in facts["faults"]:
        if fault["reason"] == Reason.TIMEOUT and fault["phy_id"] not in left_alone:
            raise AscendError(Reason.TIMEOUT, fault["text"])
    for fault in (each for each in facts["faults"] if each["step"] == "mode"):
        if fault["reason"] != Reason.PERMISSION or not all(chip.traits.splits_in_guests for chip in changing):
            raise AscendError(Reason(fault["reason"]), f"The driver does not confirm container mode: {fault['text']}")


def check_managers(node: Node, plan: Plan, policy: Policy) -> None:
    if plan.wanted_lines and Reason.OTHER_MANAGER not in policy.override:
        for manager in node.facts["other_managers"]:
            raise AscendError(
                Reason.OTHER_MANAGER,
                f"{manager['name']} (pid {manager['pid']}) runs on this node and "
                f"{manager.get('conflict', 'destroys vNPUs that no pod holds')}. "
                "Stop it on this node, or leave the node's chips to it",
            )
    for each in plan.chips:
        for vnpu in each.chip.vnpus or ():
            if vnpu.dynamic and each.owns(vnpu.id):
                raise AscendError(
                    Reason.OTHER_MANAGER,
                    f"{vnpu} on {each.chip} belongs to the vendor's container runtime, which made it for "
                    "ASCEND_VNPU_SPECS and destroys it when that container stops. Stop the container, "
                    "or leave the chip alone",
                )


def check_impact(plan: Plan, policy: Policy) -> None:
    if list(Impact).index(plan.impact) > list(Impact).index(policy.max_impact):
        chips = [str(each.chip.phy_id) for each in plan.chips if Plan((each,)).impact is plan.impact]
        raise AscendError(
            Reason.IMPACT,
            f"The plan is {plan.impact} on chip {', '.join(chips)}, and max_impact is {policy.max_impact}. "
            "Review it with --check --diff, then raise max_impact",
        )
