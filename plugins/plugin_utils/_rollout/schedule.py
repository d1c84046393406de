"""From every host's plan to the batches of a rollout."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import Impact
from .._fleet.findings import unfinished_text
from .._fleet.layouts import NONE
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.records import Record, describe_change
from .._fleet.table import fold, wrap
from .._kubernetes.clusters import Clusters
from .._kubernetes.deferral import defer_for_pods
from .._kubernetes.resources import vanishing_resources
from .batches import Due, amount, cut, queues
from .hooks import Hook, Load, read_hook, require_reportable
from .naming import Inventory, sharing_a_node
from .setup import Setup

RESUMING = "finishing an earlier rollout"
# An inventory that is wrong for one host may be wrong for all, unlike a node that is sick, busy or stale.
_STOPS_ALL = (
    Reason.INVALID_LAYOUT,
    Reason.INVALID_OPTION,
    Reason.INVALID_FILE,
    Reason.DOES_NOT_FIT,
    Reason.UNSUPPORTED,
)


class Place(TypedDict):
    batch: int
    waves: list[int]
    batches: list[int]
    has_steps: bool


class Schedule(TypedDict):
    run: str
    rows: list[list[Any]]  # as planned
    batches: list[list[str]]
    hosts: dict[str, Place]
    max_failures: int
    hook_files: list[str]
    catch_loss: bool


def _if_planned(record: Record) -> Record:
    """A host that this rollout's `when` leaves out may have the result of an earlier one, or of the role vnpu."""
    result = record.result
    planned = "intent" not in result or ("rollout" in result and "run" not in result)
    return record if planned else replace(record, result={"skipped": True})


def _without_work(record: Record, setup: Setup, clusters: Clusters) -> Row:
    """Of a host that could not be planned, or was not. Only Kubernetes can then tell that it is unfinished."""
    with contextlib.suppress(AscendError):  # a host without a layout need not be a node
        cluster = setup.cluster if record.result.get("skipped") and record.intent.layout == NONE else None
        if cluster and clusters.is_unfinished(cluster):
            return record.row(Outcome.UNFINISHED, unfinished_text(has_layout=False), True)
    return record.layout_row(Outcome.WOULD_CHANGE)


def _weigh(record: Record, setup: Setup, clusters: Clusters) -> tuple[Row, Due | None]:
    """The host's row before any change, and what counts for its place if it is due."""
    if not setup.wants_change(record) and (record.failure() or record.result.get("skipped")):
        return _without_work(record, setup, clusters), None
    cluster, plan = setup.cluster, record.result
    if cluster and setup.defers and plan["impact"] == Impact.DISRUPTIVE:
        plan = defer_for_pods(plan, clusters.selection(cluster, plan))
        record = replace(record, result=plan)
    differs = setup.wants_change(record)
    unfinished = bool(plan.get("unfinished_rollout") or (cluster and clusters.is_unfinished(cluster)))
    if not differs and not unfinished:
        return record.layout_row(Outcome.WOULD_CHANGE).noting(*plan.get("notes", ())), None
    row = record.row(Outcome.WOULD_CHANGE, describe_change(plan) if differs else "")
    row = row.noting(
        unfinished and RESUMING, plan["deferred"] and "its busy chips are deferred", *plan.get("notes", ())
    )
    changes_vnpus, pods = plan["impact"] != Impact.NONE, []
    if cluster and (changes_vnpus or unfinished):
        obstacle = clusters.obstacle(cluster, plan.get("boot_id"))
        if obstacle:
            raise AscendError(Reason.KUBERNETES, obstacle)
        gone = vanishing_resources(plan, cluster.whole_resource)
        row = row.noting(gone and f"no longer offers {', '.join(gone)}")
    if cluster and plan["impact"] == Impact.DISRUPTIVE:
        refusal = clusters.refusal(cluster, plan, plan.get("containers", ()))
        pods = clusters.pods_in_the_way(cluster, plan)
        if refusal and not (refusal.reason is Reason.IN_USE and "before" in setup.hooks):
            raise refusal
    row = row.noting(f"evicts {', '.join(pods)}" if pods else record.reason and "in use when planned")
    in_the_way = len(pods) or len(plan.get("holders", ()))
    return row, Due(record.host, unfinished, changes_vnpus, in_the_way, len(plan["workloads"]))


def _weigh_all(
    records: Sequence[Record], setups: dict[str, Setup], inventory: Inventory
) -> tuple[list[Row], list[Due]]:
    clusters, rows, due = Clusters(), [], []
    sharing = sharing_a_node(setups, clusters, inventory)
    for record in records:
        try:
            if record.host in sharing:
                problem = f"{fold(sharing[record.host])} have the same rollout_node_name; give each host its own"
                raise AscendError(Reason.KUBERNETES, problem)
            row, work = _weigh(record, setups[record.host], clusters)
        except AscendError as error:
            row, work = record.failed(error), None
        rows.append(row)
        due += [work] if work else []
    return rows, due


def _read_hooks(setups: Sequence[Setup], load: Load, alone: bool, closed_later: bool) -> list[Hook]:
    hooks = []
    for name, path in sorted({each for setup in setups for each in setup.hooks.items()}):
        hooks.append(read_hook(f"rollout_{name}_tasks", path, load))
        if not closed_later:
            require_reportable(f"rollout_{name}_tasks", hooks[-1], alone)
    return hooks


def make_schedule(
    records: Sequence[Record],
    inventory: Inventory,
    batch: Any,
    max_failures: Any,
    load: Load,
    closed_later: bool,
    check_mode: bool,
) -> Summary:
    records = [_if_planned(record) for record in records]
    setups = {record.host: Setup.of(record) for record in records}
    rows, due = _weigh_all(records, setups, inventory)
    allowed, batches = amount(max_failures, len(due), "rollout_max_failures"), cut(due, batch)
    alone = sum(bool(record.result) for record in records) == 1
    hooks = _read_hooks([setups[each.host] for each in due], load, alone, closed_later)
    notes = [f"Batch {number}{' (canary)' * (number == 1)}: {fold(hosts)}" for number, hosts in enumerate(batches, 1)]
    old_pythons = {record.host for record in records if record.result.get("python_too_old")}
    refused = [row.host for row in rows if row.reason in _STOPS_ALL and row.host not in old_pythons]
    if refused:
        rows = [
            replace(row, outcome=Outcome.NOT_STARTED, fails=True) if row.outcome is Outcome.WOULD_CHANGE else row
            for row in rows
        ]
        batches, notes = (
            [],
            wrap(f"No host is changed, since the layout or a variable is not valid for {fold(refused)}", 120),
        )
    started = [] if check_mode else batches
    unfinished = {each.host for each in due if each.unfinished}
    schedule: Schedule = {
        "run": uuid.uuid4().hex,
        "rows": [row.save() for row in rows],
        "batches": started,
        "hosts": {
            host: {
                "batch": number,
                "waves": way.waves,
                "batches": way.batches,
                "has_steps": bool(setups[host].steps) or host in unfinished,
            }
            for number, (hosts, way) in enumerate(zip(started, queues(len(started)), strict=False), 1)
            for host in hosts
        },
        "max_failures": allowed,
        "hook_files": sorted({file for hook in hooks for file in hook.files}),
        "catch_loss": alone and not any(hook.expects_loss for hook in hooks),
    }
    return Summary(rows if due else (), notes or ["No host is due for a change"], returned=dict(schedule))
