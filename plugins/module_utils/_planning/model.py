"""What the planner takes and gives. A Node is made from facts, so nodes and the controller plan alike."""

from __future__ import annotations

from typing import Any, NamedTuple

from .catalog import Board, find_board

IMPACTS = ("none", "additive", "disruptive")


class Vnpu(NamedTuple):
    id: int
    template: str
    vgroup: int | None
    ai_cores: int
    in_use: bool = False
    dynamic: bool = False  # made by the vendor's container runtime, for one container

    def __str__(self) -> str:
        return f"vNPU {self.id} ({self.template})"

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Vnpu:
        return cls(*(facts.get(field) for field in cls._fields))  # type: ignore[arg-type]


class BootLine(NamedTuple):
    phy_id: int
    id: int
    template: str
    vgroup: int | None


class Chip(NamedTuple):
    phy_id: int
    card_id: int | None
    family: str | None
    model: str | None
    board_id: int | None
    pci_address: str | None
    partitionable: bool | None  # None: too little could be read to say
    errors: list[str]
    vnpus: tuple[Vnpu, ...] | None  # None is unknown, never empty
    board: Board | None

    def __str__(self) -> str:
        return f"chip {self.phy_id} ({self.model or self.family or 'unknown model'})"

    def boot_line(self, vnpu: Vnpu) -> BootLine:
        return BootLine(self.phy_id, vnpu.id, vnpu.template, vnpu.vgroup if self.family == "310P" else None)


class Node(NamedTuple):
    chips: tuple[Chip, ...]
    boot_lines: frozenset[BootLine]
    facts: dict[str, Any]

    @classmethod
    def from_facts(cls, facts: dict[str, Any]) -> Node:
        live = {vnpu["template"] for chip in facts["chips"] for vnpu in chip["vnpus"] or ()}
        chips = []
        for chip in facts["chips"]:
            vnpus = None if chip["vnpus"] is None else tuple(map(Vnpu.from_facts, chip["vnpus"]))
            board = find_board(chip["family"], chip["board_id"], chip["ai_cores"], facts["driver_version"], live)
            chips.append(Chip._make([*(chip[field] for field in Chip._fields[:-2]), vnpus, board]))
        lines = frozenset(BootLine(**line) for line in facts["boot_file"]["lines"] or ())
        return cls(tuple(chips), lines, facts)


class ChipPlan(NamedTuple):
    chip: Chip
    managed: bool
    kept: tuple[Vnpu, ...]
    created: tuple[Vnpu, ...] = ()  # in the order of creation
    destroyed: tuple[Vnpu, ...] = ()
    own_ids: frozenset[int] | None = None  # the only vNPUs and boot lines that are ours; None for the whole chip
    any_name: bool = False  # the layout asked for sizes, so the driver's other name for a template will do

    @property
    def changes(self) -> bool:
        return bool(self.created or self.destroyed)

    @property
    def splits_whole_chip(self) -> bool:
        return bool(self.created) and not self.chip.vnpus

    @property
    def after(self) -> list[Vnpu]:
        return sorted(self.kept + self.created)

    def owns(self, vnpu_id: int) -> bool:
        return self.managed and (self.own_ids is None or vnpu_id in self.own_ids)

    def as_result(self) -> dict[str, Any]:
        result: dict[str, Any] = {"phy_id": self.chip.phy_id, "family": self.chip.family, "managed": self.managed}
        for part in ("kept", "created", "destroyed"):
            vnpus = sorted(getattr(self, part))
            result[part] = [{"id": each.id, "template": each.template, "vgroup": each.vgroup} for each in vnpus]
        return result


class Plan(NamedTuple):
    chips: tuple[ChipPlan, ...]
    warnings: tuple[str, ...] = ()

    @property
    def impact(self) -> str:
        if any(each.destroyed or each.splits_whole_chip for each in self.chips):
            return "disruptive"
        return "additive" if any(each.created for each in self.chips) else "none"

    @property
    def wanted_lines(self) -> set[BootLine]:
        """The boot lines of the vNPUs that the plan wants; empty if it wants none."""
        return {each.chip.boot_line(vnpu) for each in self.chips for vnpu in each.after if each.owns(vnpu.id)}

    def stale_lines(self, lines: frozenset[BootLine]) -> set[BootLine]:
        """Those of `lines` that are ours to manage and that the plan does not want."""
        plans = {each.chip.phy_id: each for each in self.chips if each.chip.partitionable}
        ours = {line for line in lines if line.phy_id in plans and plans[line.phy_id].owns(line.id)}
        return ours - self.wanted_lines

    def as_result(self) -> dict[str, Any]:
        return {"chips": [each.as_result() for each in self.chips], "impact": self.impact}
