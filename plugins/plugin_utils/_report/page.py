"""fleet.html: one file that needs no network. Every text from a node or from inventory passes through `_text`."""

from __future__ import annotations

import html
import re
from collections import Counter, defaultdict
from pathlib import Path
from string import Template
from typing import Any, Iterable, Mapping

from .._fleet.entries import chip_is_sick

# A status that is not here, such as a layout that does not fit, is drawn as sick.
_MARKS = {"sick": "✖", "unreachable": "?", "drifted": "▲", "ok": "✔"}
_MAP_FROM = 20  # nodes; fewer fit on a screen or two


def _style(status: str) -> str:
    return status if status in _MARKS else "sick"


def _badge(status: str, text: str) -> str:
    return f'<em class="{_style(status)}">{_MARKS[_style(status)]} {_text(text)}</em>'


def _natural(name: str) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(9), name)


def _text(value: Any) -> str:
    return html.escape(str(value))


def _slice(kind: str, cores: Any, label: str, title: str) -> str:
    return f'<span class="{kind}" style="flex:{int(cores or 1)}" title="{_text(title)}">{_text(label)}</span>'


def _slices(chip: Mapping[str, Any]) -> Iterable[str]:
    if chip["vnpus"] is None and chip["partitionable"] is not False:
        yield _slice("unknown", 1, "? unreadable", "; ".join(chip["errors"]))
    elif not chip["vnpus"]:
        used = bool(chip["holders"])
        yield _slice("used" if used else "idle", 1, "● whole" if used else "whole", f"whole {chip['model']}")
    for vnpu in chip["vnpus"] or ():
        state = "used" if vnpu["in_use"] else "idle"
        title = f"vNPU {vnpu['id']}: {vnpu['template']}, {state}{'' if vnpu['saved'] else ', not saved'}"
        yield _slice(state, vnpu["ai_cores"], ("● " if vnpu["in_use"] else "") + vnpu["template"], title)
    if chip["vnpus"] and chip["free_ai_cores"]:
        yield _slice("free", chip["free_ai_cores"], "free", f"{chip['free_ai_cores']} free AI cores")


def _chip(chip: Any, drifted: bool) -> str:
    kind = "sick" if chip_is_sick(chip) else "drifted" if drifted else ""
    mark = _MARKS.get(kind, "")
    return f'<div class="chip {kind}"><b>{mark}{_text(chip["phy_id"])}</b><p>{"".join(_slices(chip))}</p></div>'


def _node(number: int, name: str, entry: Mapping[str, Any]) -> str:
    facts = entry["facts"] or {"chips": [], "driver_version": None, "lost_chips": {"count": 0}}
    models = Counter(chip["model"] or "unknown" for chip in facts["chips"])
    hardware = ", ".join(f"{count} x {model}" for model, count in models.items())
    about = [hardware or ("no NPU listed" if entry["facts"] else "never read")]
    about += ["no layout" if entry["layout"] == "-" else f"layout {entry['layout']}"]
    about += [f"driver {facts['driver_version']}"] if facts["driver_version"] else []
    kinds = [entry["status"], *(finding["kind"] for finding in entry["findings"])]
    templates = {vnpu["template"] for chip in facts["chips"] for vnpu in chip["vnpus"] or ()}
    words = " ".join([name, *about, *kinds, *sorted(templates)]).lower()
    stale = entry["status"] in ("unreachable", "failed")
    if entry["gathered_at"]:
        about.append(f"{'as last read' if stale else 'read'} {entry['gathered_at']}")
    chips = "".join(_chip(chip, chip["phy_id"] in entry["drifted_chips"]) for chip in facts["chips"])
    chips += (
        '<div class="chip sick"><b>✖</b><p><span class="unknown">lost</span></p></div>' * facts["lost_chips"]["count"]
    )
    findings = "".join(f"<li>{_text(each['text'])}</li>" for each in entry["findings"] if each["text"] != each["kind"])
    return (
        f'<article id="n{number}" data-words="{_text(words)}" data-status="{_style(entry["status"])}"><header>'
        f"<h3>{_text(name)}</h3>{_badge(entry['status'], entry['status'])}"
        f"<small>{_text(' · '.join(about))}</small></header>"
        f'<div class="chips{" stale" * stale}">{chips}</div>{findings and f"<ul>{findings}</ul>"}</article>\n'
    )


def _tile(number: int, name: str, status: str) -> str:
    mark = "" if status == "ok" else _MARKS[_style(status)]
    return f'<a href="#n{number}" class="{_style(status)}" title="{_text(name)}: {_text(status)}">{mark}</a>'


def _rows(counts: Mapping[Any, Counter[str]], columns: tuple[str, ...]) -> str:
    return "".join(
        "<tr>"
        + "".join(f"<th>{_text(part)}</th>" for part in key)
        + "".join(f"<td>{counts[key][column]:,d}</td>" for column in columns)
        + "</tr>"
        for key in sorted(counts)
    )


def render_page(hosts: Mapping[str, Any]) -> str:
    models: dict[tuple[str], Counter[str]] = defaultdict(Counter)
    templates: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    status_of = {}
    for name, entry in hosts.items():
        status_of[name] = entry["status"]
        for chip in entry["facts"]["chips"] if entry["facts"] else ():
            model, vnpus = chip["model"] or "unknown", chip["vnpus"] or ()
            whole = not vnpus and chip["partitionable"] is not None
            models[(model,)].update(chips=1, whole=whole, vnpus=len(vnpus), sick=chip_is_sick(chip))
            for vnpu in vnpus:
                templates[model, vnpu["template"]].update(["all", "used" if vnpu["in_use"] else "idle"])
    statuses = Counter(status_of.values())
    numbers = {name: number for number, name in enumerate(sorted(hosts, key=_natural))}
    tiles = (_tile(number, name, status_of[name]) for name, number in numbers.items())

    def urgency(status: str) -> int:
        return list(_MARKS).index(_style(status))

    return Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).substitute(
        count=f"{len(hosts):,} node{'s' * (len(hosts) != 1)}",
        statuses="".join(_badge(status, f"{statuses[status]:,} {status}") for status in sorted(statuses, key=urgency)),
        map="".join(tiles) if len(hosts) >= _MAP_FROM else "",
        models=_rows(models, ("chips", "whole", "vnpus", "sick")),
        templates=_rows(templates, ("all", "used", "idle")),
        nodes="".join(
            _node(numbers[name], name, hosts[name])
            for name in sorted(numbers, key=lambda name: urgency(status_of[name]))
        ),
    )
