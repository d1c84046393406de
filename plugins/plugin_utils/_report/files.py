"""The files that people and Prometheus read, from the entries of fleet.json."""

from __future__ import annotations

from datetime import datetime
from typing import Mapping

from .._fleet.entries import Entry
from .page import render_page
from .sheets import render_csv


def render_files(entries: Mapping[str, Entry], now: datetime) -> dict[str, str]:
    """Each file's text, by its name. `entries` are those that count."""
    return {"fleet.html": render_page(entries), "vnpus.csv": render_csv(entries)}
