"""From saved facts and demand to host variables. Only the last step here touches a file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.model import ChipPlan
from .._export.effect import Sources
from .._export.host_vars import target_file, written_rules
from .._fleet.entries import Entry
from .._fleet.files import require_folder, write_files
from .._fleet.intent import Intent, mark_rewritten
from .._fleet.outcomes import Outcome, Row, Summary
from .._fleet.table import fold
from . import wording
from .answer import Shortfall, find_answer
from .demand import Demand, parse_demands
from .hosts import Host, admit
from .layouts import cancelled, gives, pin
from .memory import Memories
from .solver import Clock
from .supply import Change, Stock, Supply, count_devices, counts_for, total_for


def run_capacity(
    intents: Sequence[Intent],
    entries: Mapping[str, Entry],
    groups: Mapping[str, Sequence[str]],
    wanted: Any,
    folder: Path,
    check_mode: bool,
    time_limit: float,
    sources: Sources | None = None,
) -> Summary:
    demands = parse_demands(wanted, groups)
    if not time_limit > 0:
        raise AscendError(Reason.INVALID_OPTION, f"capacity_time_limit must be above 0 seconds, not {time_limit:g}")
    broken = [Row.failed(each.host, each.layout, each.problem) for each in intents if each.problem]
    if broken:
        return Summary(broken, ["Nothing was planned, since it is not known which chips of these hosts may change."])

    admitted = [admit(intent, entries.get(intent.host)) for intent in sorted(intents, key=lambda each: each.host)]
    hosts = [each for each in admitted if isinstance(each, Host)]
    left_out = [each for each in admitted if isinstance(each, Row)]
    memories = Memories(chip for entry in entries.values() if entry["facts"] for chip in entry["facts"]["chips"])
    supply = Supply(demands, memories)
    fleet = [supply.stock(host) for host in hosts]
    stock = [each for chips in fleet for each in chips]
    notes = wording.age_notes({host.name: entries[host.name]["gathered_at"] for host in hosts})
    notes += wording.supply_table(stock)
    untouched = left_out + [_row(host, {}, Outcome.LEFT_ALONE) for host in hosts]
    if not demands:
        unread = AscendError(Reason.INVALID_FILE, "No targeted host takes part; the table says why")
        return Summary(untouched, notes, error=None if hosts else unread)

    require_folder(folder / "host_vars", "capacity_dir")
    clock = Clock(time_limit)
    try:
        for demand in _never_met(demands, supply, intents, entries):
            raise wording.never_met(demand, wording.other_causes([demand], supply, left_out, hosts))
        found = find_answer(fleet, demands, clock)
    except AscendError as error:
        return Summary(untouched, notes + _demand_notes(demands, stock, {}), error=error)
    if isinstance(found, Shortfall):
        notes += _demand_notes(demands, stock, {"POSSIBLE": [found.possible[each.position] for each in demands]})
        stops = wording.workloads_to_stop(found.by_stopping or ())
        proven = found.fewest and not clock.ran_out
        short = [each for each in demands if found.possible[each.position] < each.amount]
        causes = wording.other_causes(short, supply, left_out, hosts)
        shortfall = wording.does_not_fit(demands, found, len(stops[2:]), proven, causes)
        return Summary(untouched, notes + stops, error=shortfall)

    after = count_devices(stock, found)
    notes += _demand_notes(demands, stock, {"AFTER": [total_for(after, each) for each in demands]})
    notes.append(wording.cost_line(found))
    if clock.ran_out:
        notes.append(f"The answer is not proven best: the solver reached capacity_time_limit, {time_limit:g} seconds.")
    written = _write(hosts, found, folder, check_mode, sources)
    return replace(written, rows=[*left_out, *written.rows], notes=[*notes, *written.notes])


def _row(host: Host, answer: Mapping[int, ChipPlan], outcome: Outcome, cancels: str = "") -> Row:
    ailment = host.ailment if outcome in (Outcome.OK, Outcome.LEFT_ALONE) else None
    return Row(host.name, host.intent.layout, ailment or outcome, wording.host_detail(host, answer, cancels))


def _demand_notes(demands: Sequence[Demand], stock: Sequence[Stock], more: Mapping[str, Sequence[int]]) -> list[str]:
    before = count_devices(stock)
    offered = {uses for offer in {each.offer for each in stock} for uses in offer.templates.values()}
    shared = any(uses & uses - 1 for uses in {*before, *offered})
    return [*wording.demand_table(demands, before, more, shared), *wording.estimates(stock)]


def _never_met(
    demands: Sequence[Demand], supply: Supply, intents: Iterable[Intent], entries: Mapping[str, Entry]
) -> list[Demand]:
    """The entries that no targeted chip could meet, even if it were well, idle and in its host's layout."""
    missing = [demand for demand in demands if demand.amount]
    for intent in intents:
        facts = entries[intent.host]["facts"] if intent.host in entries else None
        if facts and missing:
            offered = supply.ever_offered(intent.host, facts)
            missing = [demand for demand in missing if not counts_for(offered, demand)]
    return missing


def _write(
    hosts: Sequence[Host], changes: Iterable[Change], folder: Path, check_mode: bool, sources: Sources | None
) -> Summary:
    """Writes for every host whose layout would not give the answer, or for none."""
    answers: dict[str, dict[int, ChipPlan]] = {host.name: {} for host in hosts}
    for change in changes:
        answers[change.stock.host.name][change.stock.chip.phy_id] = change.plan
    paths, layouts, cancels, refused = {}, {}, {}, []
    for host in hosts:
        if not gives(host, host.rules, answers[host.name]):
            try:
                paths[host.name] = target_file(folder, host.name)
                layouts[host.name] = pin(host, answers[host.name])
                cancels[host.name] = wording.cancellation(cancelled(host, answers[host.name]))
            except AscendError as error:
                refused.append(Row.failed(host.name, host.intent.layout, error))
    if refused:
        return Summary(refused, ["Nothing was written, for these hosts or any other."])
    differing = write_files({paths[name]: layout.render() for name, layout in layouts.items()}, check_mode)
    outcomes = {name: Outcome.of_writing(path in differing, check_mode) for name, path in paths.items()}
    rows = [
        _row(host, answers[host.name], outcomes.get(host.name, Outcome.OK), cancels.get(host.name, ""))
        for host in hosts
    ]
    notes = []
    if any(cancels.values()):
        notes += [
            f"The layouts of {fold(filter(cancels.get, cancels))} differ from the facts, which their files follow.",
            "If a rollout has run since the last report, the next would undo it: run report, and then capacity again.",
        ]
    if paths:
        notes.append(f"Folder: {folder / 'host_vars'}")
    if paths and sources and not check_mode:
        notes += sources.notes(folder, "capacity_dir", "plan or rollout")
    others = (host for host in hosts if host.name not in paths)
    older = [host.name for host in others if written_rules(folder, host.name) not in (None, host.intent.rules)]
    if older:
        notes.append(f"Older files in {folder / 'host_vars'} are no part of this answer: {fold(older)}.")
    rewritten = {} if check_mode else {name: layout.rules() for name, layout in layouts.items()}
    return Summary(rows, notes, bool(differing), returned=mark_rewritten(rewritten))
