"""What the planner takes and gives. A Node is made from facts, so nodes and the controller plan alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .._errors import Word
from .catalog import Board, find_board
from .families import Family, traits

if TYPE_CHECKING:
    from .shapes import ChipResult, Facts, Holder, Slice, VnpuFacts


class Impact(Word):
    """From the least to the most."""

    NONE = "none"
    ADDITIVE = "additive"
    DISRUPTIVE = "disruptive"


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
    def from_facts(cls, facts: VnpuFacts) -> Vnpu:
        return cls(
            facts["id"], facts["template"], facts["vgroup"], facts["ai_cores"], facts["in_use"], facts["dynamic"]
        )

    def as_result(self) -> Slice:
        return {"id": self.id, "template": self.template, "vgroup": self.vgroup}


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
    holders: list[Holder]
    vnpus: tuple[Vnpu, ...] | None  # None is unknown, never empty
    board: Board | None
    driver_version: str | None

    def __str__(self) -> str:
        return f"chip {self.phy_id} ({self.model or self.family or 'unknown model'})"

    @property
    def traits(self) -> Family:
        return traits(self.family)

    def boot_line(self, vnpu: Vnpu) -> BootLine:
        return BootLine(self.phy_id, vnpu.id, vnpu.template, vnpu.vgroup if self.traits.vgroups else None)


class Node(NamedTuple):
    chips: tuple[Chip, ...]
    boot_lines: frozenset[BootLine]
    facts: Facts

    @classmethod
    def from_facts(cls, facts: Facts) -> Node:
        live = {vnpu["template"] for chip in facts["chips"] for vnpu in chip["vnpus"] or ()}
        chips = []
        for chip in facts["chips"]:
            vnpus = None if chip["vnpus"] is None else tuple(map(Vnpu.from_facts, chip["vnpus"]))
            board = find_board(chip["family"], chip["board_id"], chip["ai_cores"], facts["driver_version"], live)
            identity = chip["phy_id"], chip["card_id"], chip["family"], chip["model"], chip["board_id"]
            state = chip["partitionable"], chip["errors"], chip["holders"], vnpus
            chips.append(Chip(*identity, chip["pci_address"], *state, board, facts["driver_version"]))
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
    on_empty_chip: tuple[Vnpu, ...] = ()  # what the layout gives an empty chip; only if this one changes

    @classmethod
    def left_alone(cls, chip: Chip) -> ChipPlan:
        return cls(chip, False, chip.vnpus or ())

    @property
    def changes(self) -> bool:
        return bool(self.created or self.destroyed)

    @property
    def splits_whole_chip(self) -> bool:
        return bool(self.created) and not self.chip.vnpus

    @property
    def disrupts(self) -> bool:
        return bool(self.destroyed) or self.splits_whole_chip

    @property
    def after(self) -> list[Vnpu]:
        return sorted(self.kept + self.created)

    def owns(self, vnpu_id: int) -> bool:
        return self.managed and (self.own_ids is None or vnpu_id in self.own_ids)

    def as_result(self) -> ChipResult:
        return {
            "phy_id": self.chip.phy_id,
            "family": self.chip.family,
            "model": self.chip.model,
            "managed": self.managed,
            "kept": [vnpu.as_result() for vnpu in sorted(self.kept)],
            "created": [vnpu.as_result() for vnpu in sorted(self.created)],
            "destroyed": [vnpu.as_result() for vnpu in sorted(self.destroyed)],
        }


class Plan(NamedTuple):
    chips: tuple[ChipPlan, ...]
    warnings: tuple[str, ...] = ()
    ignored_absent: int = 0  # chips that the node lacks and the layout ignores
    unconfirmed: frozenset[int | str] = frozenset()  # the ids and addresses of those that have left no trace
    lost: int = 0  # lost chips that the layout does not ignore
    presumed: tuple[str, ...] = ()  # a sentence for each rule that is only taken to mean a lost chip

    @property
    def impact(self) -> Impact:
        if any(each.disrupts for each in self.chips):
            return Impact.DISRUPTIVE
        return Impact.ADDITIVE if any(each.created for each in self.chips) else Impact.NONE

    @property
    def wanted_lines(self) -> set[BootLine]:
        """The boot lines of the vNPUs that the plan wants; empty if it wants none."""
        return {each.chip.boot_line(vnpu) for each in self.chips for vnpu in each.after if each.owns(vnpu.id)}

    def stale_lines(self, lines: frozenset[BootLine]) -> set[BootLine]:
        """Those of `lines` that are ours to manage and that the plan does not want."""
        plans = {each.chip.phy_id: each for each in self.chips if each.chip.partitionable}
        ours = {line for line in lines if line.phy_id in plans and plans[line.phy_id].owns(line.id)}
        return ours - self.wanted_lines
