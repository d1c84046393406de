"""What the page says of one host. All of it is plain text, which the template escapes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...module_utils._planning.busy import holder_name
from .._fleet.entries import Finding
from .._fleet.outcomes import Outcome
from .._fleet.sickness import symptoms
from .tally import LOST, UNKNOWN, UNREAD, Chip, Device, Host, State, sick_findings

if TYPE_CHECKING:
    from ...module_utils._planning.shapes import ChipFacts, ChipResult, Holder, Slice

WHOLE = "whole"


class Tone(NamedTuple):
    """How a badge looks. The mark tells it apart where there is no colour."""

    rank: int
    style: str
    mark: str


_BAD, _UNREAD, _DRIFTED = Tone(0, "bad", "✖"), Tone(1, "unread", "?"), Tone(2, "drifted", "▲")
_PAST, _PLAIN, _OK = Tone(3, "past", "!"), Tone(4, "plain", "○"), Tone(5, "ok", "✔")
_TONES = {**dict.fromkeys(UNREAD, _UNREAD), Outcome.DRIFTED: _DRIFTED, Outcome.NO_LAYOUT: _PLAIN, Outcome.OK: _OK}


class Badge(NamedTuple):
    tone: Tone
    text: str

    @property
    def is_problem(self) -> bool:
        return self.tone.rank < _PLAIN.rank


class Segment(NamedTuple):
    """A part of a chip's bar."""

    style: str
    cores: int
    label: str
    caption: str
    details: str
    terms: list[str]  # what the filter finds it by, each as field:value


class Drift(NamedTuple):
    phy_id: int
    has: list[tuple[str, bool]]  # each vNPU, and whether it changes
    wants: list[tuple[str, bool]]


def badges(host: Host) -> list[Badge]:
    """One for each kind of problem, the worst first."""
    kinds = [finding["kind"] for finding in host.entry["findings"]] or [host.entry["status"]]
    found = [Badge(_TONES.get(kind, _BAD), kind) for kind in kinds if not (host.old and kind == Outcome.OK)]
    found += [Badge(_PAST, "old")] * host.old
    found += [Badge(_PAST, f"was {finding['kind']}") for finding in host.last_findings]
    return sorted(dict.fromkeys(found), key=lambda badge: badge.tone)


def about(host: Host) -> str:
    facts, layout = host.entry["facts"], host.entry["layout"]
    models = Counter(chip.model for chip in host.chips if chip.facts)
    parts = [", ".join(f"{count} x {model}" for model, count in models.items()) or ("no NPU listed" if facts else "")]
    parts.append("no layout" if layout == "-" else f"layout {layout}")
    parts.append(f"driver {facts['driver_version']}" if facts and facts["driver_version"] else "")
    return " · ".join(filter(None, parts))


def worded(host: Host, findings: list[Finding]) -> list[Finding]:
    """Sickness is worded afresh, since an entry of release 0.1.0 repeats an error for each chip."""
    others = [finding for finding in findings if finding["kind"] != Outcome.SICK]
    facts = host.entry["facts"]
    sick = sick_findings(facts) if facts and others != findings else []
    return sick + others if sick else findings


def supply(host: Host) -> list[tuple[str, list[tuple[int, State]]]]:
    """For vNPUs and for whole chips, if it has any, how many are in each state."""
    counts: Counter[tuple[bool, State]] = Counter()
    for each, count in host.supply.items():
        counts[each.template is None, each.state] += count
    return [
        (name, [(counts[whole, state], state) for state in State])
        for whole, name in ((False, "vNPUs"), (True, "Whole chips"))
        if any(counts[whole, state] for state in State)
    ]


def drift(chip: ChipResult) -> Drift:
    gone = {(vnpu["id"], vnpu["template"]) for vnpu in chip["destroyed"]}
    moved = any((vnpu["id"], vnpu["template"]) in gone for vnpu in chip["created"])

    def named(changing: list[Slice]) -> list[tuple[str, bool]]:
        return [
            (f"{vnpu['id']} {vnpu['template']}" + (f" in vGroup {vnpu['vgroup']}" if moved else ""), vnpu in changing)
            for vnpu in sorted(chip["kept"] + changing, key=lambda vnpu: vnpu["id"])
        ] or [(WHOLE, True)]

    return Drift(chip["phy_id"], named(chip["destroyed"]), named(chip["created"]))


def _size(cores: int | None, memory_mb: int | None) -> str:
    memory = f"{memory_mb} MB" if memory_mb else "memory unknown"
    return f"{cores} AI core{'s' * (cores != 1)}, {memory}" if cores else memory


def _holder_lines(holders: list[Holder], split: bool) -> list[str]:
    untied = ", which uses this chip through no known vNPU"
    return [f"Held by {holder_name(each)}{untied * (split and each['vnpu_id'] is None)}" for each in holders]


def _holder_terms(holders: list[Holder]) -> list[str]:
    named = (
        pair
        for each in holders
        for pair in (("pid", each["pid"]), ("command", each["command"]), ("container", each["container"]))
    )
    return [f"{field}:{value}" for field, value in named if value]


def _device(chip: ChipFacts, device: Device, unavailable: str) -> Segment:
    vnpu, state = device.vnpu, device.state.value
    if vnpu:
        cores, label, caption = vnpu["ai_cores"], str(vnpu["id"]), vnpu["template"]
        lines = [f"vNPU {label} on chip {chip['phy_id']}: {caption}, {_size(cores, vnpu['memory_mb'])}"]
        lines += ["Not in the boot file"] * (vnpu["saved"] is False)
        terms = [f"vnpu:{label}", f"template:{caption}"]
    else:
        cores, label, caption = 1, WHOLE, chip["model"] or UNKNOWN
        size = _size(chip["ai_cores"], chip.get("memory_mb"))
        lines, terms = [f"Chip {chip['phy_id']}: a whole {caption}, {size}"], [f"template:{WHOLE}"]
    if device.state is State.USABLE:
        lines.append("Idle and usable")
        terms += ["is:idle", f"idle:{device.template or WHOLE}"]
    elif device.state is State.UNAVAILABLE:
        lines.append(f"Unavailable: {unavailable}")
    if device.in_use:
        label = f"●{label}"
        lines += _holder_lines(device.holders, bool(vnpu)) or ["In use"]
        terms += _holder_terms(device.holders)
    return Segment(state, cores or 1, label, caption, "\n".join(lines), [f"state:{state}", *terms])


def segments(host: Host, chip: Chip) -> Iterator[Segment]:
    if not chip.facts:
        details = f"The driver does not list this chip. Its PCI address is {chip.pci_address or 'not known'}"
        yield Segment("missing", 1, LOST, chip.pci_address or "", details, [])
        return
    trouble, holders = ", ".join(symptoms(chip.facts)), chip.facts["holders"]
    if not chip.devices:
        details = "\n".join([f"Chip {chip.phy_id}: {trouble}", *_holder_lines(holders, False)])
        yield Segment("missing", 1, "●" * bool(holders) + "unreadable", chip.model, details, _holder_terms(holders))
    unavailable = "the host could not be read" if host.unread else "the entry is old" if host.old else trouble
    yield from (_device(chip.facts, device, unavailable) for device in chip.devices)
    free = chip.facts.get("free_ai_cores")
    if free and chip.vnpus:
        fit = ", ".join(chip.facts.get("templates_that_fit") or ()) or "no template"
        cores = f"{free} core{'s' * (free != 1)}"
        yield Segment("free", free, "free", cores, f"Chip {chip.phy_id} has {cores} in no vNPU\nRoom for {fit}", [])
