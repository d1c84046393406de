"""A reviewed plan as text for --diff: one line a chip, then the saved files."""

from __future__ import annotations

from typing import Iterable

from .model import Chip, Vnpu
from .review import Review


def _line(chip: Chip, vnpus: Iterable[Vnpu], with_vgroups: bool) -> str:
    names = [f"{v.template} #{v.id}" + (f" vgroup {v.vgroup}" if with_vgroups else "") for v in sorted(vnpus)]
    return f"{chip}: {', '.join(names) or 'whole'}\n"


def describe_change(review: Review) -> dict[str, str]:
    before = after = ""
    for each in (each for each in review.plan.chips if each.managed):
        only_vgroups = any(old[:2] == new[:2] for old in each.destroyed for new in each.created)
        before += _line(each.chip, each.chip.vnpus or (), only_vgroups)
        after += _line(each.chip, each.after, only_vgroups)
    # That boot lines follow the vNPUs which change goes without saying.
    changing = {vnpu.id for each in review.plan.chips for vnpu in each.created + each.destroyed}
    for file in review.files:
        drifts = [drift for drift in file.drift if drift.vnpu_id not in changing]
        before += "".join(f"{drift}\n" for drift in drifts) + file.before
        after += "".join(f"{drift.path}: in order\n" for drift in drifts[:1]) + file.after
    return {"before": before, "after": after}
