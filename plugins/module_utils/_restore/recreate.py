"""Creating the vNPU of one boot line, through the same checks and calls as a module. Nothing here destroys."""

from __future__ import annotations

from .._apply.change import Change
from .._dcmi.codes import INVALID_PARAMETER, DriverError
from .._errors import AscendError, Reason
from .._node.faults import attempt
from .._node.survey import Survey
from .._planning.catalog import vnpu_ids
from .._planning.fit import place
from .._planning.layout import Want
from .._planning.model import BootLine, Chip, ChipPlan, Node, Plan, Vnpu
from .._planning.refusals import check_driver

_LONGEST_TEMPLATE = 31
_PASSING = (Reason.CHIP_UNAVAILABLE, Reason.OTHER_MANAGER, Reason.DRIVER_ERROR)


def may_pass(error: AscendError) -> bool:
    """Whether the same line could succeed a little later in the boot."""
    return error.reason in _PASSING


def _readable_chip(node: Node, phy_id: int) -> Chip:
    chip = next((chip for chip in node.chips if chip.phy_id == phy_id), None)
    if chip is None:
        raise AscendError(Reason.CHIP_UNAVAILABLE, "; ".join(["the driver does not list it", *node.facts["errors"]]))
    if chip.partitionable is False:
        raise AscendError(Reason.UNSUPPORTED, f"{chip} cannot be split")
    if chip.vnpus is None or not chip.partitionable:
        raise AscendError(Reason.CHIP_UNAVAILABLE, f"it cannot be read: {'; '.join(chip.errors)}")
    return chip


def _check(survey: Survey, node: Node, plan: Plan, line: BootLine) -> None:
    chip = plan.chips[0].chip
    if line.id not in vnpu_ids(line.phy_id) or len(line.template) > _LONGEST_TEMPLATE or (line.vgroup or 0) >> 32:
        raise AscendError(Reason.BOOT_FILE, "its line has an id, a template or a vGroup that this chip cannot have")
    # The driver rewrites the file at each create. On a full disk that empties it.
    unwritable = node.facts["boot_file"]["write_problem"]
    if unwritable and chip.traits.recovery and survey.boot_file.driver_saves:
        raise AscendError(Reason.BOOT_FILE, unwritable)
    faults = [each for each in node.facts["faults"] if each["step"] == "mode" or each["phy_id"] == line.phy_id]
    check_driver(node._replace(facts={**node.facts, "faults": faults}), plan)


def _refused(chip: Chip, line: BootLine, error: DriverError) -> AscendError:
    templates = chip.board.templates if chip.board else ()
    if line.template not in templates:
        cause = f"This driver has no template {line.template}, only {', '.join(templates)}"
    elif chip.board and place(chip.board, chip.vnpus or (), [Want(line.template, line.id, line.vgroup)]):
        return AscendError(Reason.BOOT_FILE, f"{error}. The chip has room, so the driver may be unable to write /etc")
    else:
        cause = "The chip has no room for it"
    return AscendError(Reason.DOES_NOT_FIT, f"{error}. {cause}; apply the layout again")


def recreate(survey: Survey, line: BootLine, warnings: list[str]) -> bool:
    """Gives whether the vNPU had to be created."""
    node = Node.from_facts(survey.facts())
    chip = _readable_chip(node, line.phy_id)
    for live in (vnpu for vnpu in chip.vnpus or () if vnpu.id == line.id):
        if live.template != line.template:
            raise AscendError(Reason.DOES_NOT_FIT, f"{live} has its id, and is left as it is")
        return False
    plan = Plan((ChipPlan(chip, True, chip.vnpus or (), created=(Vnpu(line.id, line.template, line.vgroup, 0),)),))
    _check(survey, node, plan, line)
    try:
        Change(survey, [], (), warnings).apply(plan)
    except AscendError as error:
        reading = survey.chips[line.phy_id]
        attempt(reading.errors, reading.read_vnpus, survey.driver)
        if isinstance(error, DriverError) and error.code == INVALID_PARAMETER:
            raise _refused(chip, line, error) from None
        raise
    return True


def largest_first(survey: Survey, lines: list[BootLine]) -> list[BootLine]:
    """Chip by chip. Small vNPUs that are made first could take the place of a large one."""
    costs = {chip.phy_id: chip.board.costs for chip in Node.from_facts(survey.facts()).chips if chip.board}
    return sorted(lines, key=lambda line: (line.phy_id, -costs.get(line.phy_id, {}).get(line.template, (0,))[0]))
