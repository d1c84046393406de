"""Trying each template on an idle chip, to hold the catalog to a real driver."""

from __future__ import annotations

from typing import Any

from .._arguments import Request
from .._dcmi.codes import DriverError
from .._errors import AscendError, Reason
from .._node.boot_file import read_boot_file
from .._node.hardware import facts_without_hardware
from .._node.survey import Survey
from .._planning.boards import RESOURCES
from .._planning.catalog import Board
from .._planning.chip_plan import plan_vnpus, splittable_board
from .._planning.layout import Want
from .._planning.model import Node, Plan
from .._planning.refusals import with_cause
from .._planning.selection import find_chip, no_such_chip
from .._planning.values import invalid
from .boot_writer import rescue_backup
from .change import Change
from .converge import settled_review
from .lock import locked_survey
from .transaction import all_or_nothing, begin


def _observe(survey: Survey, change: Change, board: Board, plan: Plan) -> tuple[dict[str, Any], list[str]]:
    """Create the plan's one vNPU. Gives what was seen, and how that differs from the catalog."""
    chip, wanted = plan.chips[0].chip, plan.chips[0].created[0]
    name, expected = wanted.template, wanted.template in board.templates
    try:
        change.apply(plan)
    except AscendError as error:
        if error.reason is not Reason.DRIVER_ERROR or (isinstance(error, DriverError) and error.code is None):
            raise
        return {"template": name, "created": False}, [f"{name} could not be made: {error}"] if expected else []
    live = (survey.chips[chip.phy_id].vnpus or [])[0]
    differences = [] if expected else [f"{name} is accepted, which the catalog does not expect of this driver"]
    differences += [
        f"{name} has {found} {resource}, and the catalog says {cost}"
        for resource, found, cost in zip(RESOURCES, live.resources, board.costs[name])
        if found not in (None, cost)
    ]
    saved = chip.boot_line(wanted) in read_boot_file(survey.root).saved_lines()
    text = survey.boot_file.text
    if text and text.recover and text.well_formed and saved != survey.expects_recovery:
        differences.append(f"{name} is {'' if saved else 'not '}saved in /etc/vnpu.cfg, against expectation")
    seen = {"memory_mb": live.memory_mb, "resources": dict(zip(RESOURCES, live.resources)), "saved": saved}
    return {"template": name, "created": True, **seen}, differences


def selftest(request: Request, result: dict[str, Any], phy_id: int) -> None:
    with locked_survey(request) as survey:
        if survey is None:
            raise no_such_chip(Node.from_facts(facts_without_hardware(request.root)), phy_id)
        node = Node.from_facts(survey.facts())
        try:
            chip = find_chip(node, phy_id)
            board = splittable_board(chip)
        except AscendError as error:
            raise with_cause(node, error) from None
        if chip.vnpus:
            raise invalid(f"{chip} has vNPUs; the self-test needs a whole, idle chip")
        plans = [Plan((plan_vnpus(chip, [Want(name)], frozenset()),)) for name in sorted(board.costs)]
        refusal = settled_review(survey, lambda _node: plans[0], request.policy)[1].refusal
        if refusal:
            raise refusal
        result.update(model=chip.model, board_id=chip.board_id, driver_version=survey.driver_version)
        result.update(templates=[], differences=[])
        for plan in () if request.check_mode else plans:
            change = begin(survey, request.policy, result["warnings"])
            with all_or_nothing(survey, change, result):
                rescue_backup(request.root)
                seen, differences = _observe(survey, change, board, plan)
                if change.undo():
                    raise AscendError(Reason.DRIVER_ERROR, f"The test's {seen['template']} could not be removed")
            result["templates"].append(seen)
            result["differences"] += differences
