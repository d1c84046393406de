"""The files that people and Prometheus read, from the entries of fleet.json."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from .._fleet.entries import Entry
from .metrics import render_metrics
from .page import render_page
from .sheets import render_chips, render_vnpus
from .tally import tally


def render_files(entries: Mapping[str, Entry], now: datetime) -> dict[str, str]:
    """Each file's text, by its name. `entries` are those that count, and `now` has a time zone."""
    hosts = tally(entries, now)
    return {
        "fleet.html": render_page(hosts, now),
        "vnpus.csv": render_vnpus(hosts),
        "chips.csv": render_chips(hosts),
        "fleet.prom": render_metrics(hosts, now),
    }
