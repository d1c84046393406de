"""The one place that decides whether a plan may run. Modules and the controller both go through it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, NamedTuple, Sequence

from .._errors import AscendError
from .boot_review import review_boot_file
from .busy import blockers, defer_busy, in_use
from .cautions import cautions
from .cdi_review import review_cdi
from .drift import Drift, FileReview
from .model import Impact, Node, Plan
from .policy import OnBusy, Policy
from .refusals import check_chip_count, check_driver, check_impact, check_managers, check_started, with_cause

if TYPE_CHECKING:
    from .shapes import Deferred, LayoutResult

Planner = Callable[[Node], Plan]
_FILE_REVIEWS = (review_boot_file, review_cdi)
_PLUGIN_WARNING = (
    "The Ascend device plugin reads vNPUs only when it starts, so it needs a restart on each changed node. "
    "The rollout playbook does that with `rollout_drain: kubernetes`"
)


class Review(NamedTuple):
    plan: Plan  # what a run does, so without the deferred chips; it has no chip if none could be made
    refusal: AscendError | None = None
    files: Sequence[FileReview] = ()
    deferred: Sequence[Deferred] = ()
    warnings: Sequence[str] = ()
    presumed: Sequence[str] = ()  # those of the warnings that say which missing chip a rule is taken to mean

    @property
    def unrestored(self) -> bool:
        return any(file.unrestored for file in self.files)

    @property
    def drift(self) -> list[Drift]:
        return [drift for file in self.files for drift in file.drift]

    @property
    def changes(self) -> bool:
        return bool(self.drift) or self.plan.impact is not Impact.NONE

    def as_result(self) -> LayoutResult:
        return {
            "chips": [each.as_result() for each in self.plan.chips],
            "impact": self.plan.impact.value,
            "drift": [str(drift) for drift in self.drift],
            "deferred": list(self.deferred),
            "lost_chips": self.plan.lost,
            "workloads": [holder for each in self.plan.chips for holder in each.chip.holders],
        }


def review(node: Node, plan: Plan, policy: Policy) -> Review:
    """Holders come last, so a refusal for `in_use` means that nothing else is wrong."""
    files = [each(node, plan, policy) for each in _FILE_REVIEWS]
    try:
        presumed = [*plan.presumed, *check_chip_count(node, plan, policy)]
        check_driver(node, plan)
        for file in files:
            if file.refusal:
                raise file.refusal
        check_managers(node, plan, policy)
        check_impact(plan, policy)
    except AscendError as refusal:
        return Review(plan, refusal, files, warnings=cautions(node, plan))
    deferred: list[Deferred] = []
    if policy.on_busy is OnBusy.DEFER:
        plan, deferred = defer_busy(plan, policy.override)
        files = [each(node, plan, policy) for each in _FILE_REVIEWS]
    holders = [holder for each in plan.chips for holder in blockers(each, policy.override)]
    warnings = [*cautions(node, plan), *presumed, *(warning for file in files for warning in file.warnings)]
    if plan.impact is not Impact.NONE and node.facts["device_plugin_running"] and not holders:
        warnings.append(_PLUGIN_WARNING)
    return Review(plan, in_use(holders) if holders else None, files, deferred, warnings, presumed)


def plan_and_review(node: Node, planner: Planner, policy: Policy) -> Review:
    try:
        check_started(node)
        plan = planner(node)
    except AscendError as error:
        return Review(Plan(()), with_cause(node, error))
    return review(node, plan, policy)
