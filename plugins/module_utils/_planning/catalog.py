"""Look-ups in the catalog: which board a chip is, and what its templates are called."""

from __future__ import annotations

import re
from typing import Collection, NamedTuple

from .boards import BOARDS, KUBERNETES_SUFFIXES
from .families import traits

TEMPLATE_NAMES = sorted({name for board in BOARDS.values() for name in (*board["templates"], *board.get("legacy", ()))})


class Board(NamedTuple):
    totals: tuple[int, ...]
    costs: dict[str, tuple[int, ...]]  # every template that a layout may name
    templates: tuple[str, ...]  # those that this driver is expected to accept
    id_slots: int
    vgroups: int  # 0 where the driver does not take a vGroup
    other_names: dict[str, str]  # what another driver generation calls the same template


def release(driver_version: str | None) -> tuple[int, int] | None:
    """The leading numbers of a version such as 25.0.rc1.1; the rest follows no order."""
    found = re.match(r"(\d+)\.(\d+)", driver_version or "")
    return (int(found[1]), int(found[2])) if found else None


def driver_too_old(family: str | None, driver_version: str | None) -> bool:
    oldest = traits(family).oldest_driver
    return oldest is not None and (release(driver_version) or oldest) < oldest


def find_board(
    family: str | None, board_id: int | None, ai_cores: int | None, driver_version: str | None, live: Collection[str]
) -> Board | None:
    """The catalog's entry for a chip. `live` are the templates of the node's vNPUs, which outrank the version."""
    if not live and driver_too_old(family, driver_version):
        return None
    for entry in BOARDS.values():
        if (
            entry["family"] == family
            and board_id in entry.get("board_ids", (board_id,))
            and ai_cores == entry.get("ai_cores", ai_cores)
        ):
            break
    else:
        return None
    templates, others = entry["templates"], {}
    if "renamed" in entry:
        old_entry, since = entry["renamed"]
        others = BOARDS[old_entry]["templates"]
        looks_old = any(name in live for name in others) or (release(driver_version) or since) < since
        if looks_old and not any(name in live for name in templates):
            templates, others = others, templates
    costs = {**templates, **entry.get("legacy", {})}
    return Board(
        totals=(ai_cores or entry["totals"][0], *entry["totals"][1:]),
        costs=costs,
        templates=tuple(sorted(name for name in costs if name in templates or name in live)),
        id_slots=entry.get("id_slots", 16),
        vgroups=entry.get("vgroups", 0),
        other_names={name: other for name in templates for other in others if others[other] == templates[name]},
    )


def kubernetes_resource(family: str | None, template: str | None = None) -> str | None:
    """The device plugin's resource name for a template, or for the whole chip."""
    whole = traits(family).kubernetes_resource
    if template is None or whole is None:
        return whole
    return f"{whole}-{KUBERNETES_SUFFIXES[template]}" if template in KUBERNETES_SUFFIXES else None


def vnpu_ids(phy_id: int, slots: int = 16) -> range:
    return range(100 + 16 * phy_id, 100 + 16 * phy_id + slots)
