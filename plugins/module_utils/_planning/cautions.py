"""Warnings about a plan that may run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator

from .model import Node, Plan

if TYPE_CHECKING:
    from .shapes import ChipFacts

# Cards of one size report slightly different amounts of memory, and the next size has twice as much.
_OTHER_SIZE = 1.5


def _doubtful_templates(plan: Plan) -> Iterator[str]:
    names = {
        vnpu.template
        for each in plan.chips
        for vnpu in each.created
        if each.chip.board and vnpu.template not in each.chip.board.templates
    }
    return (f"Only some drivers know {name}; if this one does not, the change is undone" for name in sorted(names))


def _unusual_ids(plan: Plan) -> Iterator[str]:
    for each in plan.chips:
        usual = {vnpu.id: vnpu.template for vnpu in each.on_empty_chip}
        others = [
            f"vNPU {vnpu.id} is a {vnpu.template}, not a {usual[vnpu.id]}"
            for vnpu in each.after
            if usual.get(vnpu.id, vnpu.template) != vnpu.template
        ]
        if others:
            yield (
                f"Existing vNPUs keep their ids, so {each.chip} differs from what this layout gives an empty chip: "
                f"{'; '.join(others)}. Check the containers that name these ids"
            )


def _memory_mb(chip: ChipFacts) -> float:
    """As the chip reports it, else from the share that one of its vNPUs has; 0 if unknown."""
    shares = ((vnpu.get("memory_mb") or 0) / vnpu["ai_cores"] for vnpu in chip["vnpus"] or () if vnpu["ai_cores"])
    return chip.get("memory_mb") or next(shares, 0) * (chip["ai_cores"] or 0)


def _mixed_cards(node: Node, plan: Plan) -> Iterator[str]:
    for family in sorted({each.chip.traits.name for each in plan.chips if each.managed and each.after}):
        chips = [chip for chip in node.facts["chips"] if chip["family"] == family]
        memories = sorted((_memory_mb(chip), chip["phy_id"]) for chip in chips if _memory_mb(chip))
        cores = sorted((chip["ai_cores"], chip["phy_id"]) for chip in chips if chip["ai_cores"])
        if memories and memories[-1][0] > _OTHER_SIZE * memories[0][0]:
            what, ends = "memory sizes", [f"chip {each[1]} has {each[0] / 1024:.0f} GB" for each in memories]
        elif cores and cores[-1][0] != cores[0][0]:
            what, ends = "numbers of AI cores", [f"chip {each[1]} has {each[0]}" for each in cores]
        else:
            continue
        yield (
            f"The vendor does not support vNPUs in a server that mixes {family} cards of different {what}: "
            f"{ends[0]} and {ends[-1]}"
        )


def cautions(node: Node, plan: Plan) -> list[str]:
    return [*plan.warnings, *_doubtful_templates(plan), *_unusual_ids(plan), *_mixed_cards(node, plan)]
