"""The driver's switches: recovery of vNPUs at boot, sharing of whole chips, and an A3's die policy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from .._arguments import Request
from .._errors import AscendError, Reason
from .._node.boot_file import boot_write_problem, read_boot_file
from .._node.chip import ChipReading
from .._node.hardware import facts_without_hardware
from .._node.survey import Survey
from .._node.switch_files import POLICY_FILE, SHARE_FILE, Key, is_replayed
from .._planning.model import Node
from .._planning.selection import find_chip, lost_chips_error
from .._planning.values import chip_ids
from .boot_writer import keeping_comments, rescue_backup
from .guards import require_idle
from .lasting import Lasting, switched_with
from .lock import locked_survey
from .switches import Switch, describe, set_all

if TYPE_CHECKING:
    from .._planning.shapes import Holder


class Wanted(NamedTuple):
    """None leaves a switch alone."""

    vnpu_recover: bool | None
    device_share: bool | None
    chips: Any
    multi_die_policy: str | None


def _recover_switch(request: Request, survey: Survey, wanted: bool) -> Switch:
    text = survey.boot_file.text
    in_smp_mode = all(chip.traits.smp_mode and not chip.lists_vnpus for chip in survey.chips.values())
    if not survey.expects_recovery or not survey.driver.has("set_vnpu_config_recover_mode"):
        raise AscendError(Reason.UNSUPPORTED, "This driver has no recovery of vNPUs at boot for these chips")
    for error in survey.mode_errors:
        if error.reason is Reason.PERMISSION:
            raise error
    if text is None:
        raise AscendError(Reason.BOOT_FILE, str(survey.boot_file.problem))
    if in_smp_mode and text.recover != wanted:
        raise AscendError(Reason.UNSUPPORTED, "A server in SMP mode has no vNPUs, and no recovery of them to set")
    if text.recover and not wanted and text.commands:
        ids = ", ".join(str(vnpu_id) for vnpu_id in sorted({line.id for line in text.commands}))
        raise AscendError(
            Reason.BOOT_FILE,
            f"Turning recovery off erases the boot lines of vNPU {ids}. First make the chips whole, with `split: 1`",
        )
    problem = boot_write_problem(request.root)
    if text.recover != wanted and problem:
        raise AscendError(Reason.BOOT_FILE, problem)
    dynamic = [manager["name"] for manager in survey.agents.managers if manager.get("dynamic", True)]
    if wanted and not text.recover and dynamic and Reason.OTHER_MANAGER not in request.policy.override:
        raise AscendError(Reason.OTHER_MANAGER, f"{dynamic[0]} runs here and needs recovery off")
    live = {vnpu.id for chip in survey.chips.values() for vnpu in chip.vnpus or ()}
    if wanted and live - {line.id for line in text.commands}:
        request.warnings.append("Turning recovery on saves no existing vNPU; applying a layout does")

    def read() -> bool | None:
        now = read_boot_file(request.root).text
        return now.recover if now else None

    def write(value: bool) -> None:
        rescue_backup(request.root)
        with keeping_comments(request.root):
            survey.driver.call("set_vnpu_config_recover_mode", (), int(value))

    return Switch("vnpu_recover", text.recover, wanted, read, write)


def _warn_if_forgotten(request: Request, lasting: Lasting, keys: list[Key], dies: bool) -> None:
    name = lasting.file.name
    if request.policy.persist and not lasting.persists:
        request.warnings.append(f"The driver cannot save {name} here. Set it again after each reboot")
    elif lasting.persists and not all(is_replayed(request.root, key, dies) for key in keys):
        request.warnings.append(
            f"Nothing on this node is known to set {name} again at boot. "
            "Run the npufleet.ascend.prepare playbook, which installs a program that does"
        )


def _share_switches(
    request: Request, survey: Survey, named: list[ChipReading], on: bool
) -> tuple[list[Switch], dict[int, Switch]]:
    """The switch of the recovery, if it is needed, and that of each chip by physical id."""
    lasting = Lasting(survey, SHARE_FILE, request.policy.persist)
    shares: dict[int, Switch] = {}
    changing: dict[int, ChipReading] = {}
    for card in (switched_with(survey, chip) for chip in named):
        chips, keys = {chip.address.phy_id: chip for chip in card}, [chip.address.key for chip in card]
        for phy_id in sorted(chips.keys() - shares.keys()):
            shares[phy_id] = lasting.switch(f"device_share of chip {phy_id}", chips[phy_id].address.key, on, keys)
        if any(shares[phy_id].before.on != on for phy_id in chips):
            changing.update(chips)
    if any(switch.due for switch in shares.values()):
        lasting.check_changeable(on)

    def blockers() -> list[Holder]:
        holders = [holder for chip in changing.values() for holder in chip.holders]
        if Reason.IN_USE not in request.policy.override:
            return holders
        return [holder for holder in holders if holder["vnpu_id"] is None and "claim" in holder["signs"]]

    require_idle(survey, list(changing.values()), blockers)  # the driver itself refuses where a container has a claim
    if on:
        keys = [survey.chips[phy_id].address.key for phy_id in shares]
        _warn_if_forgotten(request, lasting, keys, any(chip.traits.dies for chip in named))
    return lasting.recovery(on), shares


def _policy_switches(request: Request, survey: Survey, wanted: str) -> list[Switch]:
    if not any(chip.traits.dies for chip in survey.chips.values()):
        raise AscendError(Reason.UNSUPPORTED, "Only an A3 has a multi_die_policy")
    on = bool(POLICY_FILE.words.index(wanted))
    lasting = Lasting(survey, POLICY_FILE, request.policy.persist)
    switch = lasting.switch("multi_die_policy", (), on, [()])
    if switch.due:
        lasting.check_changeable(on)
    if on:
        _warn_if_forgotten(request, lasting, [()], dies=True)
    if survey.agents.device_plugin_running and survey.agents.single_die_mode != on:
        request.warnings.append(
            f"The vendor's device plugin runs here, and will overwrite multi_die_policy with "
            f"{POLICY_FILE.words[not on]} at its next start. Give it -useSingleDieMode={str(on).lower()}"
        )
    return [*lasting.recovery(on), switch]


def _named_chips(node: Node, ids: Any) -> list[int]:
    if ids is None and node.facts["lost_chips"]["count"]:
        raise lost_chips_error(node)
    return (
        [chip.phy_id for chip in node.chips] if ids is None else [find_chip(node, each).phy_id for each in sorted(ids)]
    )


def apply_settings(request: Request, result: dict[str, Any], wanted: Wanted) -> None:
    ids = None if wanted.chips is None else chip_ids(wanted.chips)
    with locked_survey(request) as survey:
        result.update(vnpu_recover=None, chips=[])
        node = Node.from_facts(survey.facts() if survey else facts_without_hardware(request.root))
        if survey is None or not survey.chips:
            if node.facts["lost_chips"]["count"]:
                raise lost_chips_error(node)
            return
        result["vnpu_recover"] = node.facts["vnpu_recover"]
        recovery: list[Switch] = []
        shares: dict[int, Switch] = {}
        if wanted.device_share is not None:
            named = [survey.chips[phy_id] for phy_id in _named_chips(node, ids)]
            recovery, shares = _share_switches(request, survey, named, wanted.device_share)
        policy = _policy_switches(request, survey, wanted.multi_die_policy) if wanted.multi_die_policy else []
        # The recovery of vNPUs goes last: nothing that could fail and call for undoing it comes after.
        vnpus = [] if wanted.vnpu_recover is None else [_recover_switch(request, survey, wanted.vnpu_recover)]
        switches = [*recovery, *shares.values(), *policy, *vnpus]
        due = [switch for switch in switches if switch.due]
        if not request.check_mode:
            set_all(switches, result)

        def as_left(switch: Switch) -> Any:
            return switch.before if request.check_mode else switch.wanted

        result["changed"] = bool(due)
        result["chips"] = [{"phy_id": phy_id, "device_share": as_left(each).on} for phy_id, each in shares.items()]
        if policy:
            result["multi_die_policy"] = POLICY_FILE.words[as_left(policy[-1]).on]
        if vnpus:
            result["vnpu_recover"] = as_left(vnpus[0])
        if due and request.diff_mode:
            result["diff"] = describe(due)
