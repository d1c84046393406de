"""What capacity prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone

from ...module_utils._errors import AscendError, Reason
from ...module_utils._planning.busy import blockers, holder_name
from ...module_utils._planning.model import ChipPlan
from .._export.host_vars import LOST, id_ranges
from .._fleet.outcomes import Row
from .._fleet.store import READ_TIME
from .._fleet.table import fold
from .._report.tally import OLD_AFTER
from .answer import Shortfall
from .demand import Demand
from .hosts import NO_HARDWARE, SICK, Host
from .layouts import Answer
from .supply import Change, Stock, Supply, Uses, Workload, total_for


def _columns(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "",
        *("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells),
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _ago(age: timedelta) -> str:
    for unit, length in (("day", timedelta(days=1)), ("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1))):
        if age >= length:
            return f"{_counted(age // length, unit)} ago"
    return "just now"


def age_notes(read_times: Mapping[str, str | None]) -> list[str]:
    now = datetime.now(timezone.utc)
    ages = {host: now - datetime.strptime(time, READ_TIME) for host, time in read_times.items() if time}
    if not ages:
        return []
    oldest, old = max(ages, key=ages.__getitem__), [host for host, age in ages.items() if age > OLD_AFTER]
    warning = f"Warning: the facts of {fold(old)} are more than a day old. Run report, and then capacity again."
    return [f"The oldest facts were read {_ago(ages[oldest])}, at {read_times[oldest]}."] + [warning] * bool(old)


def _changes(plans: Sequence[ChipPlan]) -> str:
    """Free of the ids of vNPUs, so that equal hosts read the same."""
    parts = [
        f"{sign}{count} {name}"
        for sign, names in (
            ("+", [vnpu.template for plan in plans for vnpu in plan.created]),
            ("+", ["whole" for plan in plans if not plan.after]),
            ("-", [vnpu.template for plan in plans for vnpu in plan.destroyed]),
            ("-", ["whole" for plan in plans if plan.splits_whole_chip]),
        )
        for name, count in sorted(Counter(names).items())
    ]
    return ", ".join(parts)


def cancellation(plans: Sequence[ChipPlan] | None) -> str:
    if plans is None:
        return "its present layout is refused on these facts, and the file replaces it"
    return f"its present layout differs from the facts, and the file cancels its {_changes(plans)}" if plans else ""


def host_detail(host: Host, answer: Answer, cancels: str) -> str:
    ignored = host.ignoring.ignored
    left_out = {**ignored, SICK: [*host.sick, *ignored.get(SICK, ())]}
    remarks = [f"chip {id_ranges(sorted(ids))} left out: {why}" for why, ids in left_out.items() if ids]
    if host.node.facts["lost_chips"]["count"] and not left_out[LOST]:
        remarks.append(f"{_counted(host.node.facts['lost_chips']['count'], 'chip')} left out: {LOST}")
    if host.kept_whole:
        remarks.append(f"chip {id_ranges(host.kept_whole)} cannot be split here; validate a `split` to see why")
    return "; ".join(filter(None, [_changes(list(answer.values())), cancels, *remarks, host.limited_by]))


def supply_table(stock: Iterable[Stock]) -> list[str]:
    counts: Counter[tuple[str, str, int, int]] = Counter()
    held: Counter[tuple[str, str, int, int]] = Counter()
    for each in stock:
        for (template, cores, memory), _uses, workloads in each.devices:
            key = (each.chip.model or each.chip.family or "unknown", template or "whole", cores or 0, memory or 0)
            counts[key] += 1
            held[key] += bool(workloads)
    rows = [
        (*key[:2], key[2] or "-", key[3] or "-", count, held[key], count - held[key])
        for key, count in sorted(counts.items())
    ]
    return _columns([("MODEL", "DEVICE", "AI CORES", "MEMORY MB", "TOTAL", "HELD", "USABLE"), *rows])


def demand_table(
    demands: Sequence[Demand], before: Mapping[Uses, int], more: Mapping[str, Sequence[int]], shared: bool
) -> list[str]:
    """`more` has further columns, by heading."""
    rows = [
        (demand.position, demand.text, demand.amount, total_for(before, demand), *(each[n] for each in more.values()))
        for n, demand in enumerate(demands)
    ]
    overlap = ["Some devices suit several entries. BEFORE and AFTER show them under each, but each serves only one."]
    return _columns([("ENTRY", "WHAT", "WANTED", "BEFORE", *more), *rows]) + (overlap if shared else [])


def estimates(stock: Iterable[Stock]) -> Iterator[str]:
    sizes: dict[str, dict[str, int]] = {}
    for offer in dict.fromkeys(each.offer for each in stock):
        for template, memory in ((name, size.memory_mb) for name, size in offer.sizes.items() if size.estimated):
            least = sizes.setdefault(offer.kind.model or "an unknown model", {})
            least[template] = min(memory or 0, least.get(template, memory or 0))
    for model, least in sorted(sizes.items()):
        figures = ", ".join(f"{name} {f'{mb} MB' if mb else 'unknown'}" for name, mb in sorted(least.items()))
        yield f"Memory on {model} is a low estimate where no live vNPU reports it: {figures}."


def cost_line(changes: Sequence[Change]) -> str:
    if not changes:
        return "The demand is met as the fleet stands."
    given_up = _counted(sum(len(change.given_up) for change in changes), "idle device")
    hosts = _counted(len({change.stock.host.name for change in changes}), "host")
    return f"The answer gives up {given_up} and changes {_counted(len(changes), 'chip')} on {hosts}. No workload stops."


def workloads_to_stop(changes: Iterable[Change]) -> list[str]:
    names: dict[tuple[str, Workload], str] = {}
    devices: dict[tuple[str, Workload], set[str]] = {}
    for change in changes:
        for holder in blockers(change.plan, ()):
            key = change.stock.host.name, Workload.of(holder)
            names.setdefault(key, holder_name(holder))
            device = f"chip {holder['phy_id']}" if holder["vnpu_id"] is None else f"vNPU {holder['vnpu_id']}"
            devices.setdefault(key, set()).add(device)
    rows = sorted((key[0], name, ", ".join(sorted(devices[key]))) for key, name in names.items())
    return _columns([("HOST", "WORKLOAD TO STOP", "HOLDS"), *rows]) if rows else []


def other_causes(short: Sequence[Demand], supply: Supply, left_out: Iterable[Row], hosts: Iterable[Host]) -> str:
    """Sentences on what, besides the hardware, may be why these entries are not met."""
    causes = ""
    for demand in short:
        misses = ", ".join(f"{name} on {model} {mb} MB" for (model, name), mb in supply.near_misses(demand).items())
        if misses:
            causes += (
                f"For entry {demand.position} this rests on a low estimate of memory ({misses}). Lower min_memory_mb, "
                "ask for the template, or create one such vNPU and run report. "
            )
    hindered = {
        "were left out": [row.host for row in left_out if row.detail != NO_HARDWARE],
        "cannot change freely": [host.name for host in hosts if host.limited_by or host.kept_whole],
    }
    for what, names in hindered.items():
        asked = [name for name in names if any(demand.hosts is None or name in demand.hosts for demand in short)]
        causes += f"These hosts {what}, and the table says why: {fold(asked)}. " if asked else ""
    return causes


def never_met(demand: Demand, causes: str) -> AscendError:
    return AscendError(
        Reason.DOES_NOT_FIT,
        f"capacity_wanted, {demand}: no chip in the saved facts of the targeted hosts "
        f"{'is known to' if causes else 'could ever'} meet it, so 0 of {demand.amount} are possible. "
        f"{causes or 'Correct the entry, or add such hardware. '}Nothing was written",
    )


def does_not_fit(
    demands: Sequence[Demand], shortfall: Shortfall, workloads: int, proven: bool, causes: str
) -> AscendError:
    short = [
        f"{demand} gets {shortfall.possible[demand.position]} of {demand.amount}"
        for demand in demands
        if shortfall.possible[demand.position] < demand.amount
    ]
    if shortfall.by_stopping is None:
        way_out = "The hardware that takes part is too small, even if every workload stopped"
    elif not shortfall.by_stopping:
        way_out = "Raise capacity_time_limit to learn which workloads would have to stop for all of it"
    else:
        way_out = f"For all of it, {_counted(workloads, 'workload')} would have to stop, as listed with the table"
    return AscendError(
        Reason.DOES_NOT_FIT,
        f"Only {sum(shortfall.possible.values())} of the {sum(demand.amount for demand in demands)} devices wanted are "
        f"possible: {'; '.join(short)}. {way_out}. {causes}"
        + ("" if proven else "These figures are not proven best. ")
        + "Nothing was written",
    )
