"""A plan as text for --diff: one line a chip."""

from __future__ import annotations

from typing import Iterable

from .model import Chip, Plan, Vnpu


def _line(chip: Chip, vnpus: Iterable[Vnpu], with_vgroups: bool) -> str:
    names = [f"{v.template} #{v.id}" + (f" vgroup {v.vgroup}" if with_vgroups else "") for v in sorted(vnpus)]
    return f"{chip}: {', '.join(names) or 'whole'}\n"


def describe_change(plan: Plan, boot_drift: list[str]) -> dict[str, str]:
    before = after = ""
    for each in (each for each in plan.chips if each.managed):
        only_vgroups = any(old[:2] == new[:2] for old in each.destroyed for new in each.created)
        before += _line(each.chip, each.chip.vnpus or (), only_vgroups)
        after += _line(each.chip, each.after, only_vgroups)
    # That boot lines follow the vNPUs which change goes without saying.
    changing = [f"vNPU {vnpu.id} " for each in plan.chips for vnpu in each.created + each.destroyed]
    drift = [text for text in boot_drift if not any(name in text for name in changing)]
    before += "".join(f"/etc/vnpu.cfg: {text}\n" for text in drift)
    return {"before": before, "after": after + ("/etc/vnpu.cfg: in order\n" if drift else "")}
