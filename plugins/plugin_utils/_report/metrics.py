"""fleet.prom, for node_exporter's textfile collector. extras/prometheus/alerts.yml reads these names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from .._fleet.outcomes import Outcome
from .tally import UNREAD, Host, State

# Written even at 0, so that a graph of them has no gaps.
_USUAL_KINDS = (Outcome.SICK.value, Outcome.DRIFTED.value, Outcome.UNFINISHED.value, *UNREAD)
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Gauge(NamedTuple):
    name: str
    labels: tuple[str, ...]
    help: str


WRITTEN = Gauge("report_timestamp_seconds", (), "When this file was written.")
INFO = Gauge("host_info", ("host", "layout", "driver_version"), "The host's layout and driver. Always 1.")
UP = Gauge("host_up", ("host",), "Whether the last attempt to read the host succeeded.")
READ = Gauge("host_read_timestamp_seconds", ("host",), "When the host was last read. Absent if it never was.")
FINDINGS = Gauge("host_findings", ("host", "kind"), "Findings of the last attempt to read the host.")
LAST_FINDINGS = Gauge("host_last_findings", ("host", "kind"), "What a host that cannot be read had when it last was.")
CHIPS = Gauge("chips", ("host", "model", "health"), "Chips, lost ones included.")
WHOLE_CHIPS = Gauge("whole_chips", ("host", "model", "state"), "Chips that are not split into vNPUs.")
VNPUS = Gauge("vnpus", ("host", "model", "template", "state"), "vNPUs.")
DRIFTED_CHIPS = Gauge("drifted_chips", ("host",), "Chips that applying the layout would change.")
CHANGES = Gauge("planned_vnpus", ("host", "template", "action"), "vNPUs that the layout would create or destroy.")
GAUGES = (WRITTEN, INFO, UP, READ, FINDINGS, LAST_FINDINGS, CHIPS, WHOLE_CHIPS, VNPUS, DRIFTED_CHIPS, CHANGES)


def _samples(host: Host) -> Iterator[tuple[Gauge, tuple[str, ...], int]]:
    """Each with its labels after `host`. Those with equal labels are to be added up."""
    entry = host.entry
    yield INFO, (entry["layout"], (entry["facts"]["driver_version"] if entry["facts"] else None) or ""), 1
    yield UP, (), not host.unread
    if host.read_at:
        yield READ, (), int(host.read_at.timestamp())
    yield from ((FINDINGS, (kind,), 0) for kind in _USUAL_KINDS)
    yield from ((FINDINGS, (finding["kind"],), 1) for finding in entry["findings"])
    yield from ((LAST_FINDINGS, (finding["kind"],), 1) for finding in host.last_findings)
    yield from ((CHIPS, (chip.model, chip.health), 1) for chip in host.chips)
    for (model, template, state), count in host.supply.items():
        gauge, labels = (WHOLE_CHIPS, (model,)) if template is None else (VNPUS, (model, template))
        yield from ((gauge, (*labels, each.value), count if each is state else 0) for each in State)
    yield DRIFTED_CHIPS, (), len(entry["drifted_chips"])
    for chip in entry["plan"]:
        yield from ((CHANGES, (vnpu["template"], "create"), 1) for vnpu in chip["created"])
        yield from ((CHANGES, (vnpu["template"], "destroy"), 1) for vnpu in chip["destroyed"])


def render_metrics(hosts: Sequence[Host], now: datetime) -> str:
    series: dict[Gauge, Counter[tuple[str, ...]]] = {gauge: Counter() for gauge in GAUGES}
    series[WRITTEN][()] = int(now.timestamp())
    for host in hosts:
        for gauge, labels, value in _samples(host):
            series[gauge][(host.name, *labels)] += value
    lines = []
    for gauge, values in series.items():
        name = f"npufleet_{gauge.name}"
        lines += [f"# HELP {name} {gauge.help}", f"# TYPE {name} gauge"] if values else []
        for labels, value in values.items():
            pairs = ",".join(
                f'{label}="{text.translate(_ESCAPES)}"' for label, text in zip(gauge.labels, labels, strict=True)
            )
            lines.append(f"{name}{{{pairs}}} {value}" if pairs else f"{name} {value}")
    return "\n".join(lines) + "\n"
