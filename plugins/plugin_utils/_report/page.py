"""fleet.html: one file that needs no network. Its script only hides hosts, and adds up the counts of the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from . import cards
from .tally import LOST, OLD_AFTER, Chip, Host, State, natural

_ASSETS = Path(__file__).with_name("assets")
_CHIP_COLUMNS = ("Chips", "Split", "Whole", "Sick or lost", "Drifted")
_DEVICE_COLUMNS = ("Total", *(state.value.title() for state in State))


class Row(NamedTuple):
    """A row of totals. With no model, it is the sum of those that have one."""

    table: str  # chips, vnpus or whole
    model: str | None = None
    template: str | None = None


class Cell(NamedTuple):
    row: Row
    column: str


class Card(NamedTuple):
    host: Host
    badges: list[cards.Badge]
    terms: list[str]
    counts: Counter[Cell | cards.Badge]


class Numbering:
    """Numbers each thing when it is first seen, so that the page holds it once however many hosts have it."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def of(self, things: Iterable[Hashable]) -> str:
        return " ".join([str(self.numbers.setdefault(thing, len(self.numbers))) for thing in things])


def _model(chip: Chip) -> str:
    """Lost chips, whose model nobody knows, have a row of their own."""
    return chip.model if chip.facts else LOST


def _counts(host: Host, badges: list[cards.Badge]) -> Counter[Cell | cards.Badge]:
    counts: Counter[Cell | cards.Badge] = Counter(badges)

    def add(row: Row, column: str, count: int) -> None:
        counts[Cell(row, column)] += count
        counts[Cell(Row(row.table), column)] += count

    kinds = Counter((_model(chip), True, bool(chip.vnpus), chip.whole, chip.sick, chip.drifted) for chip in host.chips)
    for (model, *flags), count in kinds.items():
        for column, flag in zip(_CHIP_COLUMNS, flags, strict=True):
            add(Row("chips", model), column, count * flag)
    for (model, template, state), count in host.supply.items():
        for column in ("Total", state.value.title()):
            add(Row("whole" if template is None else "vnpus", model, template), column, count)
    return +counts


def _card(host: Host) -> Card:
    badges, entry = cards.badges(host), host.entry
    models = dict.fromkeys(map(_model, host.chips))
    terms = [f"host:{host.name}", f"layout:{entry['layout']}", *(f"model:{each}" for each in models)]
    terms += [f"is:{badge.text}" for badge in badges] + ["is:problem"] * badges[0].is_problem
    if entry["facts"] and entry["facts"]["driver_version"]:
        terms.append(f"driver:{entry['facts']['driver_version']}")
    terms += [f"finding:{finding['text']}" for finding in entry["findings"] + host.last_findings]
    return Card(host, badges, terms, _counts(host, badges))


def render_page(hosts: Sequence[Host], now: datetime) -> str:
    by_name = [_card(host) for host in hosts]
    totals: Counter[Cell | cards.Badge] = Counter()
    for card in by_name:
        totals.update(card.counts)
    rows = {key.row for key in totals if isinstance(key, Cell) and key.row.model}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(words=cards, Row=Row, Cell=Cell, terms=Numbering(), cells=Numbering(), totals=totals)
    return environment.get_template("fleet.html.j2").render(
        now=now,
        old_after=OLD_AFTER,
        read_times=[host.read_at for host in hosts if host.read_at],
        by_name=by_name,
        by_urgency=sorted(by_name, key=lambda card: card.badges[0].tone),
        badges=sorted(key for key in totals if isinstance(key, cards.Badge)),
        rows=sorted(rows, key=lambda row: natural(f"{row.model} {row.template}")),
        chip_columns=_CHIP_COLUMNS,
        device_columns=_DEVICE_COLUMNS,
        style=Markup((_ASSETS / "page.css").read_text(encoding="utf-8")),
        script=Markup((_ASSETS / "page.js").read_text(encoding="utf-8")),
    )
